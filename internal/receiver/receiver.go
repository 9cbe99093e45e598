// Package receiver finds, or starts, the server that this machine's agents report to.
package receiver

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/server"
)

// A Receiver takes OTLP and hooks at a URL, until it is closed.
type Receiver struct {
	URL   string
	Close func() error
}

// Named is the URL of the server that the settings name, or empty.
func Named(s *config.Settings) (string, error) {
	if s.Server == "" {
		return "", nil
	}
	remote, err := app.NewRemote(s.Server, s.Token)
	if err != nil {
		return "", err
	}
	return strings.TrimRight(remote.URL.String(), "/"), nil
}

// Find gives the server that the settings name, else the one that runs on their
// data folder, else one within this process. ctx bounds only the search.
func Find(ctx context.Context, s *config.Settings) (*Receiver, error) {
	url, err := Named(s)
	if err != nil {
		return nil, err
	}
	if url == "" {
		url = app.Running(ctx, s)
	}
	if url != "" {
		return &Receiver{url, func() error { return nil }}, nil
	}
	plain := *s
	plain.TLSCert, plain.TLSKey = "", ""
	a, err := app.Open(ctx, &plain)
	if err != nil {
		return nil, err
	}
	r, err := Start(a, func(*server.Server) {})
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return &Receiver{r.URL, func() error { return errors.Join(r.Close(), a.Close()) }}, nil
}

// Start serves an App on a free port of the loopback, with the routes that equip adds.
func Start(a *app.App, equip func(*server.Server)) (*Receiver, error) {
	s, err := server.Listen(a, slog.New(slog.DiscardHandler), "127.0.0.1:0", "")
	if err != nil {
		return nil, err
	}
	equip(s)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- s.Run(ctx) }()
	return &Receiver{s.URL, func() error { stop(); return <-ended }}, nil
}
