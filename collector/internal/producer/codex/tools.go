package codex

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A call is what a tool's result needs to know of its input.
type call struct {
	Key    string `json:"Key"` // Its ID in hmz.
	Name   string `json:"Name"`
	Title  string `json:"Title"`
	Target string `json:"Target,omitempty"` // An agent, or a process.
}

// scriptTool runs the scripts of code mode.
const scriptTool = "exec"

// isNested reports whether a script of code mode made a call, and not the model.
func isNested(id string) bool { return strings.HasPrefix(id, "exec-") }

func toolName(namespace, name string) string {
	if strings.HasPrefix(namespace, "mcp__") && !strings.HasPrefix(name, "mcp__") {
		return strings.TrimSuffix(namespace, "__") + "__" + name
	}
	return name
}

// writeCall states a call, and the plan or the question in it.
func writeCall(w emit.Writer, tool emit.ToolCall) call {
	input := rawjson.Parse(tool.Input)
	tool.ByScript = isNested(tool.ID)
	tool.Script = scriptTool
	if tool.Name == "apply_patch" {
		if _, rest, ok := strings.Cut(cmp.Or(input.Get("input").Text(), tool.Input), " File: "); ok {
			file, _, _ := strings.Cut(rest, "\n")
			tool.Title = &file
		}
	}
	c := call{Key: tool.ID, Name: tool.Name, Title: w.ToolCall(tool)}

	switch tool.Name {
	case "update_plan":
		if plan := input.Get("plan"); plan.IsList() {
			list := emit.ReadTodoList(plan.List(), "step")
			w.Untraced().Todos(emit.Todos{ID: emit.ID(tool.ID, "plan"), At: cmp.Or(tool.End, tool.Start), List: list})
		}
	case "request_user_input":
		question := input.Get("questions.0.question").Text()
		w.Untraced().Wait(emit.Wait{Cause: tool.ID, Start: tool.Start, End: tool.End, Tool: tool.Name, Question: question})
	case "write_stdin":
		c.Target = input.Get("session_id").String()
	}
	if sendsMessage(tool.Name) {
		c.Target = agentName(cmp.Or(input.Get("target").Text(), input.Get("id").Text()))
		c.Title = emit.Excerpt(readable(input.Get("message").Text()))
	}
	return c
}

func sendsMessage(tool string) bool {
	return tool == "send_message" || tool == "send_input" || tool == "followup_task"
}

// hasFailed reports whether a tool's output tells of a failure.
func hasFailed(tool, output string) bool {
	undelivered := sendsMessage(tool) && output != "" && output[0] != '{' // A delivery is answered with JSON or nothing.
	return undelivered || readStatus(output).failed
}

// writeEffects states what a call sent, began or ended. It returns the process that it left running, if any.
func writeEffects(w emit.Writer, c call, result emit.ToolResult) (process string) {
	w = w.Untraced()
	s := readStatus(result.Output)
	switch {
	case c.Name == "request_user_input":
		w.Wait(emit.Wait{Cause: result.Call, End: result.At})
	case sendsMessage(c.Name):
		message := emit.Message{Cause: result.Call, At: result.At, To: c.Target, Title: c.Title, Failed: result.Failed}
		if result.Failed {
			message.Reply = result.Output
		}
		w.Message(message)
	case c.Name == "write_stdin":
		if s.exited && c.Target != "" {
			endShell(w, c.Target, result)
		}
	case s.process != "":
		w.TaskChange(emit.TaskChange{
			ID:     emit.ID(result.Call, "shell"),
			At:     result.At,
			Task:   s.process,
			Status: model.StatusRunning,
			Type:   emit.TaskShell,
			Title:  c.Title,
		})
		return s.process
	}
	return ""
}

// endShell states that a result tells of the end of a process that was left running.
func endShell(w emit.Writer, process string, result emit.ToolResult) {
	status := model.StatusDone
	if result.Failed {
		status = model.StatusFailed
	}
	w.TaskChange(emit.TaskChange{ID: emit.ID(result.Call, "shell ended"), At: result.At, Task: process, Status: status})
}

// A status is what Codex writes above a tool's own output.
type status struct {
	failed, exited bool
	process        string
}

// refusals begin the output of a call that did not run to its end.
var refusals = []string{
	"aborted", "apply_patch verification failed", "Script failed", "failed to parse function arguments",
	"unsupported call", "unsupported custom tool call", "exec command rejected", "patch rejected",
	"exec_command failed", "write_stdin failed", "execution error", "failed in sandbox", "collab spawn failed",
	"approval policy is ",
}

func readStatus(output string) (s status) {
	if strings.HasPrefix(output, `{"output":`) { // As old versions report a command.
		return status{failed: rawjson.Parse(output).Get("metadata.exit_code").Int() != 0}
	}
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if code, ok := strings.CutPrefix(line, "Process exited with code "); ok {
			return status{failed: code != "0", exited: true}
		} else if code, ok := strings.CutPrefix(line, "Exit code: "); ok {
			return status{failed: code != "0"}
		} else if process, ok := strings.CutPrefix(line, "Process running with session ID "); ok {
			return status{process: process}
		}
		if producer.HasAnyPrefix(line, refusals...) {
			return status{failed: true}
		}
		// The command is repeated first, and may take many lines.
		preamble := strings.HasPrefix(output, "Command: ") || producer.HasAnyPrefix(line, "Chunk ID", "Wall time")
		if !preamble || line == "Output:" {
			break
		}
	}
	return s
}

