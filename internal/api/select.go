package api

import (
	"context"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/query"
)

// Select returns the work that every answer is made from, with notes on what it leaves out.
func (l *Local) Select(ctx context.Context, selection Selection) (*model.Result, error) {
	resolved, err := selection.resolve(l.now())
	if err != nil {
		return nil, err
	}
	return l.selectResolved(ctx, resolved)
}

// selectTotals is Select for an answer that needs only usage. See query.Selection.
func (l *Local) selectTotals(ctx context.Context, selection Selection) (*model.Result, error) {
	resolved, err := selection.resolve(l.now())
	if err != nil {
		return nil, err
	}
	resolved.TotalsOnly = true
	return l.selectResolved(ctx, resolved)
}

func (l *Local) selectResolved(ctx context.Context, resolved query.Selection) (*model.Result, error) {
	if l.importFirst || l.catchUp {
		_ = l.sessions.Look(ctx) // What cannot be stored now is tried again.
	}

	var work *model.Result
	var err error
	isBehind := l.catchUp && l.collector.IsPolling()
	if l.importFirst || isBehind && len(resolved.Sessions) > 0 { // A session's own files are far fewer than all.
		work, err = l.importAndSelect(ctx, resolved)
	} else {
		if isBehind {
			l.collector.CatchUp(ctx)
		}
		work, err = l.reader.Select(ctx, resolved, l.now())
	}
	if err == nil && l.repair(ctx, work) {
		work, err = l.reader.Select(ctx, resolved, l.now())
	}
	if err != nil {
		return nil, err
	}

	if len(work.Sessions) == 0 {
		work.Notes = append(work.Notes, l.nothingFoundNote(work, resolved))
	}
	work.StaleAfter = l.startup.StaleAfter.Duration
	work.Gaps = append(work.Gaps, l.gaps(work, resolved)...)
	return work, l.noteLaptops(ctx, work, resolved)
}
