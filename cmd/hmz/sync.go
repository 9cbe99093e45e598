package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/team"
)

func syncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "sync",
		Short:   "Send the team's server what it lacks, now",
		Example: "  hmz sync",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withEmbeddedStore(cmd, func(b *backend) error {
				if len(team.Destinations(b.settings.Current())) == 0 {
					return errNoTeam
				}
				if _, err := b.collector.Import(cmd.Context(), collector.ImportRequest{}); err != nil {
					return err
				}
				for _, file := range b.collector.Unreadable() {
					printWarning(file.Unreadable())
				}
				results, err := b.sender().Flush(cmd.Context())
				if wantsJSON(cmd) {
					return errors.Join(writeJSON(os.Stdout, map[string]any{"servers": append([]*team.Result{}, results...)}), err)
				}
				printSent(cmd.OutOrStdout(), results)
				return err
			})
		},
	}
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

var errNoTeam = errors.New("this machine has no team: hmz login URL --projects PATTERN")

// withEmbeddedStore is withBackend for what only that store can do.
func withEmbeddedStore(cmd *cobra.Command, do func(*backend) error) error {
	return withBackend(cmd, func(b *backend) error {
		if b.settings.Current().Store != "" {
			return errors.New("only the embedded store is sent to a team's server, and the setting store names another")
		}
		return do(b)
	})
}

func printSent(w io.Writer, results []*team.Result) {
	for _, r := range results {
		if r.Sessions > 0 {
			_, _ = fmt.Fprintf(w, "Sent %s (%s) to %s.\n", format.Count(r.Sessions, "session"), humanize.Bytes(uint64(r.Bytes)), r.Server)
		} else if r.Bytes > 0 && r.Left.Sessions == 0 {
			_, _ = fmt.Fprintf(w, "%s is up to date.\n", r.Server)
		}
		if r.Left.Mixed > 0 {
			printWarning(r.Left.MixedNote())
		}
		if r.Damaged > 0 {
			printWarning(format.Count(r.Damaged, "damaged block") + " could not be sent whole: hmz doctor")
		}
	}
}

// flushTimeout bounds what sending adds to the end of a command.
const flushTimeout = 2 * time.Minute

// sendMeanwhile keeps a team's server up to date until flush is called, which reads the transcripts and sends the rest.
func sendMeanwhile(ctx context.Context, settings *config.Reloader, warn func(error)) (flush func()) {
	s := settings.Current()
	if len(team.Destinations(s)) == 0 {
		return func() {}
	}
	ctx = context.WithoutCancel(ctx) // A job that is cancelled has spent all the same.
	b, err := openBackend(ctx, settings)
	if err != nil {
		return func() { warn(fmt.Errorf("could not send to the team's server: %w", err)) }
	}
	sender := b.sender()
	sender.Stays = sender.Stays && s.Team != ""

	meanwhile, stop := context.WithCancel(ctx)
	var sending sync.WaitGroup
	sending.Go(func() { sender.Keep(meanwhile, slog.New(slog.DiscardHandler)) })
	return func() {
		stop()
		sending.Wait()
		ctx, cancel := context.WithTimeout(ctx, flushTimeout)
		defer cancel()
		_, importErr := b.collector.Import(ctx, collector.ImportRequest{})
		_, err := sender.Flush(ctx)
		if err := errors.Join(importErr, err, b.store.Close()); err != nil {
			warn(err)
		}
	}
}
