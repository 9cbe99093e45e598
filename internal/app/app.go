// Package app joins a store, a collector and a reader, and names the readings
// that the commands and the API both offer.
package app

import (
	"context"
	"errors"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/internal/view"
	"github.com/hmz/hmz/query"
)

// An App is hmz on one store or, if Remote is set, a client of a server that
// has no Store, Collector or Reader. Set its fields before it is used.
type App struct {
	Settings  *config.Settings // As they were at the start.
	Live      *config.Reloader
	Store     storage.Store
	Collector *collector.Collector
	Reader    *query.Reader
	Remote    *Remote

	Now func() time.Time
	// CatchUp, if set, is how each reading first imports the transcripts that it
	// needs. It is left out where they are being tailed.
	CatchUp func(context.Context, collector.ImportRequest) error
	// Alerts, if set, lists those of a status.
	Alerts func(context.Context, *view.Result) ([]report.Alert, error)
}

// Open opens the store that the settings name.
func Open(ctx context.Context, s *config.Settings) (*App, error) {
	kept, err := OpenStore(ctx, s)
	if err != nil {
		return nil, err
	}
	return On(kept, s), nil
}

// On makes an App on a store that is open.
func On(kept storage.Store, s *config.Settings) *App {
	live := config.NewReloader(s)
	machine := collector.Machine{
		Name: s.Host, Home: s.UserHome(), Workspace: s.Here, Getenv: s.Getenv,
		NoContent: func() bool { return !live.Current().KeepsText() },
		Retention: func() storage.Retention { return RetentionOf(live.Current()) },
	}
	return &App{
		Settings: s, Live: live, Store: kept, Now: time.Now,
		Collector: collector.New(kept, machine),
		Reader:    query.NewReader(kept, (&prices{settings: live}).book),
	}
}

// Connect is Open for a command that only reads: it asks the server that the
// settings name, if any, and otherwise catches up on transcripts.
func Connect(ctx context.Context, s *config.Settings) (*App, error) {
	if s.Server != "" {
		remote, err := NewRemote(s.Server, s.Token)
		if err == nil && !peer.CanTell() && remote.URL.String() == datadir.Server(s.Home) {
			remote.Client = datadir.Client(s.Home) // Which has the key.
		}
		return &App{Settings: s, Live: config.NewReloader(s), Remote: remote, Now: time.Now}, err
	}
	a, err := Open(ctx, s)
	if sqlite.IsOutOfSpace(err) {
		if kept, readErr := sqlite.OpenToRead(s.Home); readErr == nil {
			a = On(kept, s)
			err = nil
		}
	}
	if err == nil && a.TakesTranscripts() {
		a.CatchUp = func(ctx context.Context, request collector.ImportRequest) error {
			_, err := a.Collector.Import(ctx, request)
			return err
		}
	}
	return a, err
}

// TakesTranscripts reports whether this machine's go into the store unasked.
func (a *App) TakesTranscripts() bool { return a.Settings.Store == "" || a.Settings.Transcripts }

// Close closes the store.
func (a *App) Close() error {
	if a.Store == nil {
		return nil
	}
	return a.Store.Close()
}

// IsUsage reports whether an error is the asker's own.
func IsUsage(err error) bool {
	return errors.Is(err, query.ErrInvalid) || errors.Is(err, config.ErrUsage)
}
