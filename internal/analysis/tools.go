package analysis

import (
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// ServerOf is the MCP server that a call went to, or empty.
func ServerOf(call *model.Item) string { return serverIn(call.Name) }

// serverIn reads a name such as mcp__SERVER__TOOL, SERVER__TOOL, mcp_SERVER_TOOL or NAME-mcp-server-TOOL.
func serverIn(tool string) string {
	rest, isMarked := strings.CutPrefix(tool, "mcp__")
	server, name, _ := strings.Cut(rest, "__")
	if !isMarked && name == "" {
		rest, isMarked = strings.CutPrefix(tool, "mcp_")
		server, name, _ = strings.Cut(rest, "_")
		if !isMarked {
			server, name, _ = strings.Cut(tool, mcpServerSuffix+"-")
			server += mcpServerSuffix
		}
	}
	if name == "" {
		return ""
	}
	return server
}

const mcpServerSuffix = "-mcp-server"

// minToolFailures is how often a tool must fail to make a finding.
const minToolFailures = 4

// MostlyFails reports whether a tool's ended calls make a finding.
func MostlyFails(calls, failures int) bool { return failures >= minToolFailures && 2*failures > calls }
