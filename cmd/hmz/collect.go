package main

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/ui/text"
)

func init() { commands = append(commands, collectCommand) }

func collectCommand() *cobra.Command {
	var output string
	cmd := selecting(&cobra.Command{
		Use:   "collect [WORKSPACE]",
		Short: "Write a Perfetto trace: a process per agent, a track per session",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withSelection(cmd, args, func(a *app.App, q url.Values) error {
				if err := preferNewestRun(cmd.Context(), a, q); err != nil {
					return err
				}
				if output == "-" {
					collected, err := a.WriteTrace(cmd.Context(), q, os.Stdout)
					if err == nil {
						remark(collected)
					}
					return err
				}
				if output != "" {
					if err := os.MkdirAll(filepath.Dir(a.Settings.Path(output)), 0o750); err != nil {
						return err
					}
				}
				collected, err := a.Collect(cmd.Context(), q, output)
				if err != nil {
					return err
				}
				return show(cmd, collected, printCollected)
			})
		},
	})
	cmd.Flags().StringVarP(&output, "output", "o", "", "write or replace `FILE`: Chrome JSON if it ends in .json, else Perfetto; - is stdout")
	return cmd
}

func printCollected(w io.Writer, c *app.Collected) error {
	counts := format.Count(c.Sessions, "session") + ", " + format.Count(c.Slices, "slice")
	if c.Programs > 0 {
		counts += ", " + format.Count(c.Programs, "program")
	}
	_, err := fmt.Fprintf(w, "%s of %s: %s\n", text.Clean(c.File), text.Clean(c.Selection), counts)
	fmt.Fprintln(os.Stderr, "Open it at https://ui.perfetto.dev: drag the file onto the page. It stays in your browser.")
	return err
}
