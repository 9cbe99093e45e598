package copilot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A step is one request and its tool calls. Copilot's events call it a turn.
//
// The events state requests and calls as timed, so that their parents outrank those in telemetry.
type step struct {
	Sent     model.Time `json:"sent"`     // When it began, until it has a response.
	Request  string     `json:"request"`  // The ID of its latest request.
	Recorded bool       `json:"recorded"` // Its usage has been stated.
	Messages int64      `json:"messages"` // How many pieces of its response have come.
	IsAnswer bool       `json:"isAnswer"` // They ask for no tool, so the turn ends with the step.
	HasCalls bool       `json:"hasCalls"`
}

func (a *agent) startStep(e *event) {
	if a.Turn == "" { // A notification has woken it.
		a.startTurn(e, "")
	}
	a.step = step{Sent: e.at}
	a.Calls = slices.DeleteFunc(a.Calls, func(c call) bool { return !c.Started })
}

// fail ends the turn at an error, unless its step has been answered and the error is something else's.
func (a *agent) fail(e *event) {
	if a.HasCalls {
		return
	}
	if a.Sent != 0 {
		request := emit.Request{ID: e.key, Parent: a.Turn, Start: a.Sent, End: e.at}
		request.Fail(e.data.Get("message").Text())
		e.w.TimedRequest(request)
	}
	a.endTurn(e, model.StatusFailed)
}

// tokensOf reads counts whose input includes the cache, and whose output includes reasoning.
func tokensOf(usage rawjson.Value) model.Tokens {
	return model.Tokens{
		Input:      usage.Get("inputTokens").Int(),
		Output:     usage.Get("outputTokens").Int(),
		CacheRead:  usage.Get("cacheReadTokens").Int(),
		CacheWrite: usage.Get("cacheWriteTokens").Int(),
		Reasoning:  usage.Get("reasoningTokens").Int(),
	}
}

// requestOf reads the usage of a request that has just ended.
func requestOf(e *event, usage rawjson.Value) emit.Request {
	return emit.Request{
		ID:         e.key,
		Parent:     e.by.Turn,
		Start:      e.at.Add(-producer.Milliseconds(usage.Get("duration"))),
		End:        e.at,
		FirstToken: producer.Milliseconds(usage.Get("timeToFirstTokenMs")),
		Model:      usage.Get("model").Text(),
		Provider:   providerOf(usage),
		Effort:     usage.Get("reasoningEffort").Text(),
		Window:     usage.Get("maxPromptTokens").Int(),
		Usage:      emit.InclusiveUsage(tokensOf(usage)),
		Cost:       costOf(usage.Get("copilotUsage.totalNanoAiu").Float()),
	}
}

func providerOf(usage rawjson.Value) string {
	isOwn := usage.Get("isByok")
	if !isOwn.IsTrue() {
		return sellerIf(isOwn.IsFalse() || usage.Get("copilotUsage").IsObject() || usage.Get("serviceRequestId").Text() != "")
	}
	if family := usage.Get("modelProvider").Text(); family != "other" {
		return family
	}
	return ""
}

// purposeOf names the side request that a kind of interaction or an initiator stands for, if it is one.
func purposeOf(kind string) string {
	switch kind = strings.TrimPrefix(kind, "conversation-"); kind {
	case "compaction":
		return emit.PurposeCompaction
	case "sampling", "mcp-sampling":
		return "sampling"
	case "background":
		return kind
	}
	return ""
}

// usageRecord reads what recent versions write just before a response.
func (p *parser) usageRecord(e *event) {
	usage := e.data.Get("usage")
	if !usage.Get("inputTokens").Exists() && !usage.Get("outputTokens").Exists() {
		return // Its message then counts as unmetered.
	}
	request := requestOf(e, usage)
	request.Purpose = cmp.Or(purposeOf(usage.Get("interactionType").Text()), purposeOf(usage.Get("initiator").Text()))
	e.w.TimedRequest(request)
	p.account(request.Model).Recorded.add(spend{Requests: 1, Tokens: tokensOf(usage), Cost: request.Cost})

	switch request.Purpose {
	case "":
		e.by.step = step{Request: request.ID, Recorded: true}
	case emit.PurposeCompaction:
		p.CompactionPaid = true
	}
}

// message reads a response, or a piece of one.
func (p *parser) message(e *event) {
	a := e.by
	request := emit.Request{ID: a.Request, Parent: a.Turn}
	continues := a.Request != "" && (a.Messages == 0 || e.data.Get("chunkIndex").Int() > 0)
	if !continues {
		request.ID = e.key
		request.Start = cmp.Or(a.Sent, e.at)
		a.step = step{Request: request.ID}
	}
	w := e.w
	if !a.Recorded {
		if id := e.data.Get("apiCallId").Text(); a.ID != "" && id != "" { // See writeSum.
			w = w.Issued(request.ID, responseName(p.Session, id))
		}
		request.End = e.at
		request.Model = e.data.Get("model").Text()
		request.Provider = sellerIf(e.data.Get("serviceRequestId").Text() != "")
		a.Recorded = p.meter(e, request.ID, request.Model)
	}

	a.Messages++
	request.Response = emit.ResponseInLine(a.Messages)
	request.Response.AddReasoning(e.data.Get("reasoningText").Text())
	request.Response.AddText(e.data.Get("content").Text())
	for i, asked := range e.data.Get("toolRequests").List() {
		c := call{ID: asked.Get("toolCallId").Text(), Key: emit.ID(e.key, strconv.Itoa(i))}
		request.Response.AddCall(c.Key)
		a.Calls = append(a.Calls, c)
		a.HasCalls = true
	}
	a.IsAnswer = !a.HasCalls
	w.TimedRequest(request)
	e.w.KnownUsage()
}

func (p *parser) compacted(e *event) {
	if usage := e.data.Get("compactionTokensUsed"); usage.IsObject() && !p.CompactionPaid {
		request := requestOf(e, usage)
		request.ID = emit.ID(e.key, "request")
		request.Purpose = emit.PurposeCompaction
		request.Model = cmp.Or(request.Model, e.data.Get("model").Text())
		if usage.Get("input").Exists() { // Early versions.
			request.Usage = emit.InclusiveUsage(model.Tokens{
				Input:     usage.Get("input").Int(),
				Output:    usage.Get("output").Int(),
				CacheRead: usage.Get("cachedInput").Int(),
			})
		}
		e.w.TimedRequest(request)
		// The totals at shutdown have its cost, but not its tokens.
		p.account(request.Model).Recorded.Cost += request.Cost
	}
	if !e.data.Get("success").IsFalse() {
		e.w.Compaction(emit.Compaction{
			ID:      e.key,
			Parent:  e.by.Turn,
			Start:   cmp.Or(p.Compacting, e.at),
			End:     e.at,
			Summary: e.data.Get("summaryContent").Text(),
		})
	}
	p.Compacting = 0
	p.CompactionPaid = false
}
