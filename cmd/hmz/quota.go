package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

func quotaCommand() *cobra.Command {
	ask := func(service api.Service, ctx context.Context, selection api.Selection) (*report.Quotas, error) {
		return service.Quota(ctx, api.QuotaRequest{Selection: selection})
	}
	cmd := selectingHere(&cobra.Command{
		Use:     "quota [WORKSPACE]",
		Short:   "How much of each plan's limits is used, and by whom",
		Example: "  hmz quota\n  hmz quota --project shop",
		RunE:    printReport(ask, text.Quotas),
	})
	cmd.Flags().String("at", "", "the limits as they were at `TIME`")
	return cmd
}
