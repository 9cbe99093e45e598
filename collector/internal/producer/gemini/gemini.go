// Package gemini reads Gemini CLI: its chat files and its telemetry.
package gemini

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer/hooks"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

const cli = "gemini"

// Producer is Gemini CLI. Of its telemetry hmz reads the log events: its spans and metrics
// repeat them, with less.
var Producer = producer.Producer{
	Name:    cli,
	Hooks:   hooks.Source(hooks.Dialect{Name: "Gemini CLI hooks", CLI: "gemini"}),
	Resume:  "gemini --resume ",
	Sources: []*producer.Source{chats},
	Dialect: otlp.Dialect{Span: isOurs, Log: event, Point: isOurs},
}

// chats are the logs of sessions and subagents.
var chats = &producer.Source{
	Name:    "Gemini CLI",
	Version: 4,
	Roots:   roots,
	Recognises: func(_ string, record rawjson.Value) bool {
		if record.Get("type").Is("gemini") {
			return record.Get("id").Exists()
		}
		isOldDocument := record.Get("messages").IsList() && record.Get("startTime").Exists()
		return record.Get("sessionId").Exists() && (record.Get("projectHash").Exists() || isOldDocument)
	},
	NewParser: func(path string) producer.Parser { return &parser{path: path} },
}

// roots are the usual folder, and the one that it uses within the macOS sandbox.
func roots(home producer.Home) []producer.Root {
	base := home.Or("GEMINI_CLI_HOME")
	return []producer.Root{
		{Folder: filepath.Join(base, ".gemini", "tmp"), Wants: wants},
		{Folder: filepath.Join(base, ".cache", ".gemini", "tmp"), Wants: wants},
	}
}

func wants(path string, isFolder bool) bool {
	_, within, _ := strings.Cut(path, "/")
	return isFolder && (within == "" || within == "chats") || strings.HasPrefix(within, "chats/")
}

// counts are usage as Gemini reports it: thoughts are outside its output, and tools' prompts outside its input.
type counts struct{ input, cached, tool, output, thoughts int64 }

func (c counts) usage() emit.Usage {
	return emit.InclusiveUsage(model.Tokens{
		Input:     c.input + c.tool,
		CacheRead: c.cached,
		Output:    c.output + c.thoughts,
		Reasoning: c.thoughts,
	})
}

// taskOf is the ID of a subagent's one turn.
func taskOf(agent string) string { return emit.ID(agent, "task") }

// writeCall states a call, the todo list in it and the subagent that it started, if one is
// given. It returns the call's title.
func writeCall(w emit.Writer, call emit.ToolCall, agent string) string {
	title := w.ToolCall(call)
	input := rawjson.Parse(call.Input)
	if call.Name == "write_todos" && call.End != 0 && !call.Failed {
		list := emit.ReadTodoList(input.Get("todos").List(), "description")
		w.Untraced().Todos(emit.Todos{Cause: call.ID, At: call.End, List: list})
	}
	if agent != "" {
		name := cmp.Or(input.Get("agent_name").Text(), call.Name)
		w.Session(emit.Session{ID: agent, Parent: w.SessionID(), Call: call.ID, Type: name})
	}
	return title
}

// addParts adds the parts of a response. They are the chunks of a stream, so neighbours of one kind are one block.
func addParts(response *emit.Response, parts []rawjson.Value) {
	var block strings.Builder
	isThought := func(i int) bool { return parts[i].Get("thought").Bool() }
	for i, part := range parts {
		block.WriteString(producer.Text(part))
		isCall := part.Get("functionCall").Exists()
		if i+1 < len(parts) && isThought(i+1) == isThought(i) && !isCall {
			continue
		}
		if isThought(i) {
			response.AddReasoning(block.String())
		} else {
			response.AddText(block.String())
		}
		block.Reset()
	}
}
