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
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
	"github.com/hmz/hmz/internal/roster"
)

// drainTimeout is how long the requests under way have to finish at the end.
const drainTimeout = 10 * time.Second

// Config is what a Server is made of.
type Config struct {
	// Settings give the addresses, the token, TLS and the data folder. With no address for gRPC there is only HTTP.
	Settings  *config.Settings
	Collector *collector.Collector
	Ping      func(context.Context) error // Fails unless the store can be written.
	People    roster.Roster
	Log       *slog.Logger
}

// A Server is bound to its ports. Add routes and tasks, then Run it.
type Server struct {
	// Mux has OTLP and the health routes. Every route of it is subject to auth.
	Mux *Mux
	// URL reaches the server from this machine.
	URL string
	// Account says whose a connection is.
	Account func(local, remote net.Addr) peer.Account

	collector  *collector.Collector
	ping       func(context.Context) error
	log        *slog.Logger
	http, grpc net.Listener
	tls        *tls.Config
	auth       *auth
	tasks      []func(context.Context)
	catchingUp atomic.Bool
	requests   atomic.Int64
	stopping   chan struct{}
}

// Listen binds the addresses.
func Listen(ctx context.Context, c Config) (*Server, error) {
	settings := c.Settings
	s := &Server{
		Mux:       &Mux{ServeMux: http.NewServeMux()},
		auth:      &auth{token: settings.Token, folder: settings.Home, people: c.People},
		Account:   peer.Of,
		collector: c.Collector,
		ping:      c.Ping,
		log:       c.Log,
		stopping:  make(chan struct{}),
	}

	scheme := "http"
	if settings.TLSCert != "" || settings.TLSKey != "" {
		pair, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("TLS needs a certificate (--tls-cert) and its key (--tls-key): %w", err)
		}
		scheme = "https"
		s.tls = &tls.Config{Certificates: []tls.Certificate{pair}}
	}

	var err error
	hasTokens := settings.Token != "" || s.auth.hasPeople(ctx)
	s.http, err = bind(settings.HTTP, "http", hasTokens)
	if err != nil {
		return nil, err
	}
	if settings.GRPC != "" {
		s.grpc, err = bind(settings.GRPC, "grpc", hasTokens)
		if err != nil {
			return nil, errors.Join(err, s.http.Close())
		}
	}

	bound := *s.http.Addr().(*net.TCPAddr)
	s.auth.loopback = bound.IP.IsLoopback()
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	s.URL = scheme + "://" + bound.String()

	c.Collector.RegisterHTTP(s.Mux.ServeMux)
	c.Collector.RegisterHooks(s.Mux.ServeMux)
	c.Collector.RegisterLogs(s.Mux.ServeMux, settings.LaptopInterval.Duration)
	s.Mux.HandleFunc("GET /healthz", s.alive)
	s.Mux.HandleFunc("GET /readyz", s.ready)
	if _, err := datadir.Secret(settings.Home); err != nil {
		s.log.Warn("without the data folder's secret, the other commands do not find this server", "error", err)
	}
	return s, nil
}

// ErrInUse means that another program listens at an address.
var ErrInUse = errors.New("already in use")

func bind(address, flag string, hasTokens bool) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s takes a host and a port, such as 127.0.0.1:4318: %w", flag, err)
	}
	if !resolved.IP.IsLoopback() && !hasTokens {
		return nil, fmt.Errorf("listening on %s would let other machines read prompts and source code: "+
			"set HMZ_TOKEN, make a token with hmz token create, or use 127.0.0.1", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is %w, perhaps by another hmz or collector: stop that, or choose another port with --%s", address, ErrInUse, flag)
	}
	if err != nil {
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

// Go adds a task that runs while the server does. It must return once its context ends.
func (s *Server) Go(task func(context.Context)) { s.tasks = append(s.tasks, task) }

// Tail has the server follow the agents' transcripts. It is ready once it has caught up.
func (s *Server) Tail() {
	s.catchingUp.Store(true)
	s.Go(func(ctx context.Context) {
		s.collector.Tail(ctx, s.log, func() { s.catchingUp.Store(false) })
	})
}

// Requests counts those that it has taken over HTTP, but for the checks of its health.
func (s *Server) Requests() int64 { return s.requests.Load() }

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	if !isHealth(r.URL.Path) {
		s.requests.Add(1)
	}
	s.Mux.ServeHTTP(w, r)
}

// CatchingUp reports whether the transcripts of the time before it started are still being read.
func (s *Server) CatchingUp() bool { return s.catchingUp.Load() }

// Stopping is closed when the server begins to drain. Handlers that would go on
// for ever must end then.
func (s *Server) Stopping() <-chan struct{} { return s.stopping }

// Key is what the owner's browser and agents must send, or empty if their connections
// are enough or there is a token.
func (s *Server) Key() (string, error) {
	if s.auth.token != "" || peer.CanTell() {
		return "", nil
	}
	return datadir.Key(s.auth.folder)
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
		if secret, err := datadir.Secret(s.auth.folder); err == nil {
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
	case s.ping(ctx) != nil:
		http.Error(w, "the store does not answer, or cannot be written", http.StatusServiceUnavailable)
	default:
		_, _ = fmt.Fprintln(w, "ready")
	}
}

// Run serves until the context ends, and then finishes the requests under way.
func (s *Server) Run(ctx context.Context) error {
	s.auth.account = s.Account
	web := &http.Server{
		ConnContext:       s.auth.connContext,
		Handler:           s.auth.wrap(http.HandlerFunc(s.route)),
		TLSConfig:         s.tls,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	options := []grpc.ServerOption{grpc.InTapHandle(s.auth.tap)}
	if s.tls != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(s.tls)))
	}
	rpc := s.collector.NewGRPC(s.auth.admitCall, options...)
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
		group.Go(func() error {
			task(ctx)
			return nil
		})
	}
	<-ctx.Done()
	close(s.stopping)
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	context.AfterFunc(drain, rpc.Stop)
	group.Go(func() error {
		rpc.GracefulStop()
		return nil
	})
	if err := web.Shutdown(drain); err != nil {
		s.log.Warn("cut off the requests that had not finished; none of them was acknowledged")
		_ = web.Close()
	}
	return group.Wait()
}

// Start runs the server until stop is called, which waits for it to end.
func (s *Server) Start() (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- s.Run(ctx) }()
	return sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
}

// except returns an error unless it is the expected one.
func except(expected, err error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
