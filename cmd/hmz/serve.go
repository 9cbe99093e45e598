package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/server"
)

func init() { commands = append(commands, serveCommand) }

// services are the routes and tasks that each feature adds to a server. Those
// that read the store do nothing on one that only ingests.
var services []func(s *server.Server, ingestOnly bool) error

func serveCommand() *cobra.Command {
	var ingestOnly bool
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Receive OTLP, tail transcripts, and serve the page, the API and /metrics",
		GroupID: groupRecord, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withStore(cmd, func(a *app.App) error { return serve(cmd.Context(), a, ingestOnly) })
		},
	}
	flags := cmd.Flags()
	flags.String("http", "127.0.0.1:4318", "`ADDRESS` for OTLP/HTTP, the API and the page")
	flags.String("grpc", "127.0.0.1:4317", "`ADDRESS` for OTLP/gRPC; empty for none")
	flags.String("tls-cert", "", "serve TLS with this certificate `FILE`")
	flags.String("tls-key", "", "the key `FILE` of the certificate")
	flags.String("stale-after", "10m", "the `LENGTH` of silence after which an open turn is stale")
	flags.Bool("transcripts", false, "tail this machine's transcripts into ClickHouse too")
	flags.BoolVar(&ingestOnly, "ingest-only", false, "only receive: no transcripts, API or page")
	cmd.MarkFlagsMutuallyExclusive("ingest-only", "transcripts")
	return cmd
}

func serve(ctx context.Context, a *app.App, ingestOnly bool) error {
	for _, equip := range equipment {
		equip(a)
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	s, err := server.Listen(a, log, a.Settings.HTTP, a.Settings.GRPC)
	if err != nil {
		return err
	}
	a.CatchUp = nil
	if a.TakesTranscripts() && !ingestOnly {
		s.Tail()
	}
	if !ingestOnly {
		s.OfferReadings()
	}
	for _, add := range services {
		if err := add(s, ingestOnly); err != nil {
			return err
		}
	}
	gateway.OfferRelays(s)
	if err := app.Announce(ctx, a.Settings.Home, s.URL); err != nil {
		log.Warn("cannot record this server's address", "error", err)
	}
	s.Go(func(ctx context.Context) error {
		app.KeepAnnounced(ctx, a.Settings.Home, s.URL)
		return nil
	})
	s.Go(func(ctx context.Context) error { return reportFaults(ctx, a, log) })
	log.Info("listening", "url", s.URL, "grpc", s.GRPCAddress(), "data", a.Settings.Home)
	if key, _ := s.Key(); key != "" && !ingestOnly { // Listen has warned of a secret that cannot be read.
		log.Info("this system cannot say whose a connection is, so open the page with", "link", s.Link(key))
	}
	return s.Run(ctx)
}

// reportFaults logs each fault of the settings' file once, until the context ends.
func reportFaults(ctx context.Context, a *app.App, log *slog.Logger) error {
	reported := ""
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		fault := a.Live.Fault()
		if fault != nil && fault.Error() != reported {
			log.Error("the settings are faulty, so the last good ones hold", "error", fault)
		}
		reported = fmt.Sprint(fault)
	}
}
