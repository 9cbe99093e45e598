package dsh

import (
	"cmp"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A parser identifies things by turn and step, since an upgrade renumbers the events, and by the turn's
// start, since two copies of a log may each go on with the same numbers.
type parser struct {
	producer.Thread
	path string

	// A fork begins with copies, which end at a number, at a marker or, while
	// the marker is still to be written, at the moment of the fork.
	SeedLength int64      `json:"SeedLength"`
	Forked     model.Time `json:"Forked"`
	Markers    int        `json:"Markers"`

	Began      model.Time `json:"Began"` // When the latest turn did.
	Prompted   bool       `json:"Prompted"`
	Provider   string     `json:"Provider"`
	Model      string     `json:"Model"`
	Effort     string     `json:"Effort"`
	Window     int64      `json:"Window"`
	Step       string     `json:"Step"`
	Attempt    int        `json:"Attempt"`
	Sent       model.Time `json:"Sent"`
	Abandoned  string     `json:"Abandoned"`         // The attempt that a retry, if it comes next, is about.
	Compacting model.Time `json:"Compacting"`        // When a compaction began, until it has a summary.
	Titling    string     `json:"Titling,omitempty"` // The request for a title that has none yet.

	Calls     []call            `json:"Calls,omitempty"`     // Those of the latest step that had any.
	Approvals map[string]string `json:"Approvals,omitempty"` // The IDs of the open waits, by their own ids.
	Teammates map[string]string `json:"Teammates,omitempty"` // Their names, by session.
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
	case e.replaces || r.isCopy(&e):
		w.KnownUsage()
	case r.Session != "":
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
	r.Out().CLIVersion("format " + cmp.Or(record.Get("version").String(), "0")) // No file has the program's own.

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
		r.Began = r.Clock
		r.StartTurn(emit.Turn{ID: emit.ID(r.Session, "turn", data.Get("turn").Raw(), emit.TimeID(r.Began))})
		r.Prompted = false
	case "turn/end":
		r.EndTurn(turnStatus[data.Get("reason.kind").Text()])
	case "user/message":
		if r.Turn != "" && data.Get("source.kind").Is("user") {
			r.prompt(data)
		}
	case "tool/call":
		r.toolCall(data)
	case "tool/result":
		r.toolResult(data)
	case "approval/asked":
		r.ask(data)
	case "approval/decided":
		r.decide(data.Get("id").Text())
	case "team/member", "team/message/queued", "team/task":
		r.team(kind, data)
	case "tool-workflow/run-start", "tool-workflow/agent-start", "tool-workflow/run-end":
		r.workflow(kind, data)
	case "todo/write":
		r.SetTodos(r.momentID("todos"), emit.ReadTodoList(data.Get("todos").List(), "content"))
	case "session/title":
		r.Out().SessionHint(emit.Session{Updated: r.Clock, Title: data.Get("title").Text()})
		r.titled(data)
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
