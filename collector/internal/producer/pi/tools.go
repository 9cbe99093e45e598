package pi

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A call is what a tool's result needs to know of its input.
type call struct {
	Key       string `json:"Key"`
	Name      string `json:"Name"`
	Title     string `json:"Title"`
	Recipient string `json:"Recipient,omitempty"` // Of a message.
}

// toolCall reads a call, and returns its ID.
func (r *parser) toolCall(key string, place int, block rawjson.Value) string {
	name := block.Get("name").Text()
	arguments := block.Get("arguments")
	if r.cli == openClaw {
		name, arguments = unwrapCall(name, arguments)
	}
	tool := emit.ToolCall{
		ID:     emit.ID(key, strconv.Itoa(place)), // Some providers repeat their ids.
		Parent: r.Turn,
		Start:  r.Clock, // Only a hint: this is when its request ended.
		Name:   name,
		Input:  arguments.Raw(),
	}
	if tool.Name == "task" {
		tool.Agent = arguments.Get("agent").Text()
	}
	c := call{Key: tool.ID, Name: tool.Name, Title: r.Out().ToolCallHint(tool)}
	if tool.Name == "irc" && arguments.Get("op").Is("send") {
		c.Recipient = arguments.Get("to").Text()
	}

	if tool.Name == askTool && r.cli == openClaw {
		question := arguments.Get("questions.0.question").Text()
		r.Out().Wait(emit.Wait{Cause: tool.ID, Parent: r.Turn, Start: r.Clock, Tool: tool.Name, Question: question})
	}

	if r.Calls == nil {
		r.Calls = map[string]call{}
	}
	id := block.Get("id").Text()
	for strings.HasPrefix(r.Calls[id].Key, emit.ID(key, "")) {
		id += twin
	}
	r.Calls[id] = c
	return tool.ID
}

// twin is added to the id of a call until that differs from the others of its response.
const twin = "'"

// takeCall removes the call that a result is of. Calls that share an id have their results in order.
func (r *parser) takeCall(id string) (c call, known bool) {
	c, known = r.Calls[id]
	for ; r.Calls[id+twin].Key != ""; id += twin {
		r.Calls[id] = r.Calls[id+twin]
	}
	delete(r.Calls, id)
	return c, known
}

func (r *parser) toolResult(key string, m *message) {
	c, known := r.takeCall(m.call)
	r.nestedWork(key, c, m)
	if !known {
		return
	}
	if r.cli == openClaw {
		r.clawResult(c, m)
	}

	if start := producer.Time(m.metrics.Get("startedAt")); start != 0 {
		r.Out().TimedToolCall(emit.ToolCall{ID: c.Key, Start: start})
	}
	r.Out().ToolResult(emit.ToolResult{
		Call: c.Key, At: cmp.Or(m.began, r.Clock), Output: producer.Text(m.content), Failed: m.failed,
	})

	switch c.Name {
	case "irc":
		r.sent(key, c, m)
	case "todo":
		r.todos(key, m.details)
	case "job":
		r.jobs(key, m.details)
	case "bash":
		job := m.details.Get("async")
		if id := job.Get("jobId").Text(); id != "" && job.Get("state").Is("running") {
			r.ChangeTask(emit.TaskChange{
				ID: key, Task: id, Status: model.StatusRunning, Type: emit.TaskShell, Title: c.Title,
			})
		}
	}
}

// sent reads messages from the sender's receipts, the only record of a failure.
func (r *parser) sent(key string, c call, m *message) {
	if c.Recipient == "" {
		return
	}
	message := emit.Message{
		ID: key, Parent: r.Turn, At: r.Clock, From: m.details.Get("from").Text(), To: c.Recipient, Title: c.Title,
	}
	receipts := m.details.Get("receipts").List()
	if len(receipts) == 0 && m.failed {
		message.Failed = true
		message.Reply = producer.Text(m.content)
		r.Out().Message(message)
	}

	for i, receipt := range receipts {
		one := message
		one.ID = emit.ID(key, strconv.Itoa(i))
		one.To = cmp.Or(receipt.Get("to").Text(), message.To)
		if receipt.Get("outcome").Is("failed") {
			one.Failed = true
			one.Reply = receipt.Get("error").Text()
		}
		r.Out().Message(one)
	}
}

func (r *parser) todos(key string, details rawjson.Value) {
	phases := details.Get("phases")
	if !phases.IsList() {
		return
	}
	var tasks []rawjson.Value
	for _, phase := range phases.List() {
		tasks = append(tasks, phase.Get("tasks").List()...)
	}
	r.Tree.Todos = emit.ReadTodoList(tasks, "content")
	r.SetTodos(key, r.Tree.Todos)
}

// jobs reads which background jobs have ended. A notice does not say how.
func (r *parser) jobs(key string, details rawjson.Value) {
	for _, job := range details.Get("jobs").List() {
		id := cmp.Or(job.Get("jobId").Text(), job.Get("id").Text())
		status := emit.Status(job.Get("status").Text())
		if id != "" && status != model.StatusRunning {
			r.ChangeTask(emit.TaskChange{ID: emit.ID(key, "job", id), Task: id, Status: cmp.Or(status, model.StatusDone)})
		}
	}
}

// spawned reads the end of a subagent. Its usage is counted from its own file.
func (r *parser) spawned(e *entry) {
	name := e.Get("agentId").Text()
	if !filepath.IsLocal(name) {
		return
	}
	if child := sessionIn(filepath.Join(strings.TrimSuffix(r.path, ".jsonl"), name+".jsonl")); child != "" {
		r.Out().SessionHint(emit.Session{ID: child, Type: e.Get("agentName").Text()})
		status := cmp.Or(emit.Status(e.Get("status").Text()), model.StatusDone)
		r.ChangeTask(emit.TaskChange{ID: e.key, Task: child, Status: status, Runs: child})
	}
}
