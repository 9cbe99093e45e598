package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/control/presence"
)

func jumpCommand() *cobra.Command {
	cmd := selectingHere(&cobra.Command{
		Use:     "jump [WORKSPACE]",
		Short:   "Show the tmux pane that has waited longest for you",
		Example: "  hmz jump\n  tmux bind-key g run-shell 'hmz jump'",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withSelection(cmd, args, func(c *connection, selection api.Selection) error {
				isNamed := len(selection.Sessions) > 0
				selection.Active = selection.Active || !selection.NamesWork()
				status, err := c.service.Status(cmd.Context(), selection)
				if err != nil {
					return err
				}
				for _, agent := range status.Agents {
					session := agent.Sessions[0]
					pane, found := presence.PaneOfSession(c.settings.Home, session.ID, session.Launch)
					if found && (isNamed || agent.State == report.Waiting) {
						return jumpTo(pane)
					}
				}
				if isNamed {
					return errors.New("that session is not known to be in a tmux pane of this machine")
				}
				return errors.New("no session in a tmux pane is waiting for you")
			})
		},
	})
	_ = cmd.Flags().MarkHidden("json") // The flag exists.
	return cmd
}

func jumpTo(pane presence.Pane) error {
	tmux, takesTerminal := pane.Jump(os.Getenv)
	if !takesTerminal {
		return presence.Run(tmux)
	}
	tmux.Stdin = os.Stdin
	tmux.Stdout = os.Stdout
	tmux.Stderr = os.Stderr
	return tmux.Run()
}
