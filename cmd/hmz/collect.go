package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/ui/text"
)

const (
	tracesFolder   = "traces" // In the data folder.
	traceExtension = ".pftrace"
)

func collectCommand() *cobra.Command {
	var output string
	cmd := selecting(&cobra.Command{
		Use:     "collect [WORKSPACE]",
		Short:   "Write a Perfetto trace: a process per agent, a track per session",
		Example: "  hmz collect\n  hmz collect --run nightly -o nightly.json",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withSelection(cmd, args, func(c *connection, selection api.Selection) error {
				return collect(cmd, c, selection, output)
			})
		},
	})
	cmd.Flags().StringVarP(&output, "output", "o", "", "write or replace `FILE`: Chrome JSON if it ends in .json, else Perfetto; - is stdout")
	return cmd
}

func collect(cmd *cobra.Command, c *connection, selection api.Selection, output string) error {
	ctx := cmd.Context()
	var err error
	selection.Runs, err = preferNewestRuns(ctx, c.service, selection.Runs)
	if err != nil {
		return err
	}

	if output == "-" {
		summary, err := c.service.Trace(ctx, api.TraceRequest{Selection: selection}, func(string) io.Writer { return os.Stdout })
		if err == nil {
			printRemarks(summary)
		}
		return err
	}

	if output != "" {
		if err := os.MkdirAll(filepath.Dir(c.settings.Path(output)), 0o750); err != nil {
			return err
		}
	}
	summary, err := saveTrace(ctx, c.service, selection, c.settings, output, filepath.Join(c.settings.Home, tracesFolder))
	if err != nil {
		return err
	}
	return show(cmd, summary, printTraceSummary)
}

// saveTrace writes a trace to a file, whole or not at all. With no file given, it takes a new name in the working
// folder. If that is in a git checkout, where the trace could be committed with its prompts, it uses another folder.
func saveTrace(
	ctx context.Context, service api.Service, selection api.Selection, s *config.Settings, file, otherFolder string,
) (*api.TraceSummary, error) {
	request := api.TraceRequest{Selection: selection}
	if strings.EqualFold(filepath.Ext(file), ".json") {
		request.Format = api.ChromeJSON
	}
	folder := s.Here
	if file != "" {
		folder = filepath.Dir(s.Path(file))
	} else if isInCheckout(realPath(folder)) {
		folder = otherFolder
		if err := makeIgnoredFolder(folder); err != nil {
			return nil, err
		}
	}

	draft, err := atomicfile.Draft(folder)
	if err != nil {
		return nil, err
	}
	defer draft.Discard()
	summary, err := service.Trace(ctx, request, func(string) io.Writer { return draft })
	if err != nil {
		return nil, err
	}

	if file != "" {
		summary.File = file
		return summary, draft.Replace(s.Path(file))
	}
	summary.File, err = draft.Add(api.TraceName(summary.Selection), traceExtension)
	if folder != s.Here {
		summary.File = filepath.Join(folder, summary.File)
	}
	return summary, err
}

func isInCheckout(folder string) bool {
	if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
		return true
	}
	return filepath.Dir(folder) != folder && isInCheckout(filepath.Dir(folder))
}

// makeIgnoredFolder makes one that git passes over, since a home folder may be a checkout too.
func makeIgnoredFolder(folder string) error {
	return cmp.Or(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o600))
}

func printTraceSummary(w io.Writer, c *api.TraceSummary) error {
	counts := format.Count(c.Sessions, "session") + ", " + format.Count(c.Slices, "slice")
	if c.Programs > 0 {
		counts += ", " + format.Count(c.Programs, "program")
	}
	_, err := fmt.Fprintf(w, "%s of %s: %s\n", text.Clean(c.File), text.Clean(c.Selection), counts)
	fmt.Fprintln(os.Stderr, "Open it at https://ui.perfetto.dev: drag the file onto the page. It stays in your browser.")
	return err
}
