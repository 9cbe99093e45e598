package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
	"github.com/hmz/hmz/internal/ui/tui"
)

func statusCommand() *cobra.Command {
	var watching bool
	cmd := selecting(&cobra.Command{
		Use:     "status [WORKSPACE]",
		Short:   "Who is working or waiting, who handed to whom, and the cost",
		Example: "  hmz status --watch\n  hmz status --run nightly --at \"yesterday 03:00\"",
		RunE: func(cmd *cobra.Command, args []string) error {
			if !watching {
				return printReport(api.Service.Status, text.Status)(cmd, args)
			}
			return withSelection(cmd, args, func(c *connection, selection api.Selection) error {
				w := newWatch(c, selection)
				if wantsJSON(cmd) {
					return w.Frames(cmd.Context(), os.Stderr, jsonFrame)
				}
				return watchText(cmd.Context(), c, w)
			})
		},
	})
	cmd.Flags().BoolVarP(&watching, "watch", "w", false, "keep it on show; piped or with --json, print it at each change")
	cmd.Flags().String("at", "", "the status as it was at `TIME`")
	cmd.Flags().String("window", "300s", "the `LENGTH` of time that rates are taken over")
	cmd.Flags().String("stale-after", "10m", "the `LENGTH` of silence after which an open turn is stale")
	return cmd
}

// newWatch has a store's transcripts tailed, which is cheaper than importing them for every frame.
func newWatch(c *connection, selection api.Selection) *tui.Watch {
	w := &tui.Watch{Service: c.service, Selection: selection, Now: time.Now}
	if c.backend != nil && c.settings.ImportsTranscripts() {
		w.BeforeTail = c.service
		w.Service = c.backend.service()
		w.Tail = func(ctx context.Context, log *slog.Logger) {
			var watching sync.WaitGroup
			defer watching.Wait()
			watching.Go(func() { c.backend.service().WatchSessions(ctx, log) })
			c.backend.collector.Tail(ctx, log, func() {})
		}
	}
	return w
}

func watchText(ctx context.Context, c *connection, w *tui.Watch) error {
	if isAtTerminal() && text.CanRedraw(os.Stdout) {
		w.Fleet = c.fleet()
		return w.UI(ctx)
	}
	var printed report.About
	return w.Frames(ctx, os.Stderr, func(status *report.Status) error {
		if !slices.Equal(status.Notes, printed.Notes) || !slices.Equal(status.Warnings, printed.Warnings) {
			printed = status.About
			printRemarks(status)
		}
		s := text.ScreenOf(os.Stdout)
		return s.Print(os.Stdout, slices.Concat(text.Faint.Cells("--- "+s.Moment(s.Now)), s.Status(status)))
	})
}

func jsonFrame(status *report.Status) error {
	encoded, err := json.Marshal(status)
	if err == nil {
		_, err = fmt.Println(text.CleanJSON(string(encoded)))
	}
	return err
}
