// Package opencode reads opencode: its database and its telemetry.
package opencode

import (
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

const cli = "opencode"

// Producer is opencode. Of its telemetry hmz reads the model and tool spans, and the logs of its
// loop. It sends hundreds of other spans for each of those.
var Producer = producer.Producer{
	Name:    cli,
	Sources: []*producer.Source{{Name: "opencode", Version: 2, Roots: roots, ReadDatabase: readDatabase}},
	Dialect: otlp.Dialect{Span: span, Log: event},
}

func roots(home producer.Home) []producer.Root {
	return []producer.Root{{
		Folder: filepath.Join(home.Or("XDG_DATA_HOME", ".local", "share"), "opencode"),
		Wants: func(path string, isFolder bool) bool { // Each release channel has a database.
			return !isFolder && strings.HasPrefix(path, "opencode") && strings.HasSuffix(path, ".db")
		},
	}}
}

// isFinal reports whether the reason that a response stopped ends its turn.
func isFinal(finish string) bool {
	return finish != "" && finish != "tool-calls" && finish != "unknown"
}

// writeCall states a call, and its todo list or the subagent that it started.
func writeCall(w emit.Writer, call emit.ToolCall, details rawjson.Value) {
	if call.Name == "bash" && details.Get("exit").Int() != 0 {
		call.Failed = true
	}
	title := w.ToolCall(call)

	switch input := rawjson.Parse(call.Input); call.Name {
	case "todowrite":
		if call.End != 0 && !call.Failed {
			list := emit.ReadTodoList(input.Get("todos").List(), "content")
			w.Untraced().Todos(emit.Todos{Cause: call.ID, At: call.End, List: list})
		}
	case "task":
		// A call that names a task only wakes a subagent that there is already.
		if child := details.Get("sessionId").Text(); child != "" && !input.Get("task_id").Is(child) {
			w.Session(emit.Session{
				ID:         child,
				Parent:     w.SessionID(),
				Call:       call.ID,
				Type:       input.Get("subagent_type").Text(),
				Title:      title,
				Background: details.Get("background").Bool(),
			})
		}
	}
}
