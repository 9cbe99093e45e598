// Package tui keeps a status on show as it changes: in a terminal UI, or as
// plain frames.
package tui

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/ui/text"
	"github.com/hmz/hmz/query"
)

// A Watch follows one selection. While it runs, the App is its own.
type Watch struct {
	App   *app.App
	Query url.Values
	// Fleet and Roster are how the UI sends to agents and stops them.
	Fleet  *control.Fleet
	Roster app.Reading[control.Roster]
}

// An update is a status, or why there is none.
type update struct {
	status *report.Status
	err    error
}

func (w *Watch) read(ctx context.Context) update {
	status, err := app.Status.Read(ctx, w.App, w.Query)
	return update{status, err}
}

// begin takes the first reading, which catches up on the transcripts that it
// needs. A run that has not begun yet is waited for.
func (w *Watch) begin(ctx context.Context) (update, error) {
	first := w.read(ctx)
	w.App.CatchUp = nil
	if first.err != nil && !errors.Is(first.err, query.ErrNotFound) {
		return first, first.err
	}
	return first, nil
}

// follow shows each update until the context ends. Trouble with transcripts goes to log.
func (w *Watch) follow(ctx context.Context, log io.Writer, show func(update)) {
	var tailing sync.WaitGroup
	defer tailing.Wait()
	if w.App.Remote == nil && w.App.TakesTranscripts() {
		tailing.Go(func() { w.App.Collector.Tail(ctx, slog.New(slog.NewTextHandler(log, bareMessages)), func() {}) })
	}
	changes := w.App.Changes(ctx)
	for {
		began := time.Now()
		u := w.read(ctx)
		if ctx.Err() != nil {
			return
		}
		took := time.Since(began)
		show(u)
		// The clock alone may take a twentieth of a core, and a flood of changes half of one.
		due := time.Now().Add(max(w.pace(u), 20*took)).Truncate(time.Second)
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

// pace is how soon time alone will have changed what an update shows.
func (w *Watch) pace(u update) time.Duration {
	if u.err != nil {
		return 2 * time.Second
	}
	now := w.App.Now()
	if u.status.State.IsLive() || u.status.Totals.TokensPerSecond > 0 || now.Sub(u.status.LastSeen) < 2*time.Minute ||
		!slices.EqualFunc(text.Screen{Now: now}.Status(u.status), text.Screen{Now: now.Add(time.Second)}.Status(u.status), slices.Equal) {
		return time.Second
	}
	return 15 * time.Second
}
