package pi

import (
	"cmp"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A message is the fields of an entry's message.
type message struct {
	role, provider, model, response, stop, failure, call string
	responseModel, effort                                string
	began                                                model.Time
	duration, firstToken                                 time.Duration
	steers, failed                                       bool
	content, usage, details, metrics                     rawjson.Value
}

func messageOf(e *entry) (m message) {
	for key, value := range e.message.Fields() {
		m.set(key, value)
	}
	return m
}

func (m *message) set(key string, value rawjson.Value) {
	switch key {
	case "role":
		m.role = value.Text()
	case "provider":
		m.provider = value.Text()
	case "model":
		m.model = value.Text()
	case "responseModel":
		m.responseModel = value.Text()
	case "thinkingLevel":
		m.effort = value.Text()
	case "responseId":
		m.response = value.Text()
	case "stopReason":
		m.stop = value.Text()
	case "errorMessage":
		m.failure = value.Text()
	case "toolCallId":
		m.call = value.Text()
	case "timestamp":
		m.began = producer.Time(value)
	case "duration":
		m.duration = producer.Milliseconds(value)
	case "ttft":
		m.firstToken = producer.Milliseconds(value)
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
}

// An arrival is what a prompt does to an agent at work.
type arrival int

const (
	opens arrival = iota // It opens a turn all the same.
	joins                // It joins the turn. To an idle agent it is a turn only if answered.
)

func (r *parser) message(e *entry) {
	m := messageOf(e)
	switch m.role {
	case "user":
		how := opens
		// pi does not mark steering, but such a message was typed before the line above it.
		if m.steers || r.Busy && m.began != 0 && m.began < r.Last {
			how = joins
		}
		r.prompt(e, producer.Text(m.content), how)
	case "assistant":
		r.assistant(e.key, &m)
		r.Last = r.Clock
	case "toolResult":
		r.toolResult(e.key, &m)
		r.Last = r.Clock
	}
}

func (r *parser) prompt(e *entry, text string, how arrival) {
	if how == joins && r.Busy {
		r.Out().LaterPrompt(emit.ID(e.key, "prompt"), r.Clock, text)
		return
	}
	r.StartTurn(emit.Turn{
		ID: e.key, Prompt: text, Model: r.Tree.Model, Effort: r.Tree.Effort, Provisional: how == joins || e.provisional,
	})
	r.Busy = how == opens
	r.Calls = nil
}

func (r *parser) assistant(key string, m *message) {
	request := emit.Request{
		ID:         key,
		Parent:     r.Turn,
		Start:      cmp.Or(m.began, r.Clock),
		End:        r.Clock,
		FirstToken: m.firstToken,
		Provider:   m.provider,
		Model:      cmp.Or(m.responseModel, m.model, r.Tree.Model), // The first is what a router chose.
		Effort:     cmp.Or(m.effort, r.Tree.Effort),
		Text:       m.content.Text(),
	}
	if m.began > 0 && m.duration > 0 {
		request.End = m.began.Add(m.duration)
	}
	request.Tier = r.Tree.tier(request.Provider, request.Model)
	if request.Effort == "off" {
		request.Effort = ""
	}
	r.Model = request.Model
	r.Provider = request.Provider
	if m.usage.IsObject() {
		setUsage(&request, m.usage)
	}

	broke := m.stop == "error" || m.stop == "aborted"
	calls := false
	for i, block := range m.content.List() {
		switch kind := block.Get("type"); {
		case kind.Is("text"):
			request.Response.AddText(block.Get("text").Text())
		case kind.Is("thinking"):
			request.Response.AddReasoning(block.Get("thinking").Text())
		case kind.Is("toolCall") && !broke: // The calls of a broken answer are never run.
			request.Response.AddCall(r.toolCall(key, i, block))
			calls = true
		}
	}
	if m.stop == "error" || broke && request.Usage.Total() == 0 {
		request.Fail(cmp.Or(m.failure, m.stop))
	}

	// An error is final unless a retry follows, which assembly will see.
	r.Busy = calls || m.stop == "toolUse" || m.stop == "deferred"
	request.Final = !r.Busy
	w := r.Out()
	if producer.IsUniqueID(m.response) {
		w = w.Issued(key, m.response)
	}
	w.Request(request)
	if m.stop == "aborted" {
		r.EndTurn(model.StatusInterrupted)
	}
}

func setUsage(request *emit.Request, usage rawjson.Value) {
	var t model.Tokens
	for key, value := range usage.Fields() {
		switch key {
		case "input":
			t.Input += value.Int()
		case "output":
			t.Output += value.Int()
		case "cacheRead":
			t.CacheRead += value.Int()
		case "cacheWrite":
			t.CacheWrite = value.Int()
		case "cacheWrite1h":
			t.CacheWrite1h = value.Int()
		case "reasoning", "reasoningTokens":
			t.Reasoning = value.Int()
		case "cttl":
			t.CacheWrite1h = value.Get("ephemeral1h").Int()
		case "orchestration": // Billed, but outside the other counts.
			t.Input += value.Get("input").Int()
			t.Output += value.Get("output").Int()
			t.CacheRead += value.Get("cacheRead").Int()
		case "cost":
			request.Cost = model.Dollars(value.Get("total").Float())
		}
	}
	request.Usage = emit.ExclusiveUsage(t)
}
