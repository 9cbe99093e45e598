package collector_test

import (
	"slices"
	"testing"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/producer/claude"
	"github.com/hmz/hmz/collector/internal/producer/copilot"
	"github.com/hmz/hmz/collector/internal/producer/gemini"
	"github.com/hmz/hmz/collector/internal/producer/opencode"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

func TestEachProducerSaysWhichServerACallWentTo(t *testing.T) {
	logged := func(p producer.Producer, scope string, pairs ...string) []fact.Fact {
		e := producertest.Emitter{Dialect: p.Dialect, Scope: scope}
		e.Log(t, 1, 0, nil, append(pairs, "session.id=s")...)
		return e.Facts
	}
	for name, c := range map[string]struct {
		facts        []fact.Fact
		tool, server string
	}{
		"Claude Code's telemetry": {logged(claude.Producer, "com.anthropic.claude_code.events",
			"event.name=tool_result", "tool_use_id=c", "tool_name=mcp_tool",
			`tool_parameters={"mcp_server_name":"wiki","mcp_tool_name":"find"}`), "mcp__wiki__find", ""},
		"and without its details": {logged(claude.Producer, "com.anthropic.claude_code.events",
			"event.name=tool_result", "tool_use_id=c", "tool_name=mcp_tool"), "mcp_tool", ""},
		"Gemini CLI's telemetry": {logged(gemini.Producer, "gemini-cli",
			"event.name=gemini_cli.tool_call", "function_name=find", "mcp_server_name=my_wiki"), "find", "my_wiki"},
		"Copilot": {producertest.Read(t, copilot.Producer.Sources[0], "s/events.jsonl",
			`{"type":"session.start","id":"a","timestamp":"2026-12-01T12:00:00Z","data":{"sessionId":"s"}}`,
			`{"type":"tool.execution_start","id":"b","timestamp":"2026-12-01T12:00:01Z",`+
				`"data":{"toolCallId":"c","toolName":"my-wiki-find","mcpServerName":"my-wiki"}}`), "my-wiki-find", "my-wiki"},
		"opencode":         {opencodeCall(t, "wiki_find_page"), "wiki_find_page", "wiki"},
		"and its own tool": {opencodeCall(t, "apply_patch"), "apply_patch", ""},
	} {
		var got []string
		for turn := range producertest.Assemble(t, c.facts).Turns {
			for _, it := range turn.Items {
				if it.Kind == model.KindToolCall {
					got = append(got, it.Name, it.ToolCall.Server)
				}
			}
		}
		if !slices.Equal(got, []string{c.tool, c.server}) {
			t.Errorf("%s: got %q, want %q of %q", name, got, c.tool, c.server)
		}
	}
}

func opencodeCall(t *testing.T, tool string) []fact.Fact {
	e := producertest.Emitter{Dialect: opencode.Producer.Dialect, Scope: "opencode"}
	e.Span(t, "ai.toolCall", 1, 2, 1, 0, "ai.toolCall.name="+tool, "session.id=s")
	return e.Facts
}
