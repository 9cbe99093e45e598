package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/team"
	"github.com/hmz/hmz/internal/ui/text"
)

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import [PATH...]",
		Short: "Read the agents' homes, or files of transcripts or OTLP",
		Long: `Read the agents' homes, or the given files and folders, into the store.

A file is recognised by its content: a transcript of any agent that hmz knows, or
OTLP as protobuf, JSON or JSON lines, plain or compressed with gzip or zstd. Only
what is new since the last import is read, and nothing counts twice. With a team's
server, it then sends that what hmz sync would.

It exits with 1 if a file cannot be read, or if one that you name is not recognised.`,
		Example: "  hmz import\n  hmz import traces.jsonl ~/backup/.claude/projects",
		RunE: func(cmd *cobra.Command, paths []string) error {
			return withBackend(cmd, func(b *backend) error {
				report, err := b.collector.Import(cmd.Context(), collector.ImportRequest{Paths: paths})
				if err != nil {
					return err
				}
				fmt.Fprint(cmd.OutOrStdout(), text.ImportReport(report))
				if len(team.Destinations(b.settings.Current())) == 0 {
					return report.Err()
				}
				results, err := b.sender().Flush(cmd.Context())
				printSent(cmd.OutOrStdout(), results)
				return errors.Join(report.Err(), err)
			})
		},
	}
}
