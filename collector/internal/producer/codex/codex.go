// Package codex reads Codex: its rollouts and its telemetry.
package codex

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/transcript"
)

const cli = "codex"

// Formats are the files that it writes.
var Formats = []*transcript.Format{{
	Name: "Codex", Version: 1, Roots: roots,
	Recognises: func(_ string, record gjson.Result) bool {
		switch record.Get("type").Str {
		case "session_meta", "turn_context", "event_msg", "response_item", "token_usage_record":
			return record.Get("payload").IsObject()
		}
		return false
	},
	NewReader: func(path string) transcript.Reader { return &reader{Session: threadOf(path)} },
}}

func roots(home transcript.Home) []transcript.Root {
	folder := home.Or("CODEX_HOME", ".codex")
	return []transcript.Root{{Folder: filepath.Join(folder, "sessions")}, {Folder: filepath.Join(folder, "archived_sessions")}}
}

// threadOf is the id that ends a rollout's name, for a file that has lost its head.
func threadOf(path string) string {
	const stamp = len("rollout-2006-01-02T15-04-05-")
	name := transcript.Stem(path)
	if strings.HasPrefix(name, "rollout-") && len(name) > stamp {
		return name[stamp:]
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
