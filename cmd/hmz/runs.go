package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

func runsCommand() *cobra.Command {
	cmd := selecting(&cobra.Command{
		Use:     "runs [WORKSPACE]",
		Short:   "List runs and stretches of work, the latest first",
		Example: "  hmz runs --limit 20",
		RunE:    printPage(askForRuns, text.Runs),
	})
	addPageFlags(cmd, "runs")
	return cmd
}

func askForRuns(
	service api.Service, ctx context.Context, selection api.Selection, page report.Page,
) (*report.Runs, error) {
	return service.Runs(ctx, api.RunsRequest{Selection: selection, Page: page})
}
