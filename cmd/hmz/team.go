package main

import (
	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/ui/text"
)

func teamCommand() *cobra.Command {
	cmd := selecting(&cobra.Command{
		Use:     "team",
		Short:   "People and laptops, with today's cost and budgets",
		Example: "  hmz team\n  hmz cost --team --by user,project --since 30d",
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			if s.Team != "" && !s.NamesServer() && !cmd.Flags().Changed("team") {
				_ = cmd.Flags().Set("team", "true") // The flag exists.
			}
			return printReport(api.Service.Team, text.Team)(cmd, args)
		},
	})
	cmd.Args = cobra.NoArgs
	return cmd
}
