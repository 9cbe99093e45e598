package dsh

import (
	"cmp"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A parser identifies things by turn and step, since an upgrade renumbers the events.
type parser struct {
	producer.Thread
	path string

	// A fork begins with copies, which end at a number, at a marker or, while
	// the marker is still to be written, at the moment of the fork.
	SeedLength int64      `json:"SeedLength"`
	Forked     model.Time `json:"Forked"`
	Markers    int        `json:"Markers"`

	Prompted   bool       `json:"Prompted"`
	Provider   string     `json:"Provider"`
	Model      string     `json:"Model"`
	Effort     string     `json:"Effort"`
	Window     int64      `json:"Window"`
	Step       string     `json:"Step"`
	Attempt    int        `json:"Attempt"`
	Sent       model.Time `json:"Sent"`
	Abandoned  string     `json:"Abandoned"`  // The attempt that a retry, if it comes next, is about.
	Compacting model.Time `json:"Compacting"` // When a compaction began, until it has a summary.
}

// An event is the fields of a record, read in one pass since records are large.
type event struct {
	kind     string
	seq      int64
	at       model.Time
	replaces bool
	data     rawjson.Value
}

func readEvent(record rawjson.Value) (e event) {
	for key, value := range record.Fields() {
		switch key {
		case "type":
			e.kind = value.Text()
		case "seq":
			e.seq = value.Int()
		case "time":
			e.at = producer.Time(value)
		case "surfaceOp":
			e.replaces = value.IsObject()
		case "data":
			e.data = value
		}
	}
	return e
}

func (e *event) endsSeed() bool {
	return e.kind == "session/end-seed" && e.data.Get("inherited").Bool()
}

func (r *parser) Parse(record rawjson.Value, w emit.Writer) {
	e := readEvent(record)
	r.Advance(e.at, w)
	switch {
	case e.kind == "session":
		r.header(record)
	case e.kind == "request/header":
		config := e.data.Get("header.config")
		r.Provider = config.Get("provider").Text()
		r.Model = config.Get("model").Text()
		r.Effort = config.Get("reasoningEffort").Text()
		if r.Turn != "" {
			r.Out().TurnHint(emit.Turn{ID: r.Turn, Model: r.Model, Effort: r.Effort})
		}
	case e.kind == "request/context":
		r.Window = e.data.Get("contextWindow").Int()
	case e.endsSeed():
		r.Markers--
	case r.Session != "" && !e.replaces && !r.isCopy(&e):
		r.own(e.kind, e.data)
	}
}

// isCopy reports whether an event is one of those with which a fork begins.
func (r *parser) isCopy(e *event) bool {
	return r.Markers > 0 || e.seq < r.SeedLength || r.Clock < r.Forked
}

func (r *parser) header(record rawjson.Value) {
	r.Session = record.Get("id").Text()
	r.Clock = producer.Time(record.Get("createdAt"))

	session := emit.Session{Start: r.Clock, Labels: model.Labels{CLI: "dsh", Workspace: record.Get("cwd").Text()}}
	if parent := record.Get("parentSession").Text(); record.Get("origin").Is("subagent") {
		session.Parent = parent
		session.Type = record.Get("agentPreset").Text()
		r.Out().Session(session)
	} else {
		session.ForkedFrom = parent
		r.Out().SessionHint(session)
	}

	r.SeedLength = record.Get("seedLength").Int()
	if !record.Get("isSeeded").Bool() {
		return
	}
	for later := range producer.Scan(r.path) {
		if e := readEvent(later); e.endsSeed() {
			r.Markers++
		}
	}
	if r.Markers == 0 {
		r.Forked = r.Clock
	}
}

var turnStatus = map[string]string{
	"aborted":     model.StatusInterrupted,
	"interrupted": model.StatusInterrupted,
	"error":       model.StatusFailed,
	"blocked":     model.StatusFailed,
}

// own reads an event that is neither a copy nor a replacement.
func (r *parser) own(kind string, data rawjson.Value) {
	switch kind {
	case "turn/start":
		r.StartTurn(emit.Turn{ID: emit.ID(r.Session, "turn", data.Get("turn").Raw())})
		r.Prompted = false
	case "turn/end":
		r.EndTurn(turnStatus[data.Get("reason.kind").Text()])
	case "user/message":
		if r.Turn != "" && data.Get("source.kind").Is("user") {
			r.prompt(data)
		}
	case "tool/call":
		r.Out().ToolCall(emit.ToolCall{
			ID:     emit.ID(r.stepID(data), data.Get("callId").Text()),
			Parent: r.Turn,
			Start:  r.Clock,
			Name:   data.Get("name").Text(),
			Input:  data.Get("arguments").String(),
		})
	case "tool/result":
		r.toolResult(data)
	case "todo/write":
		r.SetTodos(r.momentID("todos"), emit.ReadTodoList(data.Get("todos").List(), "content"))
	case "session/title":
		r.Out().SessionHint(emit.Session{Updated: r.Clock, Title: data.Get("title").Text()})
	case "subagent/descriptor":
		r.Out().SessionHint(emit.Session{Type: data.Get("provider").Text()})
		r.Out().Session(emit.Session{Title: data.Get("label").Text(), Background: data.Get("mode").Is("continuable")})
	default:
		r.request(kind, data)
	}
}

func (r *parser) prompt(data rawjson.Value) {
	text := producer.Text(data.Get("content"))
	if r.Prompted {
		r.Out().LaterPrompt(emit.ID(r.momentID("prompt"), data.Get("id").Text()), r.Clock, text)
		return
	}
	r.StartTurn(emit.Turn{ID: r.Turn, Prompt: text})
	r.Prompted = true
}

func (r *parser) toolResult(data rawjson.Value) {
	message := data.Get("message")
	result := message
	if block := message.Get("content.0"); block.Get("type").Is("tool-result") { // Before format 4.
		result = block
	}
	call := cmp.Or(result.Get("toolCallId").Text(), message.Get("source.callId").Text())
	r.Out().ToolResult(emit.ToolResult{
		Call:   emit.ID(r.stepID(data), call),
		At:     r.Clock,
		Output: producer.Text(result.Get("content")),
		Failed: result.Get("isError").Bool() || !data.Get("error").IsNull(),
	})
}
