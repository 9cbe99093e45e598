// Package tui keeps a status on show as it changes: in a terminal UI, or as
// plain frames.
package tui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/ui/text"
)

// A Watch follows one selection.
type Watch struct {
	Service   api.Service
	Selection api.Selection
	Now       func() time.Time
	// Fleet is how the UI sends to agents and stops them.
	Fleet *control.Fleet

	// Tail, if set, follows this machine's transcripts into the service's store until its context ends.
	Tail func(context.Context, *slog.Logger)
	// BeforeTail, if set, gives the first status, for which it imports the transcripts itself.
	BeforeTail api.Service
}

// An update is a status, or why there is none.
type update struct {
	status *report.Status
	err    error
}

func (w *Watch) read(ctx context.Context, service api.Service) update {
	status, err := service.Status(ctx, w.Selection)
	return update{status, err}
}

// begin reads the first status. A run that has not begun yet is waited for.
func (w *Watch) begin(ctx context.Context) (update, error) {
	first := w.read(ctx, cmp.Or(w.BeforeTail, w.Service))
	if first.err != nil && !errors.Is(first.err, api.ErrNotFound) {
		return first, first.err
	}
	return first, nil
}

// follow shows each update until the context ends. Trouble with transcripts goes to log.
func (w *Watch) follow(ctx context.Context, log io.Writer, show func(update)) {
	var tailing sync.WaitGroup
	defer tailing.Wait()
	if w.Tail != nil {
		tailing.Go(func() { w.Tail(ctx, slog.New(slog.NewTextHandler(log, bareMessages))) })
	}

	changes := api.Changes(ctx, w.Service)
	for {
		began := time.Now()
		u := w.read(ctx, w.Service)
		if ctx.Err() != nil {
			return
		}
		took := time.Since(began)
		show(u)

		// Refreshes for the clock alone use a twentieth of a core at most. The sleep holds
		// those for a flood of changes to half of one.
		due := time.Now().Add(max(w.refreshInterval(u), 20*took)).Truncate(time.Second)
		time.Sleep(min(took, 300*time.Millisecond))
		select {
		case <-ctx.Done():
			return
		case <-changes:
		case <-time.After(time.Until(due)):
		}
	}
}

var bareMessages = &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey || a.Key == slog.LevelKey {
		return slog.Attr{}
	}
	return a
}}

// refreshInterval is how soon time alone will have changed what an update shows.
func (w *Watch) refreshInterval(u update) time.Duration {
	if u.err != nil {
		return 2 * time.Second
	}
	now := w.Now()
	s := u.status
	isActive := s.State.IsLive() || s.Totals.TokensPerSecond > 0 || now.Sub(s.LastSeen) < 2*time.Minute
	if isActive || hasRunningClock(s, now) {
		return time.Second
	}
	return 15 * time.Second
}

// hasRunningClock reports whether a status would be printed differently a second later.
func hasRunningClock(status *report.Status, now time.Time) bool {
	current := text.Screen{Now: now}.Status(status)
	next := text.Screen{Now: now.Add(time.Second)}.Status(status)
	return !slices.EqualFunc(current, next, slices.Equal)
}
