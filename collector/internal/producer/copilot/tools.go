package copilot

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/lazy"
)

// A call is a tool call that has been asked for, and has not ended.
type call struct {
	ID         string `json:"id"` // The model's, which may recur.
	Key        string `json:"key"`
	Name       string `json:"name"`
	Title      string `json:"title"`
	Started    bool   `json:"started"`
	Background bool   `json:"background"`
}

// find returns the earliest call with an ID that has or has not started, or nil.
func (a *agent) find(id string, started bool) *call {
	i := slices.IndexFunc(a.Calls, func(c call) bool { return c.ID == id && c.Started == started })
	if i < 0 {
		return nil
	}
	return &a.Calls[i]
}

// asksPerson reports whether a tool does nothing but wait for an answer.
func asksPerson(tool string) bool { return tool == "ask_user" || tool == "exit_plan_mode" }

func (a *agent) startCall(e *event) {
	id := e.data.Get("toolCallId").Text()
	if a.find(id, false) == nil {
		a.Calls = append(a.Calls, call{ID: id, Key: e.key})
	}
	arguments := e.data.Get("arguments")
	input := arguments.String()

	c := a.find(id, false)
	c.Started = true
	c.Name = e.data.Get("toolName").Text()
	c.Title = emit.CallTitle(input)
	c.Background = arguments.Get("mode").Is("background")

	server := e.data.Get("mcpServerName").Text()
	e.w.TimedToolCall(emit.ToolCall{ID: c.Key, Parent: a.Turn, Start: e.at, Name: c.Name, Server: server, Input: input})
	if asksPerson(c.Name) {
		question := cmp.Or(arguments.Get("question").Text(), arguments.Get("message").Text(), c.Title)
		e.w.Wait(emit.Wait{Cause: c.Key, Parent: a.Turn, Start: e.at, Tool: c.Name, Question: question})
	}
}

// failedCommand matches the end of a shell's output. Early versions have no other sign of an exit code.
var failedCommand = lazy.Regexp(`with exit code -?[1-9]\d*>\s*$`)

func showsFailure(tool, output string) bool {
	const lastLine = 64
	return (tool == "bash" || tool == "powershell") && failedCommand().MatchString(output[max(len(output)-lastLine, 0):])
}

func (a *agent) endCall(e *event) {
	c := a.find(e.data.Get("toolCallId").Text(), true)
	if c == nil {
		return
	}
	output := cmp.Or(e.data.Get("result.content").Text(), e.data.Get("error.message").Text())
	failed := e.data.Get("success").IsFalse() || e.data.Get("shellExecution.exitCode").Int() != 0
	failed = failed || showsFailure(c.Name, output)

	key := c.Key
	e.w.ToolResult(emit.ToolResult{Call: key, At: e.at, Output: output, Failed: failed})
	if asksPerson(c.Name) {
		e.w.Wait(emit.Wait{Cause: key, End: e.at})
	}
	a.Calls = slices.DeleteFunc(a.Calls, func(other call) bool { return other.Key == key })
}

func permissionID(e *event) string { return emit.ID("permission", e.data.Get("requestId").Text()) }

func (a *agent) askPermission(e *event) {
	if e.data.Get("resolvedByHook").Bool() {
		return
	}
	request := e.data.Get("permissionRequest")
	wait := emit.Wait{
		ID:       permissionID(e),
		Parent:   a.Turn,
		Start:    e.at,
		Tool:     request.Get("kind").Text(),
		Question: request.Get("intention").Text(),
	}
	if c := a.find(request.Get("toolCallId").Text(), true); c != nil {
		wait.Tool = c.Name
		wait.Question = cmp.Or(c.Title, wait.Question)
	}
	e.w.Wait(wait)
}
