package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

func costCommand() *cobra.Command {
	var asCSV bool
	cmd := selecting(&cobra.Command{
		Use:   "cost [WORKSPACE]",
		Short: "Tokens and dollars, over all history unless you select",
		Example: "  hmz cost --by day,model --start \"7 days ago\"\n" +
			"  hmz cost --project shop --by pr\n  hmz cost --run nightly --requests",
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := flagReader{flags: cmd.Flags()}
			request := api.CostRequest{By: flags.list("by"), Requests: flags.isOn("requests")}
			request.Page = flags.page()
			if flags.err != nil {
				return flags.err
			}
			printText := text.Cost
			if asCSV {
				printText = text.CostCSV
			}
			return withSelection(cmd, args, func(c *connection, selection api.Selection) error {
				request.Selection = selection
				request.TicketPattern = c.settings.TicketPattern
				cost, err := c.service.Cost(cmd.Context(), request)
				if err != nil {
					return err
				}
				return show(cmd, cost, printText)
			})
		},
	})
	cmd.Flags().StringSlice("by", []string{"model"}, "divide by a `LIST` of: "+strings.Join(report.DimensionNames(), ", ")+", label.KEY")
	cmd.Flags().String("ticket-pattern", "", "the `REGEXP` that finds a ticket in a branch's name (default: such as PAY-102)")
	cmd.Flags().Bool("requests", false, "list each request, with the sources that saw it and its price")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	addPageFlags(cmd, "rows, and as many requests")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	completeBy := cobra.FixedCompletions(report.DimensionNames(), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("by", completeBy) // The flag exists.
	return cmd
}
