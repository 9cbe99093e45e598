package gateway

import (
	"context"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
)

// Local is the URL of this data folder's server: the one that runs, else the one that hmz serve would start.
func Local(ctx context.Context, s *config.Settings) (address string, running bool, err error) {
	address = datadir.Running(ctx, s.Home)
	if address != "" {
		return address, true, nil
	}
	host, port, err := net.SplitHostPort(s.HTTP)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	scheme := "http://"
	if s.TLSCert != "" {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(host, port), false, err
}

// IsHmz returns a test of whether a URL is hmz's: the team's server, or this data folder's.
// Other collectors use the same ports, so one that is taken while no hmz serve runs is not.
func IsHmz(ctx context.Context, s *config.Settings) func(address string) bool {
	running := sync.OnceValue(func() string { return datadir.Running(ctx, s.Home) })
	return func(address string) bool {
		target, err := url.Parse(address)
		if err != nil {
			return false
		}
		if s.Server != "" && strings.HasPrefix(address+"/", s.ServerURL()+"/") {
			return true
		}
		isOwn := func(own string) bool { return isSamePort(target, own) }
		if running() != "" {
			return slices.ContainsFunc([]string{running(), s.GRPC}, isOwn)
		}
		return slices.ContainsFunc([]string{s.HTTP, s.GRPC}, isOwn) && !IsTaken(ctx, address)
	}
}

// isSamePort reports whether a URL is that of a server's address, by whichever name for the loopback.
func isSamePort(target *url.URL, own string) bool {
	_, rest, hasScheme := strings.Cut(own, "://")
	if hasScheme {
		own = rest
	}
	host, port, err := net.SplitHostPort(own)
	return err == nil && target.Port() == port && (peer.IsLoopback(target.Hostname()) || target.Hostname() == host)
}

// IsTaken reports whether anything listens at one of hmz serve's addresses.
func IsTaken(ctx context.Context, address string) bool {
	target, err := url.Parse(address)
	if err != nil {
		return false
	}
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", target.Host)
	if err != nil {
		return false
	}
	_ = conn.Close() // Nothing was sent.
	return true
}
