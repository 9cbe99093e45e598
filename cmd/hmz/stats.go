package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

func statsCommand() *cobra.Command {
	var details bool
	cmd := selecting(&cobra.Command{
		Use:     "stats [WORKSPACE]",
		Short:   "How side requests, such as titles, ended, and their cost",
		Example: "  hmz stats --details",
		RunE: printReport(api.Service.Stats, func(w io.Writer, s *report.Stats) error {
			if s.Total == 0 {
				printNote("no side requests are recorded for " + s.Selection)
			}
			return text.Stats(w, s, text.Grain(details))
		}),
	})
	cmd.Flags().BoolVar(&details, "details", false, "also list the finer outcomes of each purpose")
	return cmd
}
