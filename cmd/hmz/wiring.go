package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/clickhouse"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/internal/team"
	"github.com/hmz/hmz/query"
)

// A backend is an open store, with the collector that writes it and the reader that reads it.
// It stays in this package: each part of hmz is handed only what it needs.
type backend struct {
	settings  *config.Reloader
	store     storage.Store
	collector *collector.Collector
	reader    *query.Reader
	gap       string // What all of its answers leave out, if anything.
}

// openBackend opens ClickHouse if the settings have a DSN, else the embedded store.
func openBackend(ctx context.Context, settings *config.Reloader) (*backend, error) {
	var store storage.Store
	var err error
	if s := settings.Current(); s.Store != "" {
		store, err = clickhouse.Open(ctx, s.Store)
	} else {
		store, err = sqlite.OpenWithProgress(ctx, s.Home, os.Stderr)
	}
	if sqlite.IsOutOfSpace(err) {
		return nil, fmt.Errorf("%w\nthe disk is full: free a few megabytes on it, and hmz prune can then free more", err)
	}
	if err != nil {
		return nil, err
	}
	return newBackend(store, settings), nil
}

// openBackendToRead is openBackend, but on a full disk it makes do with a store that cannot be written.
func openBackendToRead(ctx context.Context, settings *config.Reloader) (*backend, error) {
	b, err := openBackend(ctx, settings)
	if sqlite.IsOutOfSpace(err) {
		if store, readErr := sqlite.OpenToRead(settings.Current().Home); readErr == nil {
			return newBackend(store, settings), nil
		}
	}
	return b, err
}

func newBackend(store storage.Store, settings *config.Reloader) *backend {
	s := settings.Current()
	machine := collector.Machine{
		Name:       s.Host,
		DataFolder: s.Home,
		Home:       s.UserHome(),
		Workspace:  s.Here,
		Getenv:     s.Getenv,
		NoContent:  func() bool { return !settings.Current().KeepsText() },
		Server:     func() string { return settings.Current().ServerURL() },
		Retention:  func() storage.Retention { return retentionOf(settings.Current()) },
	}
	return &backend{
		settings:  settings,
		store:     store,
		collector: collector.New(store, machine),
		reader:    query.NewReader(store, config.Prices(settings)),
	}
}

func retentionOf(s *config.Settings) storage.Retention {
	return storage.Retention{Text: s.Retention.Text.Duration, Work: s.Retention.Work.Duration}
}

func (b *backend) serviceConfig() api.LocalConfig {
	return api.LocalConfig{Settings: b.settings, Store: b.store, Collector: b.collector, Reader: b.reader, Now: time.Now, Gap: b.gap}
}

// service answers from what is stored. It is for when the transcripts are being tailed.
func (b *backend) service() *api.Local { return api.NewLocal(b.serviceConfig()) }

// tailingService is service for those who ask: it waits for what tailing would find only later.
func (b *backend) tailingService() api.Service {
	c := b.serviceConfig()
	c.CatchUp = true
	return api.NewLocal(c)
}

// importingService first imports the transcripts that each request needs, unless the settings keep them out.
func (b *backend) importingService() api.Service {
	c := b.serviceConfig()
	c.ImportFirst = b.settings.Current().ImportsTranscripts()
	return api.NewLocal(c)
}

// fleet reaches this machine's agents, and records what is done to them in the store.
func (b *backend) fleet() *control.Fleet {
	return control.New(b.settings.Current().Home, b.collector.Record)
}

func (b *backend) people() roster.Roster { return roster.Roster{Store: b.store} }

// sender sends the store to a team's server. It has no destinations unless that is the embedded one.
func (b *backend) sender() *team.Sender {
	store, _ := b.store.(*sqlite.Store)
	isJob := b.settings.Current().Getenv("CI") != ""
	return &team.Sender{Store: store, Reader: b.reader, Settings: b.settings, Version: version(), Stays: !isJob}
}

// withBackend runs a command on the store itself.
func withBackend(cmd *cobra.Command, do func(*backend) error) error {
	if cmd.Flags().Changed("server") {
		return usageError{fmt.Errorf("%s works on a store, not through --server", strings.TrimSpace(cmd.CommandPath()))}
	}
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	settings := config.NewReloader(s)
	b, err := openBackend(cmd.Context(), settings)
	if sqlite.IsOutOfSpace(err) && sqlite.MakeRoomToOpen(s.Home) {
		b, err = openBackend(cmd.Context(), settings)
	}
	if err != nil {
		return err
	}
	return errors.Join(do(b), b.store.Close())
}

// storeOpener opens the store for agents' reports that no server takes.
func storeOpener(settings *config.Reloader) gateway.Opener {
	return func(ctx context.Context) (*gateway.Store, error) {
		b, err := openBackendToRead(ctx, settings)
		if err != nil {
			return nil, err
		}
		return &gateway.Store{Collector: b.collector, Service: b.importingService(), Close: b.store.Close}, nil
	}
}
