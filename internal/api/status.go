package api

import (
	"cmp"
	"context"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/control/presence"
)

// Status implements Service.
func (l *Local) Status(ctx context.Context, selection Selection) (*report.Status, error) {
	selection.Nearby = true
	work, err := l.Select(ctx, selection)
	if err != nil {
		return nil, err
	}

	rules := &l.settings.Current().Alerts
	var around alerts.Surroundings
	var raised []report.Alert
	var raising errgroup.Group
	raising.Go(func() (err error) {
		around, err = l.surroundings(ctx, work, rules)
		if err == nil {
			raised = alerts.OfStatus(work, around, rules)
		}
		return err
	})
	status := report.StatusOf(work)
	if err := raising.Wait(); err != nil {
		return nil, err
	}
	status.Alerts = append(status.Alerts, raised...)
	status.Quotas = around.Quotas
	if work.Range.AsOf == 0 {
		addWhereabouts(status, l.panes(), around.Stops)
	}
	return status, nil
}

// WatchSessions records the ends of this machine's sessions as they come, until the context ends.
func (l *Local) WatchSessions(ctx context.Context, log *slog.Logger) { l.sessions.Run(ctx, log) }

// panes are those of this machine's sessions and launches, by their ids.
func (l *Local) panes() map[string]string {
	panes := map[string]string{}
	for _, entry := range presence.Live(l.startup.Home) {
		panes[entry.Session] = entry.Pane.ID
	}
	return panes
}

// addWhereabouts adds what only this machine knows, and only of the present.
func addWhereabouts(status *report.Status, panes map[string]string, stops []control.Due) {
	for i := range status.Agents {
		a := &status.Agents[i]
		for j := range a.Sessions {
			s := &a.Sessions[j]
			s.Pane = cmp.Or(panes[s.ID], panes[s.Launch])
			addStops(s, s.ID, stops)
		}
		a.Pane = a.Sessions[0].Pane
		a.StopsAt = a.Sessions[0].StopsAt
	}
}

// addStops marks what is to be stopped, in a session of some root and below it.
func addStops(s *report.Session, root string, stops []control.Due) {
	if len(stops) == 0 {
		return
	}
	for _, stop := range stops {
		if stop.Session == s.ID && (s.ID != root || stop.Part == "") {
			s.StopsAt = stop.At.UTC()
		}
		for i := range s.Background {
			if task := &s.Background[i]; stop.Session == root && stop.Part == task.ID {
				task.StopsAt = stop.At.UTC()
			}
		}
	}
	below := [][]report.Session{s.Subagents}
	for _, workflow := range s.Workflows {
		below = append(below, workflow.Members)
	}
	for _, sessions := range below {
		for i := range sessions {
			addStops(&sessions[i], root, stops)
		}
	}
}
