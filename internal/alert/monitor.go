package alert

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/view"
)

// A Monitor raises the alerts of an App's store. It is safe for concurrent use.
type Monitor struct{ app *app.App }

// New makes a monitor.
func New(a *app.App) *Monitor { return &Monitor{app: a} }

// rules are the current ones, so that a budget can be raised while its run goes on.
func (m *Monitor) rules() *config.Alerts { return &m.app.Live.Current().Alerts }

// Of lists the alerts of a status: for one run all that it has had, and for any
// wider selection the current ones.
func (m *Monitor) Of(ctx context.Context, v *view.Result) ([]report.Alert, error) {
	since := v.Now - fresh
	if v.Group != (view.Group{}) {
		since = 0
	}
	alerts, err := m.raise(ctx, v, since, m.rules())
	listed := make([]report.Alert, len(alerts))
	for i, a := range alerts {
		listed[i] = a.Alert
	}
	return listed, err
}

// Count says how many current alerts the active work has, of every kind.
func (m *Monitor) Count(ctx context.Context) (map[string]int, error) {
	counts := map[string]int{}
	for _, kind := range config.AlertKinds {
		counts[kind] = 0
	}
	_, alerts, err := m.current(ctx, m.rules())
	for _, a := range alerts {
		counts[a.Kind]++
	}
	return counts, err
}

func (m *Monitor) current(ctx context.Context, rules *config.Alerts) (*view.Result, []raised, error) {
	v, err := m.app.View(ctx, url.Values{"active": {"true"}}, app.Newest)
	if err != nil {
		return nil, nil, err
	}
	alerts, err := m.raise(ctx, v, v.Now-fresh, rules)
	return v, alerts, err
}

func (m *Monitor) raise(ctx context.Context, v *view.Result, since int64, rules *config.Alerts) (_ []raised, err error) {
	var today *view.Result
	if rules.DayBudget != nil {
		q := url.Values{"start": {time.Unix(0, v.Now).Format(time.DateOnly)}}
		if v.Range.AsOf != 0 {
			q.Set("at", report.Time(v.Range.AsOf).Format(time.RFC3339Nano))
		}
		today, err = m.app.View(ctx, q, app.History)
		if err != nil {
			return nil, err
		}
	}
	return raise(v, today, since, rules), nil
}

const (
	lookEvery    = time.Second
	restingEvery = 15 * time.Second // While nothing is recorded, only time can raise an alert.
	longestPause = 5 * time.Minute  // After failures.
)

// A duty is something to do about the current alerts.
type duty struct {
	name    string
	enabled func(*config.Alerts) bool
	do      func(context.Context, *config.Alerts, *view.Result, []raised) error
	// always, if set, follows each look, whether or not there was anything new to see.
	always func(context.Context, *config.Alerts) error
}

// perform does a duty until the context ends. It spends at most a tenth of its
// time on looking, and backs off while it fails.
func (m *Monitor) perform(ctx context.Context, log *slog.Logger, d duty) error {
	var seen struct {
		head  int64
		rules *config.Alerts
		at    time.Time
	}
	look := func() (took time.Duration, err error) {
		rules := m.rules()
		if !d.enabled(rules) {
			return 0, nil
		}
		began := time.Now()
		head, err := m.app.Store.Head(ctx)
		if err != nil || head == seen.head && rules == seen.rules && began.Sub(seen.at) < restingEvery {
			return 0, err
		}
		v, alerts, err := m.current(ctx, rules)
		took = time.Since(began)
		if err == nil {
			err = d.do(ctx, rules, v, alerts)
		}
		if err == nil {
			seen.head = head
			seen.rules = rules
			seen.at = began
		}
		return took, err
	}
	for pause := lookEvery; ; {
		took, err := look()
		if rules := m.rules(); d.always != nil && d.enabled(rules) {
			err = errors.Join(err, d.always(ctx, rules))
		}
		if err == nil {
			pause = min(max(lookEvery, 9*took), restingEvery)
		} else if ctx.Err() == nil {
			pause = min(2*pause, longestPause)
			log.Warn("cannot "+d.name, "error", err, "again_in", pause)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
