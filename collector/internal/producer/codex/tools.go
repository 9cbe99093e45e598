package codex

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A call is what a tool's result needs to know of its input.
type call struct {
	Name   string `json:"Name"`
	Title  string `json:"Title"`
	Target string `json:"Target,omitempty"` // An agent, or a process.
}

// isNested reports whether a script of code mode made a call, and not the model.
func isNested(id string) bool { return strings.HasPrefix(id, "exec-") }

func toolName(namespace, name string) string {
	if strings.HasPrefix(namespace, "mcp__") && !strings.HasPrefix(name, "mcp__") {
		return strings.TrimSuffix(namespace, "__") + "__" + name
	}
	return name
}

// beside starts a fact about something that a call brought about.
func beside(f *fact.Fact, kind fact.Kind, what string) fact.Fact {
	return fact.Fact{Kind: kind, Confidence: f.Confidence, Key: f.Key + " " + what, Session: f.Session, Labels: f.Labels, Start: cmp.Or(f.End, f.Start)}
}

// describe fills in a call from its input, and states the plan or question in it.
func describe(f *fact.Fact, name, input string, out *emit.Out) call {
	emit.Call(f, name, input)
	if isNested(f.Key) {
		f.Kind = fact.Step
	}
	c := call{Name: name, Title: f.Title}
	switch name {
	case "apply_patch":
		if _, rest, ok := strings.Cut(cmp.Or(gjson.Get(input, "input").Str, input), " File: "); ok {
			file, _, _ := strings.Cut(rest, "\n")
			f.Title = mask.Title(file)
		}
	case "update_plan":
		if plan := gjson.Get(input, "plan"); plan.IsArray() {
			list := beside(f, fact.Todos, "plan")
			emit.TodoList(&list, plan.Array(), "step")
			out.Add(&list)
		}
	case "request_user_input":
		wait := beside(f, fact.Wait, "wait")
		wait.Name = name
		wait.Title = mask.Title(gjson.Get(input, "questions.0.question").Str)
		wait.Start = f.Start
		out.Add(&wait)
	case "write_stdin":
		c.Target = gjson.Get(input, "session_id").String()
	case "send_message", "send_input", "followup_task":
		c.Target = agentName(cmp.Or(gjson.Get(input, "target").Str, gjson.Get(input, "id").Str))
		c.Title = mask.Title(readable(gjson.Get(input, "message").Str))
	}
	return c
}

// conclude fills in a call from its output, and states what it sent, began or
// ended. It returns the process that it left running, if any.
func conclude(f *fact.Fact, c call, output string, out *emit.Out) (process string) {
	s := readStatus(output)
	f.Content.Output = output
	f.Set(fact.Failed, s.failed)
	switch c.Name {
	case "request_user_input":
		wait := beside(f, fact.Wait, "wait")
		wait.End = f.End
		out.Add(&wait)
	case "send_message", "send_input", "followup_task":
		message := beside(f, fact.Message, "message")
		// A delivery is answered with JSON or with nothing.
		message.To = c.Target
		message.Title = c.Title
		if f.Is(fact.Failed) || output != "" && output[0] != '{' {
			f.Flags |= fact.Failed
			message.Flags = fact.Failed
			message.Detail = mask.Title(output)
		}
		out.Add(&message)
	case "write_stdin":
		if s.exited && c.Target != "" {
			endShell(f, c.Target, out)
		}
	default:
		process = s.process
		if process != "" {
			task := beside(f, fact.Task, "shell")
			task.Series = process
			task.Name = "shell"
			task.Title = c.Title
			task.Status = model.StatusRunning
			out.Add(&task)
		}
	}
	return process
}

func endShell(f *fact.Fact, process string, out *emit.Out) {
	task := beside(f, fact.Task, "shell ended")
	task.Series = process
	task.Status = model.StatusDone
	if f.Is(fact.Failed) {
		task.Status = model.StatusFailed
	}
	out.Add(&task)
}

// A status is what Codex writes above a tool's own output.
type status struct {
	failed, exited bool
	process        string
}

