// Package codex reads Codex: its rollouts and its telemetry.
package codex

import (
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer/hooks"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

const cli = "codex"

// Producer is Codex. Of its telemetry hmz reads the log events, and the few spans that say more.
// Its metrics name no thread, and only repeat the events.
var Producer = producer.Producer{
	Name:    cli,
	Resume:  "codex resume ",
	Hooks:   hooks.Source(hooks.Dialect{Name: "Codex hooks", CLI: cli}),
	Sources: []*producer.Source{rollouts},
	Dialect: otlp.Dialect{Span: span, Log: event, Point: func(r *otlp.Record, _ emit.Writer) bool { return isOurs(r) }},
}

// rollouts are the logs of its threads.
var rollouts = &producer.Source{
	Name:    "Codex",
	Version: 5,
	Roots:   roots,
	Recognises: func(_ string, record rawjson.Value) bool {
		switch record.Get("type").Text() {
		case "session_meta", "turn_context", "event_msg", "response_item", "token_usage_record":
			return record.Get("payload").IsObject()
		}
		return false
	},
	NewParser: func(path string) producer.Parser {
		return &parser{Session: threadOf(path), account: emit.AccountOf(path, ".codex", "sessions", "archived_sessions")}
	},
}

func roots(home producer.Home) []producer.Root {
	folder := home.Or("CODEX_HOME", ".codex")
	return []producer.Root{
		{Folder: filepath.Join(folder, "sessions")},
		{Folder: filepath.Join(folder, "archived_sessions")},
	}
}

// threadOf is the id that ends a rollout's name, for a file that has lost its first line.
func threadOf(path string) string {
	const datedPrefix = len("rollout-2006-01-02T15-04-05-")
	name := producer.Stem(path)
	if strings.HasPrefix(name, "rollout-") && len(name) > datedPrefix {
		return name[datedPrefix:]
	}
	return name
}

// agentName is the last part of an agent's path, such as /root/scout.
func agentName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// readable leaves out what the API has encrypted and what telemetry withholds.
func readable(text string) string {
	if text == "[REDACTED]" || strings.HasPrefix(text, "gAAAAA") {
		return ""
	}
	return text
}
