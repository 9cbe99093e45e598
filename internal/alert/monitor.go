// Package alert acts on the current alerts: it posts them to a webhook, and stops the
// runs that pass their budget. The rules that raise them are in api/alerts.
package alert

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/config"
)

// A Monitor watches the alerts of a service, by the rules in the current settings.
type Monitor struct {
	Service  api.Service
	Settings *config.Reloader
	Log      *slog.Logger
}

const (
	checkInterval = time.Second
	idleInterval  = 15 * time.Second // While nothing is recorded, only time can raise an alert.
	maxBackoff    = 5 * time.Minute
)

// A job is something to do about the current alerts.
type job struct {
	name    string
	enabled func(*config.Alerts) bool
	// handle gets the current alerts whenever they may have changed.
	handle func(context.Context, []alerts.Current) error
	// afterCheck, if set, follows each check, whether or not anything has changed.
	afterCheck func(context.Context, *config.Alerts) error
}

// lastCheck is what the alerts were last handled for.
type lastCheck struct {
	revision int64
	rules    *config.Alerts
	at       time.Time
}

// run does a job until the context ends. It spends at most a tenth of its time on
// reading the alerts, and backs off while it fails.
func (m *Monitor) run(ctx context.Context, j job) {
	var last lastCheck
	pause := checkInterval
	for {
		var took time.Duration
		var err error
		if rules := &m.Settings.Current().Alerts; j.enabled(rules) {
			took, err = m.check(ctx, j, rules, &last)
			if j.afterCheck != nil {
				err = errors.Join(err, j.afterCheck(ctx, rules))
			}
		}

		if err == nil {
			pause = min(max(checkInterval, 9*took), idleInterval)
		} else if ctx.Err() == nil {
			pause = min(2*pause, maxBackoff)
			m.Log.Warn("cannot "+j.name, "error", err, "again_in", pause)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// check handles the alerts unless nothing can have changed them. It returns how long they took to read.
func (m *Monitor) check(ctx context.Context, j job, rules *config.Alerts, last *lastCheck) (time.Duration, error) {
	began := time.Now()
	revision, err := m.Service.Revision(ctx)
	if err != nil {
		return 0, err
	}
	if revision == last.revision && rules == last.rules && began.Sub(last.at) < idleInterval {
		return 0, nil
	}

	state, err := m.Service.Alerts(ctx)
	if err != nil {
		return 0, err
	}
	took := time.Since(began)
	if err := j.handle(ctx, state.Current); err != nil {
		return 0, err
	}
	*last = lastCheck{revision: revision, rules: rules, at: began}
	return took, nil
}
