package main

import (
	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/terminal"
)

func init() { commands = append(commands, statusCommand) }

func statusCommand() *cobra.Command {
	cmd := selecting(&cobra.Command{
		Use:   "status [WORKSPACE]",
		Short: "Who is working, who handed to whom, and what it costs",
		RunE:  showing(app.Status, terminal.Status),
	})
	cmd.Flags().String("at", "", "the status as it was at `TIME`")
	cmd.Flags().String("window", "300s", "the `LENGTH` of time that rates are taken over")
	cmd.Flags().String("stale-after", "10m", "the `LENGTH` of silence after which an open turn is stale")
	asParameters(cmd, "at", "window")
	return cmd
}
