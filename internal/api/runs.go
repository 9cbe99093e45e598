package api

import (
	"context"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/query"
)

// Runs implements Service. A run is listed whole under each workspace that it worked in.
func (l *Local) Runs(ctx context.Context, request RunsRequest) (*report.Runs, error) {
	asked, err := request.orHistory().resolve(l.now())
	if err != nil {
		return nil, err
	}
	selection := asked
	selection.WholeRuns = true
	if request.Filter {
		selection = withoutFilters(selection)
	}
	work, err := l.selectResolved(ctx, selection)
	if err != nil {
		return nil, err
	}

	runs := report.RunsOf(work, l.startup.StaleAfter.Duration)
	if request.Filter {
		runs.Filter(func(run *report.Run) bool { return passesFilters(run, &asked) })
	}
	runs.Cut(request.Page)
	return runs, nil
}

func withoutFilters(s query.Selection) query.Selection {
	if s.All && s.Workspace != "" {
		s.All = false
		s.Everywhere = true
	}
	s.Workspace = ""
	s.Agents = nil
	s.Start = time.Time{}
	s.End = time.Time{}
	return s
}

func passesFilters(run *report.Run, s *query.Selection) bool {
	isInRun := func(agent string) bool { return slices.Contains(run.Agents, agent) }
	hasWorkspace := s.Workspace == "" || slices.Contains(run.Workspaces, s.Workspace)
	hasAgent := len(s.Agents) == 0 || slices.ContainsFunc(s.Agents, isInRun)
	isInTime := !run.LastSeen.Before(s.Start) && (s.End.IsZero() || !run.Started.After(s.End))
	return hasWorkspace && hasAgent && isInTime
}
