package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/client"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/model"
)

// A connection is where a command gets its answers: the server that the settings name, or else the store.
type connection struct {
	service  api.Service
	settings *config.Settings
	backend  *backend // Nil for a server.
	close    func() error
}

// withConnection runs a command that has no selection on the store or the server.
func withConnection(cmd *cobra.Command, do func(*connection) error) error {
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	c, err := connect(cmd.Context(), s)
	if err != nil {
		return err
	}
	return errors.Join(do(c), c.close())
}

// connect makes do with the store while the server of a lasting setting is down, and has the answers say so.
func connect(ctx context.Context, s *config.Settings) (*connection, error) {
	if s.Server == "" {
		return connectToStore(ctx, s, "")
	}
	remote, err := newClient(s)
	if err != nil {
		return nil, err
	}
	if !s.NamesServer() {
		if err := remote.Ping(ctx); err != nil {
			return connectToStore(ctx, s, "the totals have only this machine's work: "+err.Error())
		}
	}
	return &connection{service: remote, settings: s, close: remote.Close}, nil
}

// connectHere is connect for what is about this machine. It asks a server only if the command line names one.
func connectHere(ctx context.Context, s *config.Settings) (*connection, error) {
	if s.NamesServer() {
		return connect(ctx, s)
	}
	return connectToStore(ctx, s, "")
}

func connectToStore(ctx context.Context, s *config.Settings, gap string) (*connection, error) {
	b, err := openBackendToRead(ctx, config.NewReloader(s))
	if err != nil {
		return nil, err
	}
	b.gap = gap
	return &connection{service: b.importingService(), settings: s, backend: b, close: b.store.Close}, nil
}

func newClient(s *config.Settings) (*client.Client, error) {
	remote, err := client.New(s.Server, s.Token)
	if err == nil && remote.URL.String() == datadir.Server(s.Home) && s.Token == "" {
		remote.HTTP = datadir.Client(s.Home) // It sends the data folder's key.
	}
	return remote, err
}

// fleet reaches this machine's agents, and records what is done to them in its store.
func (c *connection) fleet() *control.Fleet {
	if c.backend != nil {
		return c.backend.fleet()
	}
	return control.New(c.settings.Home, func(ctx context.Context, actions []model.Action) error {
		b, err := openBackend(ctx, config.NewReloader(c.settings))
		if err != nil {
			return err
		}
		return errors.Join(b.collector.Record(ctx, actions), b.store.Close())
	})
}
