package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/ui/text"
	"github.com/hmz/hmz/internal/ui/tui"
)

func init() { commands = append(commands, statusCommand) }

func statusCommand() *cobra.Command {
	var watching bool
	cmd := selecting(&cobra.Command{
		Use:     "status [WORKSPACE]",
		Short:   "Who is working, who handed to whom, and what it costs",
		Example: "  hmz status --watch\n  hmz status --run nightly --at \"yesterday 03:00\"",
		RunE: func(cmd *cobra.Command, args []string) error {
			if !watching {
				return showing(app.Status, text.Status)(cmd, args)
			}
			asJSON, _ := cmd.Flags().GetBool("json")
			return withSelection(cmd, args, func(a *app.App, q url.Values) error {
				w := &tui.Watch{App: a, Query: q, Roster: roster}
				if asJSON {
					return w.Frames(cmd.Context(), os.Stderr, jsonFrame)
				}
				return watchText(cmd.Context(), w)
			})
		},
	})
	cmd.Flags().BoolVarP(&watching, "watch", "w", false, "keep it on show; piped or with --json, print it at each change")
	cmd.Flags().String("at", "", "the status as it was at `TIME`")
	cmd.Flags().String("window", "300s", "the `LENGTH` of time that rates are taken over")
	cmd.Flags().String("stale-after", "10m", "the `LENGTH` of silence after which an open turn is stale")
	asParameters(cmd, "at", "window")
	return cmd
}

func watchText(ctx context.Context, w *tui.Watch) (err error) {
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("TERM") != "dumb" {
		w.Fleet, err = fleetOf(w.App)
		if err != nil {
			return err
		}
		return w.UI(ctx)
	}
	var told report.About
	return w.Frames(ctx, os.Stderr, func(status *report.Status) error {
		if !slices.Equal(status.Notes, told.Notes) || !slices.Equal(status.Warnings, told.Warnings) {
			told = status.About
			remark(status)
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
