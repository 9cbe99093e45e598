package alert

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/view"
)

// An enforcer stops each turn of work that is over budget once, so that what is
// launched or prompted afterwards is stopped too.
type enforcer struct {
	fleet  *control.Fleet
	log    *slog.Logger
	launch string
	tried  map[string]bool
}

// Enforce stops the agents of work that has passed a budget, if the settings ask
// for that, until the context ends.
func (m *Monitor) Enforce(ctx context.Context, log *slog.Logger) error {
	return m.EnforceOn(ctx, log, "")
}

// EnforceOn is Enforce for the command of one hmz run, or with an empty id, for every agent.
func (m *Monitor) EnforceOn(ctx context.Context, log *slog.Logger, launch string) error {
	e := &enforcer{fleet: control.New(m.app.Settings.Home, m.app.Collector.Record), log: log, launch: launch}
	return m.perform(ctx, log, duty{
		name:    "enforce the budgets",
		enabled: func(rules *config.Alerts) bool { return rules.StopAtBudget },
		do:      e.enforce,
	})
}

func (e *enforcer) enforce(ctx context.Context, _ *config.Alerts, v *view.Result, alerts []raised) error {
	tried := map[string]bool{}
	for _, a := range alerts {
		if a.stops == nil {
			continue
		}
		covered := slices.DeleteFunc(slices.Clone(v.Sessions), func(s *assemble.SessionSummary) bool {
			return !a.stops(s) || e.launch != "" && s.Launch != e.launch
		})
		targets, err := e.fleet.Targets(control.Members(&view.Result{Now: v.Now, Sessions: covered}))
		if err != nil {
			return err
		}
		turns := map[string]int{}
		for _, s := range covered {
			turns[s.Session] += len(s.Turns)
		}
		targets = slices.DeleteFunc(control.Running(targets), func(t control.Target) bool {
			key := fmt.Sprintf("%q %q %d", t.Agent, t.Session, turns[t.Session])
			repeated := tried[key] || e.tried[key]
			tried[key] = true
			return repeated
		})
		if len(targets) == 0 {
			continue
		}
		report, err := e.fleet.Stop(ctx, targets, control.StopOptions{Reason: a.Text})
		if err != nil {
			return err
		}
		e.log.Warn("stopping what is over budget", "reason", a.Text, "result", report.Summary)
		for _, r := range report.Results {
			if r.Outcome == control.Failed {
				e.log.Warn("cannot stop an agent", "agent", r.Agent, "session", r.Session, "why", r.Detail)
			}
		}
	}
	e.tried = tried
	return nil
}
