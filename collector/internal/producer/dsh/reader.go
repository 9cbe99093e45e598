package dsh

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/thread"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A reader keys things by turn and step, since an upgrade renumbers the events.
type reader struct {
	thread.Thread
	path string

	// A fork begins with copies, which end at a number, at a marker or, while
	// the marker is still to be written, at the moment of the fork.
	SeedLength int64 `json:"SeedLength"`
	Forked     int64 `json:"Forked"`
	Markers    int   `json:"Markers"`

	Prompted   bool   `json:"Prompted"`
	Provider   string `json:"Provider"`
	Model      string `json:"Model"`
	Effort     string `json:"Effort"`
	Window     int64  `json:"Window"`
	Step       string `json:"Step"`
	Attempt    int    `json:"Attempt"`
	Sent       int64  `json:"Sent"`
	Abandoned  string `json:"Abandoned"`  // The attempt that a retry, if it comes next, is about.
	Compacting int64  `json:"Compacting"` // When a compaction began, until it has a summary.
}

// An event is the fields of a record, read in one pass since records are large.
type event struct {
	kind     string
	seq, at  int64
	replaces bool
	data     gjson.Result
}

func readEvent(record gjson.Result) (e event) {
	record.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			e.kind = value.Str
		case "seq":
			e.seq = value.Int()
		case "time":
			e.at = transcript.Time(value)
		case "surfaceOp":
			e.replaces = value.IsObject()
		case "data":
			e.data = value
		}
		return true
	})
	return e
}

func (e *event) endsSeed() bool {
	return e.kind == "session/end-seed" && e.data.Get("inherited").Bool()
}

func (r *reader) Read(record gjson.Result, out *emit.Out) {
	e := readEvent(record)
	r.Advance(e.at, out)
	switch {
	case e.kind == "session":
		r.header(record)
	case e.kind == "request/header":
		config := e.data.Get("header.config")
		r.Provider = config.Get("provider").Str
		r.Model = config.Get("model").Str
		r.Effort = config.Get("reasoningEffort").Str
		if r.Turn != "" {
			r.Add(&fact.Fact{Kind: fact.Turn, Key: r.Turn, Session: r.Session, Model: r.Model, Effort: r.Effort})
		}
	case e.kind == "request/context":
		r.Window = e.data.Get("contextWindow").Int()
	case e.endsSeed():
		r.Markers--
	case r.Session == "" || e.replaces || r.Markers > 0 || e.seq < r.SeedLength || r.Clock < r.Forked:
	default:
		r.own(e.kind, e.data)
	}
}

func (r *reader) header(record gjson.Result) {
	r.Session = record.Get("id").Str
	r.Clock = transcript.Time(record.Get("createdAt"))
	f := fact.Fact{Start: r.Clock, Labels: model.Labels{CLI: "dsh", Workspace: record.Get("cwd").Str}}
	if parent := record.Get("parentSession").Str; record.Get("origin").Str == "subagent" {
		f.Confidence = fact.Stated
		f.ParentSession = parent
		f.Name = record.Get("agentPreset").Str
	} else {
		f.ForkedFrom = parent
	}
	r.Describe(f)
	r.SeedLength = record.Get("seedLength").Int()
	if !record.Get("isSeeded").Bool() {
		return
	}
	for later := range thread.Scan(r.path) {
		if e := readEvent(later); e.endsSeed() {
			r.Markers++
		}
	}
	if r.Markers == 0 {
		r.Forked = r.Clock
	}
}

var turnStatus = map[string]string{"aborted": model.StatusInterrupted, "interrupted": model.StatusInterrupted, "error": model.StatusFailed, "blocked": model.StatusFailed}

// own reads an event that is neither a copy nor a replacement.
func (r *reader) own(kind string, data gjson.Result) {
	switch kind {
	case "turn/start":
		f := r.Begin(r.Session+" turn "+data.Get("turn").Raw, "")
		r.Add(&f)
		r.Prompted = false
	case "turn/end":
		r.End(r.Clock, turnStatus[data.Get("reason.kind").Str])
	case "user/message":
		if r.Turn != "" && !r.Prompted && data.Get("source.kind").Str == "user" {
			f := r.Begin(r.Turn, emit.Text(data.Get("content")))
			r.Add(&f)
			r.Prompted = true
		}
	case "tool/call":
		f := r.Fact(fact.Tool, r.stepKey(data)+" "+data.Get("callId").Str)
		emit.Call(&f, data.Get("name").Str, data.Get("arguments").String())
		r.Add(&f)
	case "tool/result":
		r.toolResult(data)
	case "todo/write":
		f := r.Fact(fact.Todos, r.momentKey("todos"))
		emit.TodoList(&f, data.Get("todos").Array(), "content")
		r.Add(&f)
	case "session/title":
		r.Describe(fact.Fact{Seen: r.Clock, Title: mask.Title(data.Get("title").Str)})
	case "subagent/descriptor":
		r.Describe(fact.Fact{Name: data.Get("provider").Str})
		f := fact.Fact{Confidence: fact.Stated, Title: mask.Title(data.Get("label").Str)}
		f.Set(fact.Background, data.Get("mode").Str == "continuable")
		r.Describe(f)
	default:
		r.request(kind, data)
	}
}

func (r *reader) toolResult(data gjson.Result) {
	message := data.Get("message")
	result := message
	if block := message.Get("content.0"); block.Get("type").Str == "tool-result" { // Before format 4.
		result = block
	}
	f := r.Ending(fact.Tool, r.stepKey(data)+" "+cmp.Or(result.Get("toolCallId").Str, message.Get("source.callId").Str))
	f.Content.Output = emit.Text(result.Get("content"))
	f.Set(fact.Failed, result.Get("isError").Bool() || data.Get("error").Type != gjson.Null)
	r.Add(&f)
}
