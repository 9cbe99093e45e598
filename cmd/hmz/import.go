package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/ingest"
	"github.com/hmz/hmz/internal/terminal"
)

func init() { commands = append(commands, importCommand) }

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "import [PATH...]",
		Short:   "Read the agents' homes, or files and folders of transcripts or OTLP",
		GroupID: groupRecord,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return withStore(cmd, func(a *app.App) error {
				report, err := a.Collector.Import(cmd.Context(), ingest.Request{Paths: paths})
				if err == nil {
					fmt.Println("Read", terminal.Count(len(report.Files), "file"))
				}
				return err
			})
		},
	}
}
