package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
)

// diffFromEarlier compares a run with the median of the last ones of its series that began before it.
func (l *Local) diffFromEarlier(ctx context.Context, request *DiffRequest) (*report.Diff, error) {
	if len(request.Runs) > 1 || len(request.Sessions) > 0 || request.All || request.Everywhere || request.Active {
		return nil, invalidDiff("only one run can be compared against the last ones")
	}
	narrowing := request.onlyNarrowing()
	runs, err := l.Runs(ctx, RunsRequest{Selection: narrowing})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(runs.Runs, func(a, b report.Run) int { return a.Started.Compare(b.Started) })
	run, err := l.runToJudge(ctx, request.Selection, runs.Runs)
	if err != nil {
		return nil, err
	}
	prefix := cmp.Or(request.Prefix, seriesOf(run))
	if prefix == "" {
		return nil, invalidDiff("the id %q shows no prefix that earlier runs could share: give one with --prefix", run.ID)
	}

	var earlier []*report.Side
	var notes []string
	for _, other := range slices.Backward(runs.Runs) {
		isInSeries := strings.HasPrefix(other.ID, prefix) && (request.Prefix != "" || isSameSeries(run, &other))
		switch {
		case !isInSeries || !other.Started.Before(run.Started) || len(earlier) == request.AgainstLast:
		case request.Limits.Wall == nil && hasUsage(run) && !hasUsage(&other):
			notes = append(notes, other.ID+" has no request on record, so it is passed over")
		default:
			side, err := l.runSide(ctx, narrowing, other.ID)
			if err != nil {
				return nil, err
			}
			earlier = append(earlier, side)
		}
	}
	if len(earlier) == 0 {
		return nil, fmt.Errorf("%w: %s has no earlier run to compare with whose id starts with %q", ErrNotFound, run.ID, prefix)
	}
	if len(earlier) < request.AgainstLast {
		notes = append(notes, fmt.Sprintf("found only %d of the %d earlier runs asked for", len(earlier), request.AgainstLast))
	}
	after, err := l.runSide(ctx, narrowing, run.ID)
	if err != nil {
		return nil, err
	}
	slices.Reverse(earlier)
	diff := report.DiffFromMedian(prefix, earlier, after)
	diff.Notes = append(diff.Notes, notes...)
	return diff, nil
}

// runToJudge finds the selected run among all, which are given earliest first. The name of a series is its newest run.
func (l *Local) runToJudge(ctx context.Context, selection Selection, runs []report.Run) (*report.Run, error) {
	if !selection.NamesWork() {
		selection.Workspace = selection.Here // A gate must not fall back on the newest run of another folder.
	}
	work, err := l.selectTotals(ctx, selection)
	if errors.Is(err, ErrInvalid) && len(selection.Runs) == 1 {
		bare := func(prefix string) string { return strings.TrimRightFunc(prefix, unicode.IsPunct) }
		for i := range slices.Backward(runs) {
			if runs[i].Kind == model.GroupRun && bare(seriesOf(&runs[i])) == bare(selection.Runs[0]) {
				return &runs[i], nil
			}
		}
	}
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(runs, func(run report.Run) bool { return run.ID == work.Name })
	if i < 0 {
		return nil, fmt.Errorf("%w: no run is recorded for %s", ErrNotFound, work.Name)
	}
	return &runs[i], nil
}

// seriesOf is the prefix of a run's id, or of the ids of a workspace's stretches.
func seriesOf(run *report.Run) string {
	if run.Kind == model.GroupRun {
		return analysis.SeriesOf(run.ID)
	}
	return run.ID[:strings.LastIndexByte(run.ID, '@')+1]
}

// isSameSeries keeps ci-docs-7 apart from ci-8, and one folder's stretches from those of its namesake.
func isSameSeries(a, b *report.Run) bool {
	return a.Kind == b.Kind && seriesOf(a) == seriesOf(b) && (a.Kind == model.GroupRun || a.Workspace == b.Workspace)
}

// hasUsage reports whether a run is known to have made any request, or may have.
func hasUsage(run *report.Run) bool {
	return run.Tokens.Total() > 0 || run.IsFloor || *run.Cost > 0
}