func (l *line) call() {
	var kind, id, itemID, name, namespace, input, state string
	for key, value := range l.payload.Fields() {
		switch key {
		case "type":
			kind = value.Text()
		case "call_id":
			id = value.Text()
		case "id":
			itemID = value.Text()
		case "name":
			name = value.Text()
		case "namespace":
			namespace = value.Text()
		case "arguments", "input", "action", "revised_prompt":
			input = value.Text()
			if value.IsObject() {
				input = value.Raw()
			}
		case "status":
			state = value.Text()
		}
	}

	tool := emit.ToolCall{
		ID:     cmp.Or(id, itemID),
		Parent: l.Turn,
		Start:  l.at,
		Name:   cmp.Or(toolName(namespace, name), strings.TrimSuffix(kind, "_call")),
		Input:  input,
	}
	if tool.ID == "" {
		if l.Fork.Replaying {
			return
		}
		tool.ID = l.position()
	}

	w := l.out()
	if id != "" {
		tool.ID = l.callKey(id, input)
		w = w.Issued(tool.ID, id)
	}
	response := l.continueResponse()
	if len(response.Unplaced) < maxUnplaced {
		response.Unplaced = append(response.Unplaced, tool.ID)
	}
	if id == "" { // The API ran it, within the response.
		tool.End = l.at
		tool.Failed = state == "failed"
		writeCall(w, tool)
		return
	}

	l.Calls.Add(producer.AwaitedCall[call]{Issued: id, Key: tool.ID, Call: writeCall(w, tool)})
	response.Calls = true
	if name == scriptTool {
		l.Script = tool.ID
	}
}

func (l *line) result() {
	id := l.Get("call_id").Text()
	c, called := l.Calls.Take(l.Calls.Index(id))
	if !called {
		return
	}
	l.Asked = l.at

	output := l.Get("output")
	result := emit.ToolResult{Call: c.Key, At: l.at, Output: producer.Text(output)}
	if output.IsObject() {
		result.Output = cmp.Or(result.Output, output.Get("content").Text())
		result.Failed = output.Get("success").IsFalse()
	}
	result.Failed = result.Failed || hasFailed(c.Name, result.Output)

	if process := writeEffects(l.out().Issued(c.Key, id), c, result); process != "" {
		if l.Shells == nil {
			l.Shells = map[string]bool{}
		}
		l.Shells[process] = true
	}
	if c.Name == "spawn_agent" {
		l.spawned(rawjson.Parse(result.Output).Get("agent_id").Text(), c.Key)
	}
	l.out().ToolResult(result)
}

// commandEnded reads the event that ends a command, a patch or an MCP call.
func (l *line) commandEnded(event rawjson.Value, id, name string) {
	var process string
	var failed bool
	var input, output rawjson.Value
	for key, value := range event.Fields() {
		switch key {
		case "process_id":
			process = value.String()
		case "command", "changes", "arguments":
			input = value
		case "aggregated_output":
			output = value
		default:
			failed = failed || showsFailure(key, value)
		}
	}

	awaited := l.Calls.Index(id)
	switch {
	case isNested(id):
		l.out().Step(emit.Step{
			ID:     id,
			Parent: cmp.Or(l.Script, l.Turn),
			Start:  producer.Time(l.Get("started_at_ms")),
			End:    l.at,
			Name:   name,
			Title:  commandTitle(name, input),
			Input:  input.Raw(),
			Output: output.Text(),
			Failed: failed,
			Script: scriptTool,
		})
	case l.Shells[process]:
		delete(l.Shells, process)
		key := emit.UseID(id, process)
		endShell(l.out().Issued(key, id), process, emit.ToolResult{Call: key, At: l.at, Failed: failed})
	case awaited >= 0 && failed:
		l.out().ToolCall(emit.ToolCall{ID: l.Calls[awaited].Key, Parent: l.Turn, End: l.at, Failed: true})
	}
}

// showsFailure reports whether a field of the event that ends a command says that it failed.
func showsFailure(key string, value rawjson.Value) bool {
	switch key {
	case "exit_code":
		return value.Int() != 0
	case "status":
		return value.Is("failed") || value.Is("declined")
	case "success":
		return value.IsFalse()
	case "result":
		return value.Get("Err").Exists() || value.Get("Ok.isError").Bool() || value.Get("isError").Bool()
	}
	return false
}

// commandTitle is the first file of a patch, or the last of a shell's arguments.
func commandTitle(tool string, input rawjson.Value) (title string) {
	if tool == "apply_patch" {
		for file := range input.Members() {
			return file
		}
		return ""
	}
	for argument := range input.Items() {
		title = argument.Text()
	}
	return title
}
