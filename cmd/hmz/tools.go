package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

func toolsCommand() *cobra.Command {
	cmd := selecting(&cobra.Command{
		Use:   "tools [WORKSPACE]",
		Short: "Calls, failures, time and carried cost of each tool",
		Long: "Tools covers all history unless you select less. The carried cost is an estimate of what\n" +
			"a tool's results cost in the requests that came after them, until a compaction.",
		Example: "  hmz tools\n  hmz tools . --since 7d",
		RunE:    printPage(askForTools, text.Tools),
	})
	addPageFlags(cmd, "tools")
	return cmd
}

func askForTools(
	service api.Service, ctx context.Context, selection api.Selection, page report.Page,
) (*report.Tools, error) {
	return service.Tools(ctx, api.ToolsRequest{Selection: selection, Page: page})
}
