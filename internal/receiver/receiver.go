// Package receiver finds, or starts, the server that this machine's agents report to.
package receiver

import (
	"context"
	"errors"
	"log/slog"
	"net"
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

// Named is the URL of the server that the settings name.
func Named(s *config.Settings) (string, error) {
	remote, err := app.NewRemote(s.Server, s.Token)
	if err != nil {
		return "", err
	}
	return strings.TrimRight(remote.URL.String(), "/"), nil
}

// Find gives the server that the settings name, else the one that runs on their
// data folder, else one within this process. ctx bounds only the search.
func Find(ctx context.Context, s *config.Settings) (*Receiver, error) {
	url, err := known(ctx, s)
	if err != nil {
		return nil, err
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
	r, err := Start(a, func(*server.Server) error { return nil })
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return &Receiver{r.URL, func() error { return errors.Join(r.Close(), a.Close()) }}, nil
}

// Start serves an App on a free port of the loopback, with the routes that equip adds.
func Start(a *app.App, equip func(*server.Server) error) (*Receiver, error) {
	s, err := server.Listen(a, slog.New(slog.DiscardHandler), "127.0.0.1:0", "")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	if err := equip(s); err != nil {
		stop()
		return nil, errors.Join(err, s.Run(ctx)) // Which frees the port.
	}
	ended := make(chan error, 1)
	go func() { ended <- s.Run(ctx) }()
	return &Receiver{s.URL, func() error { stop(); return <-ended }}, nil
}

// Lasting is the URL to write into an agent's settings: that of the server that the
// settings name, else of the one that runs, else of the one that hmz serve would start.
func Lasting(ctx context.Context, s *config.Settings) (url string, notYet bool, err error) {
	if url, err = known(ctx, s); url != "" || err != nil {
		return url, false, err
	}
	host, port, err := net.SplitHostPort(s.HTTP)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if url = "http://"; s.TLSCert != "" {
		url = "https://"
	}
	return url + net.JoinHostPort(host, port), true, err
}

func known(ctx context.Context, s *config.Settings) (string, error) {
	if s.Server != "" {
		return Named(s)
	}
	return app.Running(ctx, s), nil
}
