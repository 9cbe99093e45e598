package tui

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

// Frames calls show with the status, and again whenever more than its clocks and rates
// have changed, until the context ends or show fails. Other errors go to log.
func (w *Watch) Frames(ctx context.Context, log io.Writer, show func(*report.Status) error) error {
	first, err := w.begin(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var shown string
	take := func(u update) {
		switch next := withoutClocks(u); {
		case next == shown:
		case u.err != nil:
			shown = next
			fmt.Fprintln(log, "hmz:", text.Clean(u.err.Error()))
		default:
			shown = next
			err = show(u.status)
			if err != nil {
				cancel()
			}
		}
	}
	take(first)
	w.follow(ctx, log, take)
	return err
}

// withoutClocks is what an update shows, without all that time alone changes.
func withoutClocks(u update) string {
	if u.err != nil {
		return u.err.Error()
	}
	s := *u.status
	s.At = time.Time{}
	s.Totals.Rate = report.Rate{}
	s.Models = slices.Clone(s.Models)
	s.Alerts = slices.Clone(s.Alerts)
	for i := range s.Models {
		s.Models[i].Rate = report.Rate{}
	}
	for i := range s.Alerts {
		s.Alerts[i].Text = s.Alerts[i].Agent
	}
	return fmt.Sprint(s.About, text.Screen{}.Status(&s))
}
