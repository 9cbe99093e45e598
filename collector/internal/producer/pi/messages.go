package pi

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

type message struct {
	role, provider, model, response, stop, failure, call string
	began, duration, firstToken                          int64
	steers, failed                                       bool
	content, usage, details, metrics                     gjson.Result
}

func (m *message) set(key, value gjson.Result) bool {
	switch key.Str {
	case "role":
		m.role = value.Str
	case "provider":
		m.provider = value.Str
	case "model":
		m.model = value.Str
	case "responseId":
		m.response = value.Str
	case "stopReason":
		m.stop = value.Str
	case "errorMessage":
		m.failure = value.Str
	case "toolCallId":
		m.call = value.Str
	case "timestamp":
		m.began = transcript.Time(value)
	case "duration":
		m.duration = transcript.Milliseconds(value)
	case "ttft":
		m.firstToken = transcript.Milliseconds(value)
	case "steering":
		m.steers = value.Bool()
	case "isError":
		m.failed = value.Bool()
	case "content":
		m.content = value
	case "usage":
		m.usage = value
	case "details":
		m.details = value
	case "metrics":
		m.metrics = value
	}
	return true
}

// An arrival is what a prompt does to an agent at work.
type arrival int

const (
	opens arrival = iota // It opens a turn all the same.
	joins                // It joins the turn. To an idle agent it is a turn only if answered.
)

func (r *reader) message(e *entry) {
	var m message
	e.message.ForEach(m.set)
	switch m.role {
	case "user":
		how := opens
		// pi does not mark steering, but such a message was typed before the line above it.
		if m.steers || r.Busy && m.began != 0 && m.began < r.Last {
			how = joins
		}
		r.prompt(e, emit.Text(m.content), how)
	case "assistant":
		r.assistant(e.key, &m)
		r.Last = r.Clock
	case "toolResult":
		r.toolResult(e.key, &m)
		r.Last = r.Clock
	}
}

func (r *reader) prompt(e *entry, text string, how arrival) {
	if how == joins && r.Busy {
		return
	}
	f := r.Begin(e.key, text)
	f.Model = r.Tree.Model
	f.Effort = r.Tree.Effort
	f.Set(fact.Provisional, how == joins)
	r.Add(&f)
	r.Busy = how == opens
	r.Calls = nil
}

func (r *reader) assistant(key string, m *message) {
	f := r.Fact(fact.Request, key)
	f.Start = cmp.Or(m.began, r.Clock)
	f.End = r.Clock
	f.FirstToken = m.firstToken
	if m.began > 0 && m.duration > 0 {
		f.End = m.began + m.duration
	}
	f.Provider = m.provider
	f.Model = cmp.Or(m.model, r.Tree.Model)
	f.Effort = r.Tree.Effort
	f.Tier = r.Tree.tier(f.Provider, f.Model)
	if emit.IsUnique(m.response) {
		f.Alias = m.response
	}
	if m.usage.IsObject() {
		use(&f, m.usage)
	}
	broke := m.stop == "error" || m.stop == "aborted"
	text := m.content.Str
	thinking := ""
	calls := false
	for i, block := range m.content.Array() {
		switch block.Get("type").Str {
		case "text":
			text += block.Get("text").Str
		case "thinking":
			thinking += block.Get("thinking").Str
		case "toolCall":
			if !broke { // The calls of a broken answer are never run.
				r.toolCall(key, i, block)
				calls = true
			}
		}
	}
	emit.Answer(&f, text, thinking)
	if m.stop == "error" || broke && f.Tokens.Total() == 0 {
		emit.Failure(&f, cmp.Or(m.failure, m.stop))
	}
	// An error is final unless a retry follows, which the fold will see.
	r.Busy = calls || m.stop == "toolUse"
	f.Set(fact.Final, !r.Busy)
	r.Add(&f)
	if m.stop == "aborted" {
		r.End(r.Clock, model.StatusInterrupted)
	}
}

func use(f *fact.Fact, usage gjson.Result) {
	var t model.Tokens
	usage.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "input":
			t.Input += value.Int()
		case "output":
			t.Output += value.Int()
		case "cacheRead":
			t.CacheRead += value.Int()
		case "cacheWrite":
			t.CacheWrite = value.Int()
		case "reasoningTokens":
			t.Reasoning = value.Int()
		case "cttl":
			t.CacheWrite1h = value.Get("ephemeral1h").Int()
		case "orchestration": // Billed, but outside the other counts.
			t.Add(model.Tokens{Input: value.Get("input").Int(), Output: value.Get("output").Int(), CacheRead: value.Get("cacheRead").Int()})
		case "cost":
			f.Cost = model.Dollars(value.Get("total").Float())
		}
		return true
	})
	f.SetUsage(t)
}
