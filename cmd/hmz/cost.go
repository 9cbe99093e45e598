package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/ui/text"
)

func init() { commands = append(commands, costCommand, runsCommand) }

func costCommand() *cobra.Command {
	var asCSV bool
	cmd := selecting(&cobra.Command{
		Use:     "cost [WORKSPACE]",
		Short:   "Tokens and dollars, over all history unless you select",
		Example: "  hmz cost --by day,model --start \"7 days ago\"\n  hmz cost --run nightly --requests",
		RunE: showing(app.Cost, func(w io.Writer, c *report.Cost) error {
			if asCSV {
				return text.CostCSV(w, c)
			}
			return text.Cost(w, c)
		}),
	})
	cmd.Flags().StringSlice("by", []string{"model"}, "divide by a `LIST` of: "+strings.Join(report.DimensionNames(), ", "))
	cmd.Flags().Bool("requests", false, "list each request, with the sources that saw it and its price")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	_ = cmd.RegisterFlagCompletionFunc("by", cobra.FixedCompletions(report.DimensionNames(), cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	asParameters(cmd, "by", "requests")
	return cmd
}

func runsCommand() *cobra.Command {
	return selecting(&cobra.Command{
		Use:   "runs [WORKSPACE]",
		Short: "List runs and stretches of work, the latest first",
		RunE:  showing(app.Runs, text.Runs),
	})
}
