// Package server listens for OTLP, and answers the API.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
)

// drainTime is how long the requests under way have to finish at the end.
const drainTime = 10 * time.Second

// A Server is bound to its ports. Add routes and tasks, then Run it.
type Server struct {
	App *app.App
	Log *slog.Logger
	// Mux has OTLP and the health routes. All its routes are behind the guard.
	Mux *http.ServeMux
	// URL reaches the server from this machine.
	URL string
	// Account says whose a connection is.
	Account func(local, remote net.Addr) peer.Account

	http, grpc net.Listener
	tls        *tls.Config
	guard      *auth
	tasks      []func(context.Context) error
	catchingUp atomic.Bool
	stopping   chan struct{}
}

// Listen binds the addresses. With an empty one for gRPC there is only HTTP.
func Listen(a *app.App, log *slog.Logger, httpAddress, grpcAddress string) (*Server, error) {
	s := &Server{App: a, Log: log, Mux: http.NewServeMux(), Account: peer.Of, stopping: make(chan struct{})}
	scheme := "http"
	if a.Settings.TLSCert+a.Settings.TLSKey != "" {
		pair, err := tls.LoadX509KeyPair(a.Settings.TLSCert, a.Settings.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("TLS needs a certificate (--tls-cert) and its key (--tls-key): %w", err)
		}
		scheme = "https"
		s.tls = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	var err error
	s.http, err = bind(httpAddress, "http", a.Settings.Token)
	if err != nil {
		return nil, err
	}
	if grpcAddress != "" {
		s.grpc, err = bind(grpcAddress, "grpc", a.Settings.Token)
		if err != nil {
			return nil, errors.Join(err, s.http.Close())
		}
	}
	bound := *s.http.Addr().(*net.TCPAddr)
	s.guard = &auth{token: a.Settings.Token, folder: a.Settings.Home, loopback: bound.IP.IsLoopback()}
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	s.URL = scheme + "://" + bound.String()
	a.Collector.RegisterHTTP(s.Mux)
	a.Collector.RegisterHooks(s.Mux)
	s.Mux.HandleFunc("GET /healthz", s.alive)
	s.Mux.HandleFunc("GET /readyz", s.ready)
	if _, err := datadir.Secret(a.Settings.Home); err != nil {
		log.Warn("without the data folder's secret, the other commands do not find this server", "error", err)
	}
	return s, nil
}

func bind(address, flag, token string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s takes a host and a port, such as 127.0.0.1:4318: %w", flag, err)
	}
	if !resolved.IP.IsLoopback() && token == "" {
		return nil, fmt.Errorf("listening on %s would let other machines read prompts and source code: set HMZ_TOKEN, or use 127.0.0.1", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use, perhaps by another hmz or collector: stop that, or choose another port with --%s", address, flag)
	} else if err != nil {
		return nil, err
	}
	return listener, nil
}

// GRPCAddress is where OTLP/gRPC is received, or empty.
func (s *Server) GRPCAddress() string {
	if s.grpc == nil {
		return ""
	}
	return s.grpc.Addr().String()
}

// Go adds a task that runs while the server does. An error from it ends the server.
func (s *Server) Go(task func(context.Context) error) { s.tasks = append(s.tasks, task) }

// Tail has the server follow the agents' transcripts. It is ready once it has caught up.
func (s *Server) Tail() {
	s.catchingUp.Store(true)
	s.Go(func(ctx context.Context) error {
		s.App.Collector.Tail(ctx, s.Log, func() { s.catchingUp.Store(false) })
		return nil
	})
}

// CatchingUp reports whether the transcripts of the time before it started are still being read.
func (s *Server) CatchingUp() bool { return s.catchingUp.Load() }

// Stopping is closed when the server begins to drain. Handlers that would go on
// for ever must end then.
func (s *Server) Stopping() <-chan struct{} { return s.stopping }

// Key is what the owner's browser and agents must send, or empty if their connections
// are enough or there is a token.
func (s *Server) Key() (string, error) {
	if s.guard.token != "" || peer.CanTell() {
		return "", nil
	}
	return datadir.Key(s.guard.folder)
}

// Link opens the page for the holder of a key.
func (s *Server) Link(key string) string {
	if key == "" {
		return s.URL
	}
	return s.URL + signInPath + "?key=" + key
}

// alive also proves, to a client that asks, that this is its data folder's server.
func (s *Server) alive(w http.ResponseWriter, r *http.Request) {
	if challenge := r.Header.Get(datadir.ChallengeHeader); challenge != "" {
		if secret, err := datadir.Secret(s.guard.folder); err == nil {
			w.Header().Set(datadir.ProofHeader, datadir.Proof(secret, challenge, s.http.Addr().(*net.TCPAddr).Port))
		}
	}
	_, _ = fmt.Fprintln(w, "ok")
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	switch {
	case s.catchingUp.Load():
		http.Error(w, "catching up on transcripts", http.StatusServiceUnavailable)
	case s.App.Store.Ping(ctx) != nil:
		http.Error(w, "the store does not answer, or cannot be written", http.StatusServiceUnavailable)
	default:
		_, _ = fmt.Fprintln(w, "ready")
	}
}

// Run serves until the context ends, and then finishes the requests under way.
func (s *Server) Run(ctx context.Context) error {
	s.guard.account = s.Account
	web := &http.Server{
		ConnContext: s.guard.connContext,
		Handler:     s.guard.wrap(s.Mux), TLSConfig: s.tls, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	options := []grpc.ServerOption{grpc.InTapHandle(s.guard.tap)}
	if s.tls != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(s.tls)))
	}
	rpc := s.App.Collector.NewGRPC(options...)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if s.tls != nil {
			err = web.ServeTLS(s.http, "", "")
		} else {
			err = web.Serve(s.http)
		}
		return except(http.ErrServerClosed, err)
	})
	if s.grpc != nil {
		group.Go(func() error { return except(grpc.ErrServerStopped, rpc.Serve(s.grpc)) })
	}
	for _, task := range s.tasks {
		group.Go(func() error { return except(context.Canceled, task(ctx)) })
	}
	<-ctx.Done()
	close(s.stopping)
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	context.AfterFunc(drain, rpc.Stop)
	group.Go(func() error { rpc.GracefulStop(); return nil })
	if web.Shutdown(drain) != nil {
		s.Log.Warn("cut off the requests that had not finished; none of them was acknowledged")
		_ = web.Close()
	}
	return group.Wait()
}

func except(expected, err error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
