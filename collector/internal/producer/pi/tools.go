package pi

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A call is what a tool's result needs to know of its input.
type call struct {
	Key       string `json:"Key"`
	Name      string `json:"Name"`
	Title     string `json:"Title"`
	Recipient string `json:"Recipient,omitempty"` // Of a message.
}

func (r *reader) toolCall(key string, place int, block gjson.Result) {
	arguments := block.Get("arguments")
	f := r.Fact(fact.Tool, key+" "+strconv.Itoa(place)) // Some providers repeat their ids.
	emit.Call(&f, block.Get("name").Str, arguments.Raw)
	f.Confidence = fact.Guessed
	c := call{Key: f.Key, Name: f.Name, Title: f.Title}
	switch {
	case f.Name == "task":
		f.Provider = arguments.Get("agent").Str
	case f.Name == "irc" && arguments.Get("op").Str == "send":
		c.Recipient = arguments.Get("to").Str
	}
	r.Add(&f)
	if r.Calls == nil {
		r.Calls = map[string]call{}
	}
	r.Calls[block.Get("id").Str] = c
}

// started says better when a call began than the end of its request does.
func (r *reader) started(c call, at int64, rank uint8) {
	if c.Key != "" && at != 0 {
		r.Add(&fact.Fact{Kind: fact.Tool, Confidence: rank, Key: c.Key, Session: r.Session, Start: at})
	}
}

func (r *reader) toolResult(key string, m *message) {
	c, known := r.Calls[m.call]
	if !known {
		return
	}
	delete(r.Calls, m.call)
	r.started(c, transcript.Time(m.metrics.Get("startedAt")), fact.Measured)
	f := r.Ending(fact.Tool, c.Key)
	f.End = cmp.Or(m.began, r.Clock)
	f.Content.Output = emit.Text(m.content)
	f.Set(fact.Failed, m.failed)
	r.Add(&f)
	switch c.Name {
	case "irc":
		r.sent(key, c, m)
	case "todo":
		r.todos(key, m.details)
	case "job":
		r.jobs(key, m.details)
	case "bash":
		if job := m.details.Get("async"); job.Get("state").Str == "running" && job.Get("jobId").Str != "" {
			r.ChangeTask(key, job.Get("jobId").Str, model.StatusRunning, fact.Fact{Name: "shell", Title: c.Title})
		}
	}
}

// sent reads messages from the sender's receipts, the only record of a failure.
func (r *reader) sent(key string, c call, m *message) {
	if c.Recipient == "" {
		return
	}
	f := r.Fact(fact.Message, key)
	f.From = m.details.Get("from").Str
	f.To = c.Recipient
	f.Title = c.Title
	receipts := m.details.Get("receipts").Array()
	if len(receipts) == 0 && m.failed {
		f.Flags = fact.Failed
		f.Detail = mask.Title(emit.Text(m.content))
		r.Add(&f)
	}
	for i, receipt := range receipts {
		one := f
		one.Key = key + " " + strconv.Itoa(i)
		one.To = cmp.Or(receipt.Get("to").Str, f.To)
		if receipt.Get("outcome").Str == "failed" {
			one.Flags = fact.Failed
			one.Detail = mask.Title(receipt.Get("error").Str)
		}
		r.Add(&one)
	}
}

func (r *reader) todos(key string, details gjson.Result) {
	phases := details.Get("phases")
	if !phases.IsArray() {
		return
	}
	var tasks []gjson.Result
	for _, phase := range phases.Array() {
		tasks = append(tasks, phase.Get("tasks").Array()...)
	}
	f := r.Fact(fact.Todos, key)
	emit.TodoList(&f, tasks, "content")
	r.Add(&f)
	r.Tree.Todos = f.Detail
}

// jobs reads which background jobs have ended. A notice does not say how.
func (r *reader) jobs(key string, details gjson.Result) {
	for _, job := range details.Get("jobs").Array() {
		id := cmp.Or(job.Get("jobId").Str, job.Get("id").Str)
		status := emit.Status(job.Get("status").Str)
		if id != "" && status != model.StatusRunning {
			r.ChangeTask(key+" job "+id, id, cmp.Or(status, model.StatusDone), fact.Fact{})
		}
	}
}

// spawned reads the end of a subagent. Its usage is counted from its own file.
func (r *reader) spawned(e *entry) {
	name := e.Get("agentId").Str
	if !filepath.IsLocal(name) {
		return
	}
	if child := sessionIn(filepath.Join(strings.TrimSuffix(r.path, ".jsonl"), name+".jsonl")); child != "" {
		r.Describe(fact.Fact{Session: child, Name: e.Get("agentName").Str})
		r.ChangeTask(e.key, child, cmp.Or(emit.Status(e.Get("status").Str), model.StatusDone), fact.Fact{To: child})
	}
}
