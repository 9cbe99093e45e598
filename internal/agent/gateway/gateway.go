package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
)

// A Gateway is where the command of one hmz run reports. It stands between that and any
// server, so it can outlast one, and relay to other collectors.
type Gateway struct {
	// Key lets in a process of the command's whose connection is not known to be the owner's.
	Key string

	receiver *Receiver
	client   relay.Client
	servers  []*http.Server
	opened   map[string]string // The URL of each route.
	serving  sync.WaitGroup

	mu       sync.Mutex
	warnings map[string]error
}

// NewGateway makes a gateway, which is to be closed before its receiver.
func NewGateway(r *Receiver) *Gateway {
	return &Gateway{Key: rand.Text(), receiver: r, opened: map[string]string{}, warnings: map[string]error{}}
}

// Open returns the URL at which requests are recorded, and passed on along a route that may
// be empty. Each route has a port of its own, since gRPC has no use for a path.
func (g *Gateway) Open(route relay.Route) (string, error) {
	name := fmt.Sprint(map[string]relay.Target(route))
	if known := g.opened[name]; known != "" {
		return known, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}

	fork := &relay.Fork{Record: g.receiver.Record, Route: route, Client: &g.client, Warn: g.warn}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/{signal}", fork)
	mux.Handle("POST /", fork.NewGRPC())
	server := &http.Server{
		Handler:           g.auth(mux),
		Protocols:         new(http.Protocols),
		ErrorLog:          log.New(io.Discard, "", 0),
		ReadHeaderTimeout: requestTimeout,
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	g.servers = append(g.servers, server)
	g.serving.Go(func() { _ = server.Serve(listener) }) // It ends with Close.
	g.opened[name] = "http://" + listener.Addr().String()
	return g.opened[name], nil
}

// auth admits the requests that have the gateway's key, or come from the owner's account.
func (g *Gateway) auth(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := cmp.Or(r.Header.Get(datadir.KeyHeader), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if subtle.ConstantTimeCompare([]byte(key), []byte(g.Key)) != 1 && !isFromOwner(r) {
			const message = "hmz run takes telemetry only from its own account, " +
				"or with the headers in OTEL_EXPORTER_OTLP_HEADERS"
			http.Error(w, message, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// isFromOwner reports whether a request is from a program of the owner's, and not from a page in their browser.
func isFromOwner(r *http.Request) bool {
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return err == nil && r.Header.Get("Origin") == "" && peer.Of(local, net.TCPAddrFromAddrPort(remote)) == peer.Own
}

// maxWarnings bounds the kinds of failure that are kept.
const maxWarnings = 4

// warn keeps a failure for the end, since the command has the terminal meanwhile.
func (g *Gateway) warn(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	kind, _, _ := strings.Cut(err.Error(), ": ")
	if len(g.warnings) < maxWarnings {
		g.warnings[kind] = err
	}
}

// Close finishes the requests under way, unless ctx ends first, and lists what went wrong.
func (g *Gateway) Close(ctx context.Context) (warnings []error) {
	for _, server := range g.servers {
		if err := server.Shutdown(ctx); err != nil {
			g.warn(errors.New("some telemetry was still being passed on when the command had ended"))
			_ = server.Close()
		}
	}
	g.serving.Wait()
	g.client.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, kind := range slices.Sorted(maps.Keys(g.warnings)) {
		warnings = append(warnings, g.warnings[kind])
	}
	return warnings
}
