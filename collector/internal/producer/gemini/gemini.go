// Package gemini reads Gemini CLI: its chat files and its telemetry.
package gemini

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

const cli = "gemini"

// Formats are the files that it writes.
var Formats = []*transcript.Format{{
	Name: "Gemini CLI", Version: 1, Roots: roots,
	Recognises: func(_ string, record gjson.Result) bool {
		if record.Get("type").Str == "gemini" {
			return record.Get("id").Exists()
		}
		return record.Get("sessionId").Exists() && (record.Get("projectHash").Exists() || record.Get("messages").IsArray() && record.Get("startTime").Exists())
	},
	NewReader: func(path string) transcript.Reader { return &reader{path: path} },
}}

func roots(home transcript.Home) []transcript.Root {
	return []transcript.Root{{
		Folder: filepath.Join(home.Or("GEMINI_CLI_HOME"), ".gemini", "tmp"),
		Wants: func(path string, isFolder bool) bool {
			_, within, _ := strings.Cut(path, "/")
			return isFolder && (within == "" || within == "chats") || strings.HasPrefix(within, "chats/")
		},
	}}
}

// use records usage. Thoughts are outside its output, and tools' prompts outside its input.
func use(f *fact.Fact, input, cached, tool, output, thoughts int64) {
	f.SetInclusiveUsage(model.Tokens{Input: input + tool, CacheRead: cached, Output: output + thoughts, Reasoning: thoughts})
}

// taskOf is the key of a subagent's one turn.
func taskOf(agent string) string { return agent + " task" }

// describe fills in a call, and states the todo list in it.
func describe(f *fact.Fact, name, input string, out *emit.Out) {
	emit.Call(f, name, input)
	if name != "write_todos" || f.End == 0 || f.Is(fact.Failed) {
		return
	}
	list := fact.Fact{Confidence: f.Confidence, Key: f.Key + " todos", Session: f.Session, Labels: f.Labels, Start: f.End}
	emit.TodoList(&list, gjson.Get(input, "todos").Array(), "description")
	out.Add(&list)
}

// launched states that a call started a subagent.
func launched(call *fact.Fact, agent string, out *emit.Out) {
	if agent != "" {
		name := cmp.Or(gjson.Get(call.Content.Input, "agent_name").Str, call.Name)
		out.Add(&fact.Fact{Kind: fact.Session, Confidence: fact.Stated, Session: agent, ParentSession: call.Session, ParentKey: call.Key, Name: name})
	}
}
