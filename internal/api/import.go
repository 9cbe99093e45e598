package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/query"
)

// importAndSelect imports only a workspace's own transcripts for its newest work, unless that turns out to
// reach further. All of its work may be anywhere, since nothing leads to a worktree that has been deleted.
func (l *Local) importAndSelect(ctx context.Context, s query.Selection) (*model.Result, error) {
	if len(s.Sessions) > 0 {
		return l.importAndSelectSessions(ctx, s)
	}
	folder := cmp.Or(s.Around, s.Workspace, s.Here)
	withinFolder := folder != "" && len(s.Runs) == 0 && !s.All && !s.Everywhere && !s.Active
	if withinFolder {
		work, _, err := l.selectAfter(ctx, collector.ImportRequest{Workspace: folder}, s)
		if err != nil {
			return nil, err
		}
		reachesFurther := func(session *model.SessionSummary) bool { return session.Run != "" || !session.IsIn(folder) }
		if len(work.Sessions) > 0 && !slices.ContainsFunc(work.Sessions, reachesFurther) {
			return work, nil
		}
	}
	work, _, err := l.selectAfter(ctx, collector.ImportRequest{}, s)
	return work, err
}

// importAndSelectSessions imports only the transcripts of some sessions, if their ids are whole. Those of
// their forks and originals follow once they are known, since they decide whose the shared history is.
func (l *Local) importAndSelectSessions(ctx context.Context, s query.Selection) (*model.Result, error) {
	var sessions []string
	for _, id := range s.Sessions {
		topLevel, _, _ := strings.Cut(id, "/")
		sessions = append(sessions, topLevel)
	}
	for {
		work, imported, err := l.selectAfter(ctx, collector.ImportRequest{Sessions: sessions}, s)
		switch {
		case !imported.OnlySessions:
			return work, err
		case errors.Is(err, ErrNotFound):
			sessions = nil
			continue
		case err != nil:
			return nil, err
		}
		isImported := func(id string) bool { return slices.Contains(sessions, id) }
		others := slices.DeleteFunc(slices.Clone(work.Relatives), isImported)
		if len(others) == 0 {
			return work, nil
		}
		sessions = append(sessions, others...)
	}
}

// selectAfter imports and then selects. A store that cannot be written, as on a full disk, still answers.
func (l *Local) selectAfter(
	ctx context.Context, request collector.ImportRequest, s query.Selection,
) (*model.Result, collector.ImportResult, error) {
	imported, importErr := l.collector.Import(ctx, request)
	if importErr != nil && !errors.Is(importErr, collector.ErrStore) {
		return nil, imported, importErr
	}
	work, err := l.reader.Select(ctx, s, l.now())
	if err == nil && importErr != nil {
		work.Gaps = append(work.Gaps, unstoredGap(importErr))
	}
	return work, imported, err
}
