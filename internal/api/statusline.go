package api

import (
	"cmp"
	"context"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
)

// A StatusLine is what a status line is made from. A server tells only the Status.
type StatusLine struct {
	Status      *report.Status
	InTurns     time.Duration // The length of all top-level turns.
	PullRequest string        // The address of the latest that was opened.
	// These are of the top-level turn that ended last, or zero.
	LastTurnStart, LastTurnEnd time.Time
}

// StatusLine implements Service.
func (l *Local) StatusLine(ctx context.Context, request StatusLineRequest) (*StatusLine, error) {
	source := *l
	if l.importFirst && request.Transcripts != nil {
		source.importFirst = false
		if len(request.Transcripts) > 0 {
			if _, err := l.collector.Import(ctx, collector.ImportRequest{Paths: request.Transcripts}); err != nil {
				return nil, err
			}
		}
	}
	request.Nearby = true
	work, err := source.Select(ctx, request.Selection)
	if err != nil {
		return nil, err
	}

	line := &StatusLine{Status: report.StatusOf(work)}
	line.addTurns(work)
	var opened model.Time
	for _, s := range work.Sessions {
		if latest := s.LastPullRequest(); latest != nil && latest.At >= opened {
			opened = latest.At
			line.PullRequest = latest.PullRequest
		}
	}
	line.Status.Quotas, err = l.quotaLevels(ctx, work.Now)
	return line, err
}

func (line *StatusLine) addTurns(work *model.Result) {
	for _, s := range work.Sessions {
		if len(s.Lineage) > 0 || s.Advisor || s.Person || !s.Counted {
			continue
		}
		openUntil := work.Now
		if model.IdleFor(s.Last, work.Now) >= work.StaleAfter {
			openUntil = s.Last
		}
		for _, t := range s.Turns {
			if !t.Counts() {
				continue
			}
			line.InTurns += max(cmp.Or(t.End, openUntil).Sub(t.Start), 0)
			if end := t.End.UTC(); end.After(line.LastTurnEnd) {
				line.LastTurnStart = t.Start.UTC()
				line.LastTurnEnd = end
			}
		}
	}
}
