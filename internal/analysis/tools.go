package analysis

import "strings"

// ServerOf is the MCP server that a tool's name shows it to be from, or empty. Agents spell
// such a name mcp__SERVER__TOOL, SERVER__TOOL, mcp_SERVER_TOOL or SERVER-mcp-server-TOOL.
func ServerOf(tool string) string {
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
