package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/config"
)

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "hook claude",
		Short:     "What Claude Code's hooks call, once hmz run or hmz setup has added them",
		Hidden:    true,
		ValidArgs: []string{"claude", "record"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			if args[0] == "record" {
				settings := config.NewReloader(s)
				return hook.Record(cmd.Context(), settings, storeOpener(settings), os.Stdin)
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			return hook.Serve(s, os.Stdin, os.Stdout, []string{self, "hook", "record"})
		},
	}
}
