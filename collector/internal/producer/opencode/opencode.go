// Package opencode reads opencode: its database and its telemetry.
package opencode

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
)

const cli = "opencode"

// Formats are the files that it writes.
var Formats = []*transcript.Format{{Name: "opencode", Version: 1, Roots: roots, ReadDatabase: readDatabase}}

func roots(home transcript.Home) []transcript.Root {
	return []transcript.Root{{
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

// describe fills in a call, and states its todo list or the subagent that it started.
func describe(f *fact.Fact, name, input string, details gjson.Result, out *emit.Out) {
	emit.Call(f, name, input)
	switch name {
	case "bash":
		f.Set(fact.Failed, details.Get("exit").Int() != 0)
	case "todowrite":
		if f.End != 0 && !f.Is(fact.Failed) {
			list := fact.Fact{Confidence: f.Confidence, Key: f.Key + " todos", Session: f.Session, Labels: f.Labels, Start: f.End}
			emit.TodoList(&list, gjson.Get(input, "todos").Array(), "content")
			out.Add(&list)
		}
	case "task":
		// A call that names a task only wakes a subagent that there is already.
		if child := details.Get("sessionId").Str; child != "" && gjson.Get(input, "task_id").Str != child {
			s := fact.Fact{
				Kind: fact.Session, Confidence: fact.Stated, Session: child, ParentSession: f.Session, ParentKey: f.Key,
				Name: gjson.Get(input, "subagent_type").Str, Title: f.Title,
			}
			s.Set(fact.Background, details.Get("background").Bool())
			out.Add(&s)
		}
	}
}
