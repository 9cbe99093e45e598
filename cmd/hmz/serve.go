package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/hmz/hmz/internal/agent/autostart"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/exporter/metrics"
	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/alert"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/server/web"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/maintenance"
	"github.com/hmz/hmz/query"
)

type serveOptions struct {
	ingestOnly, auto bool
	maxIdle          time.Duration
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Receive OTLP, tail transcripts, serve the page and /metrics",
		Example: "  hmz serve\n  hmz serve --http :4318 --tls-cert cert.pem --tls-key key.pem",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withBackend(cmd, func(b *backend) error { return serve(cmd.Context(), b, o) })
		},
	}
	flags := cmd.Flags()
	flags.String("http", "127.0.0.1:4318", "`ADDRESS` for OTLP/HTTP, the API and the page")
	flags.String("grpc", "127.0.0.1:4317", "`ADDRESS` for OTLP/gRPC; empty for none")
	flags.String("tls-cert", "", "serve TLS with this certificate `FILE`")
	flags.String("tls-key", "", "the key `FILE` of the certificate")
	flags.String("stale-after", "10m", "the `LENGTH` of silence after which an open turn is stale")
	flags.Bool("transcripts", false, "tail this machine's transcripts into ClickHouse too")
	flags.BoolVar(&o.auto, autostart.Flag, false, "end when idle, and give way to any other server, as one that a session starts does")
	flags.DurationVar(&o.maxIdle, "idle", time.Hour, "with --auto, the `LENGTH` of idleness that ends it; 0 for none")
	flags.BoolVar(&o.ingestOnly, "ingest-only", false, "only receive: no transcripts, API or page")
	cmd.MarkFlagsMutuallyExclusive("ingest-only", "transcripts")
	return cmd
}

func serve(ctx context.Context, b *backend, o serveOptions) error {
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	settings := b.settings.Current()
	ctx, end := context.WithCancel(ctx)
	defer end()
	s, lease, err := takePorts(ctx, b, log, o)
	if lease != nil {
		defer lease.Release()
	}
	if err != nil {
		return err
	}
	if lease != nil {
		s.Go(func(ctx context.Context) {
			log.Info("ending", "because", lease.Hold(ctx, idleClock(ctx, s, b), o.maxIdle))
			end()
		})
	}

	if o.ingestOnly {
		s.Mux.Handle("GET /metrics", metrics.New(metrics.Config{Store: b.store, Collector: b.collector, Log: log}))
	} else {
		addReaders(s, b, log)
		if settings.ImportsTranscripts() {
			s.Tail()
		}
	}
	gateway.RegisterRelays(s, b.settings, log)
	s.RegisterWithdrawal(b.service().Withdraw)
	if settings.Store == "" {
		s.Go(func(ctx context.Context) { b.sender().Keep(ctx, log) })
	}
	s.Go(func(ctx context.Context) { maintain(ctx, b, log) })
	s.Go(func(ctx context.Context) { logSettingsFaults(ctx, b.settings, log) })
	if err := s.Announce(ctx); err != nil {
		log.Warn("cannot record this server's address", "error", err)
	}

	log.Info("listening", "url", s.URL, "grpc", s.GRPCAddress(), "data", settings.Home)
	key, _ := s.Key() // Listen has warned of a secret that cannot be read.
	if key != "" && !o.ingestOnly && !o.auto {
		log.Info("this system cannot say whose a connection is, so open the page with", "link", s.Link(key))
	}
	return s.Run(ctx)
}

// listen makes a server that only receives.
func listen(ctx context.Context, b *backend, log *slog.Logger) (*server.Server, error) {
	return server.Listen(ctx, server.Config{
		Settings: b.settings.Current(), Collector: b.collector, Ping: b.store.Ping, People: b.people(), Log: log,
	})
}

// addReaders gives a server all that reads the store: the API, the page, /metrics, control and alerts.
func addReaders(s *server.Server, b *backend, log *slog.Logger) {
	settings := b.settings.Current()
	service := b.tailingService()
	background := b.service()
	fleet := b.fleet()

	s.Go(func(ctx context.Context) { keepIndexed(ctx, b.reader, log) })
	s.Go(func(ctx context.Context) { keepPricesFresh(ctx, b.settings, log) })
	s.Go(func(ctx context.Context) { background.WatchSessions(ctx, log) })
	s.RegisterAPI(service)
	web.Register(s, service)

	s.RegisterControl(service, fleet)
	if _, err := datadir.Secret(settings.Home); err != nil {
		log.Warn("the page cannot send or stop", "error", err)
	} else {
		log.Info("to send or stop from the page, give it the secret in", "file", datadir.SecretFile(settings.Home))
	}

	exporter := metrics.New(metrics.Config{
		Store:      b.store,
		Collector:  b.collector,
		Log:        log,
		Reader:     b.reader,
		StaleAfter: settings.StaleAfter.Duration,
		Alerts:     background.Alerts,
		CatchingUp: s.CatchingUp,
		Team:       background,
		TeamLabels: func() []string { return b.settings.Current().MetricsLabels },
	})
	s.Mux.Handle("GET /metrics", exporter)
	s.Go(exporter.Run)

	monitor := &alert.Monitor{Service: background, Settings: b.settings, Log: log}
	s.Go(monitor.Notify)
	s.Go(monitor.ShowOnDesktop)
	s.Go(func(ctx context.Context) { monitor.Enforce(ctx, fleet, "") })
}

// indexInterval is how far the rows fall behind while nobody asks for anything.
const indexInterval = time.Minute

// keepIndexed brings the rows up to date now and then, until the context ends.
func keepIndexed(ctx context.Context, reader *query.Reader, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(indexInterval):
		}
		if _, err := reader.Index(ctx); err != nil && ctx.Err() == nil {
			log.Warn("cannot index the store", "error", err)
		}
	}
}

// maintain compacts the store and applies the retention, until the context ends.
func maintain(ctx context.Context, b *backend, log *slog.Logger) {
	job := maintenance.Job{
		Compact: b.store.Compact,
		Prune: func(ctx context.Context, pruning storage.Pruning) (storage.Pruned, error) {
			return b.prune(ctx, pruning, func(warning string) { log.Warn(warning) })
		},
		Due: func(now time.Time) []storage.Pruning { return retentionOf(b.settings.Current()).Prunings(now) },
	}
	maintenance.Run(ctx, job, log)
}

// logSettingsFaults logs each fault of the settings' file once, until the context ends.
func logSettingsFaults(ctx context.Context, settings *config.Reloader, log *slog.Logger) {
	logged := ""
	tick := time.Tick(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		fault := settings.Fault()
		if fault != nil && fault.Error() != logged {
			log.Error("the settings are faulty, so the last good ones hold", "error", fault)
		}
		logged = fmt.Sprint(fault)
	}
}
