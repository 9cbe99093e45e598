package main

import (
	"context"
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
			return withConnection(cmd, func(c *connection) error { return serveMCP(cmd.Context(), c, allowControl) })
		},
	}
	addHomeFlag(cmd)
	addTeamFlag(cmd)
	cmd.Flags().BoolVar(&allowControl, "allow-control", false, "also let it send other agents messages, and stop them")
	return cmd
}

func serveMCP(ctx context.Context, c *connection, allowControl bool) error {
	server := mcp.Config{
		Service: c.service,
		Version: version(),
		Project: collector.ProjectOf(realPath(c.settings.Here)),
		Caller: func() (session, cli string) {
			entry, _ := presence.Above(c.settings.Home, os.Getppid())
			return entry.Session, entry.CLI
		},
	}
	if allowControl {
		server.Fleet = c.fleet()
	}
	return mcp.Serve(ctx, server)
}
