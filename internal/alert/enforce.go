package alert

import (
	"context"
	"log/slog"
	"slices"

	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control"
)

// An enforcer stops each turn of work that is over budget once, so that what is
// launched or prompted afterwards is stopped too.
type enforcer struct {
	fleet  *control.Fleet
	log    *slog.Logger
	launch string
	tried  map[turnKey]bool
}

// A turnKey names an agent's latest turn by its number in the session.
type turnKey struct {
	agent, session string
	turns          int
}

// Enforce stops the agents of work that has passed a budget, if the settings ask for that, until the
// context ends. With the id of a launch it stops only the command of that hmz run.
func (m *Monitor) Enforce(ctx context.Context, fleet *control.Fleet, launch string) {
	e := &enforcer{fleet: fleet, log: m.Log, launch: launch}
	m.run(ctx, job{
		name:    "enforce the budgets",
		enabled: func(rules *config.Alerts) bool { return rules.StopAtBudget },
		handle:  e.enforce,
	})
}

func (e *enforcer) enforce(ctx context.Context, current []alerts.Current) error {
	tried := map[turnKey]bool{}
	for _, alert := range current {
		members := slices.DeleteFunc(alert.Members, func(m control.Member) bool {
			return e.launch != "" && m.Launch != e.launch
		})
		if len(members) == 0 {
			continue
		}
		targets, err := e.fleet.Targets(members)
		if err != nil {
			return err
		}

		var untried []control.Target
		for _, target := range control.Running(targets) {
			key := turnKey{agent: target.Agent, session: target.Session, turns: alert.Turns[target.Session]}
			if !tried[key] && !e.tried[key] {
				untried = append(untried, target)
			}
			tried[key] = true
		}
		if err := e.stop(ctx, untried, alert.Text); err != nil {
			return err
		}
	}
	e.tried = tried
	return nil
}

func (e *enforcer) stop(ctx context.Context, targets []control.Target, reason string) error {
	if len(targets) == 0 {
		return nil
	}
	stopped, err := e.fleet.Stop(ctx, targets, control.StopOptions{Reason: reason})
	if err != nil {
		return err
	}
	e.log.Warn("stopping what is over budget", "reason", reason, "result", stopped.Summary)
	for _, r := range stopped.Results {
		if r.Outcome == control.Failed {
			e.log.Warn("cannot stop an agent", "agent", r.Agent, "session", r.Session, "why", r.Detail)
		}
	}
	return nil
}
