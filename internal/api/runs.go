package api

import (
	"context"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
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
	var filter *report.RunFilter
	if request.Filter {
		selection = withoutFilters(selection)
		filter = runFilterOf(asked)
	}
	work, err := l.selectResolved(ctx, selection)
	if err != nil {
		return nil, err
	}

	runs := report.RunsOf(work, filter)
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
	s.Projects = nil
	s.Branches = nil
	s.Users = nil
	s.Labels = nil
	s.Start = time.Time{}
	s.End = time.Time{}
	return s
}

func runFilterOf(s query.Selection) *report.RunFilter {
	agents := s.Agents
	s.Agents = nil // They may have worked in another of the run's folders.
	return &report.RunFilter{
		Work: func(l *model.Labels) bool { return (s.Workspace == "" || l.IsIn(s.Workspace)) && s.Lets(l) },
		Run: func(run *report.Run) bool {
			isInRun := func(agent string) bool { return slices.Contains(run.Agents, agent) }
			hasAgent := len(agents) == 0 || slices.ContainsFunc(agents, isInRun)
			return hasAgent && !run.LastSeen.Before(s.Start) && (s.End.IsZero() || !run.Started.After(s.End))
		},
	}
}
