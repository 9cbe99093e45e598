package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/ui/text"
)

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import [PATH...]",
		Short: "Read the agents' homes, or files and folders of transcripts or OTLP",
		Long: `Read the agents' homes, or the given files and folders, into the store.

A file is recognised by its content: a transcript of any agent that hmz knows, or
OTLP as protobuf, JSON or JSON lines, plain or compressed with gzip or zstd. Only
what is new since the last import is read, and nothing counts twice.

It exits with 1 if a file cannot be read, or if one that you name is not recognised.`,
		Example: "  hmz import\n  hmz import traces.jsonl ~/backup/.claude/projects",
		GroupID: groupRecord,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return withBackend(cmd, func(b *backend) error {
				request := collector.ImportRequest{Paths: paths}
				erase := func() {}
				if term.IsTerminal(int(os.Stderr.Fd())) {
					request.Progress, erase = text.ProgressMeter(os.Stderr, time.Now)
				}
				report, err := b.collector.Import(cmd.Context(), request)
				erase()
				if err != nil {
					return err
				}
				fmt.Fprint(cmd.OutOrStdout(), text.ImportReport(report))
				return report.Err()
			})
		},
	}
}