// refusals begin the output of a call that did not run to its end.
var refusals = []string{
	"aborted", "apply_patch verification failed", "Script failed", "failed to parse function arguments", "unsupported call",
	"unsupported custom tool call", "exec command rejected", "patch rejected", "exec_command failed", "write_stdin failed",
	"execution error", "failed in sandbox", "collab spawn failed", "approval policy is ",
}

func readStatus(output string) (s status) {
	if strings.HasPrefix(output, `{"output":`) { // As old versions report a command.
		return status{failed: gjson.Get(output, "metadata.exit_code").Int() != 0}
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
		for _, refusal := range refusals {
			if strings.HasPrefix(line, refusal) {
				return status{failed: true}
			}
		}
		// The command is repeated first, and may take many lines.
		preamble := strings.HasPrefix(output, "Command: ") || strings.HasPrefix(line, "Chunk ID") || strings.HasPrefix(line, "Wall time")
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
				input = string(value)
			}
		case "status":
			state = value.Text()
		}
	}
	f := l.fact(fact.Tool, cmp.Or(id, itemID))
	f.Start = l.at
	if f.Key == "" {
		f.Key = l.position()
		if l.Fork.Replaying {
			return
		}
	}
	c := describe(&f, cmp.Or(toolName(namespace, name), strings.TrimSuffix(kind, "_call")), input, l.out)
	if response := l.hear(); id == "" { // The API ran it, within the response.
		f.End = l.at
		f.Set(fact.Failed, state == "failed")
	} else {
		if l.Calls == nil {
			l.Calls = map[string]call{}
		}
		l.Calls[id] = c
		response.Calls = true
		if name == "exec" {
			l.Script = id
		}
	}
	l.out.Add(&f)
}

func (l *line) result() {
	id := l.Get("call_id").Str
	c, called := l.Calls[id]
	if !called {
		return
	}
	delete(l.Calls, id)
	f := l.fact(fact.Tool, id)
	f.ParentKey = ""
	f.End = l.at
	l.Asked = l.at
	output := field(l.payload, "output")
	text := emit.RawText(output)
	if output.IsObject() {
		text = cmp.Or(text, output.Get("content").Str)
		f.Set(fact.Failed, output.Get("success").Raw == "false")
	}
	if process := conclude(&f, c, text, l.out); process != "" {
		if l.Shells == nil {
			l.Shells = map[string]bool{}
		}
		l.Shells[process] = true
	}
	if c.Name == "spawn_agent" {
		l.spawned(gjson.Get(text, "agent_id").Str, id)
	}
	l.out.Add(&f)
}

// ran reads the event that ends a command, a patch or an MCP call.
func (l *line) ran(event rawjson.Value, id, name string) {
	f := l.fact(fact.Tool, id)
	var process string
	var input, output rawjson.Value
	for key, value := range event.Fields() {
		switch key {
		case "process_id":
			process = value.Parse().String()
		case "exit_code":
			f.Set(fact.Failed, value.Parse().Int() != 0)
		case "status":
			f.Set(fact.Failed, value.Text() == "failed" || value.Text() == "declined")
		case "success":
			f.Set(fact.Failed, string(value) == "false")
		case "result":
			f.Set(fact.Failed, value.Get("Err").Exists() || value.Get("Ok.isError").Bool() || value.Get("isError").Bool())
		case "command", "changes", "arguments":
			input = value
		case "aggregated_output":
			output = value
		}
	}
	_, awaited := l.Calls[id]
	f.End = l.at
	switch {
	case isNested(id):
		f.Kind = fact.Step
		f.Name = name
		f.ParentKey = cmp.Or(l.Script, l.Turn)
		f.Start = transcript.Time(l.Get("started_at_ms"))
		f.Title = mask.Title(input.Get("@reverse.0").Str)
		if name == "apply_patch" {
			f.Title = mask.Title(input.Get("@keys.0").Str)
		}
		f.Content.Input = string(input)
		f.Content.Output = output.Text()
		l.out.Add(&f)
	case l.Shells[process]:
		delete(l.Shells, process)
		endShell(&f, process, l.out)
	case awaited && f.Is(fact.Failed):
		l.out.Add(&f)
	}
}
