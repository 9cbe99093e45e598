package opencode

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// migratedID is what a call of version 1 has in common with its copy in version 2. The provider's
// id alone would not do, since some number their calls anew in each response.
func migratedID(message, providers string, start model.Time) string {
	return emit.ID(message, providers, emit.TimeID(start))
}

// writeCall states a call, and its todo list, or the subagent or background command that it started.
// Version 2 has renamed bash to shell, and task to subagent.
func writeCall(w emit.Writer, call emit.ToolCall, details rawjson.Value) {
	isCommand := call.Name == "bash" || call.Name == "shell"
	if isCommand && details.Get("exit").Int() != 0 {
		call.Failed = true
	}
	call.Server = serverOf(call.Name)
	title := w.ToolCall(call)
	goesOn := details.Get("status").Is("running")

	switch input := rawjson.Parse(call.Input); call.Name {
	case "todowrite":
		if call.End != 0 && !call.Failed {
			list := emit.ReadTodoList(input.Get("todos").List(), "content")
			w.Untraced().Todos(emit.Todos{Cause: call.ID, At: call.End, List: list})
		}
	case "shell":
		if shell := details.Get("shellID").Text(); shell != "" && goesOn {
			w.TaskChange(emit.TaskChange{
				At: call.Start, Task: shell, Status: model.StatusRunning, Type: emit.TaskShell, Title: title,
			})
		}
	case "task", "subagent":
		child := cmp.Or(details.Get("sessionId").Text(), details.Get("sessionID").Text())
		wakes := input.Get("task_id").Is(child) || input.Get("sessionID").Is(child)
		if child != "" && !wakes {
			w.Session(emit.Session{
				ID:         child,
				Parent:     w.SessionID(),
				Call:       call.ID,
				Type:       cmp.Or(input.Get("subagent_type").Text(), input.Get("agent").Text()),
				Title:      title,
				Background: details.Get("background").Bool() || goesOn && !call.Failed,
			})
		}
	}
}

// writeWait states the wait of a call that asks the user something.
func writeWait(w emit.Writer, call *emit.ToolCall) {
	if call.Name == "question" || call.Name == "plan_exit" {
		question := rawjson.Parse(call.Input).Get("questions.0.question").Text()
		w.Wait(emit.Wait{Cause: call.ID, Start: call.Start, End: call.End, Tool: call.Name, Question: question})
	}
}

// serverOf reads the name of an MCP server's tool, which is SERVER_TOOL. Few of opencode's own have an underscore.
func serverOf(tool string) string {
	server, name, _ := strings.Cut(tool, "_")
	if name == "" || tool == "apply_patch" || server == "plan" || strings.Contains(tool, "_mcp_resource") {
		return ""
	}
	return server
}
