package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/control/presence"
	"github.com/hmz/hmz/internal/server/mcp"
)

func mcpCommand() *cobra.Command {
	var allowControl bool
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Let agents see each other and past work, over MCP",
		Example: "  hmz setup --mcp   # registers it with your CLIs",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			c, err := connect(cmd.Context(), s)
			if err != nil {
				return err
			}
			server := mcp.Config{
				Service: c.service,
				Version: version(),
				Project: collector.ProjectOf(realPath(s.Here)),
				Caller: func() (session, cli string) {
					entry, _ := presence.Above(s.Home, os.Getppid())
					return entry.Session, entry.CLI
				},
			}
			if allowControl {
				server.Fleet = c.fleet()
			}
			return errors.Join(mcp.Serve(cmd.Context(), server), c.close())
		},
	}
	addHomeFlag(cmd)
	addTeamFlag(cmd)
	cmd.Flags().BoolVar(&allowControl, "allow-control", false, "also let it send other agents messages, and stop them")
	return cmd
}
