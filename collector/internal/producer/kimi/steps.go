package kimi

import (
	"cmp"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A step is one request, after any failed attempts, and the tools that it asks for.
type step struct {
	ID      string `json:"ID"`
	Attempt string `json:"Attempt"`
	// The attempt's start, its last content and its first call.
	Sent     model.Time `json:"Sent"`
	LastPart model.Time `json:"Heard"`
	Called   model.Time `json:"Called"`
	// Streamed is when the response ended, if its usage was recorded then. Its content may be written much later.
	Streamed  model.Time    `json:"Streamed,omitempty"`
	Blocks    int64         `json:"Blocks,omitempty"`   // The places in its response that are taken.
	Unplaced  []string      `json:"Unplaced,omitempty"` // The calls since its last content.
	Requested bool          `json:"Requested"`
	Ended     bool          `json:"Ended"`
	Recorded  bool          `json:"Recorded"` // A usage record has been matched with it.
	Usage     *model.Tokens `json:"Usage"`

	// The tool that a person was asked to allow.
	Asked   string     `json:"Asked"`
	Action  string     `json:"Action"`
	Decided model.Time `json:"Decided"`
	Waited  bool       `json:"Waited,omitempty"` // The wait was written down as it began.
}

type compaction struct {
	Began  model.Time `json:"Began"`
	Billed bool       `json:"Billed"`
}

func (r *parser) loopEvent(event rawjson.Value) {
	switch event.Get("type").Text() {
	case "step.begin":
		r.beginStep(event)
	case "content.part":
		r.contentPart(event.Get("part"))
	case "tool.call":
		r.Step.Called = cmp.Or(r.Step.Called, r.Clock)
		r.toolCall(event)
	case "tool.result":
		r.toolResult(event)
	case "step.end":
		r.endStep(event)
	}
}

func (r *parser) contentPart(part rawjson.Value) {
	request := r.attempt()
	request.End = cmp.Or(r.Step.Streamed, r.Clock)
	request.Response = emit.ResponseFrom(r.Step.Blocks)
	for _, call := range r.Step.Unplaced {
		request.Response.AddCall(call)
	}
	request.Response.AddReasoning(part.Get("think").Text())
	request.Response.AddText(part.Get("text").Text())
	r.Step.Blocks += int64(len(r.Step.Unplaced)) + 2
	r.Step.Unplaced = nil
	if request.Response.HasText() {
		r.Out().Request(request)
	} else {
		r.Out().RequestHint(request) // What was said makes a better title than what was thought.
	}
	r.Step.LastPart = r.Clock
}

func (r *parser) beginStep(event rawjson.Value) {
	// Protocol 1.4 does not say that a turn failed, so a steer may have opened this one.
	id := event.Get("turnId").String()
	if r.TurnID != "" && id != "" && id != r.TurnID {
		r.beginTurn(emit.Turn{Alias: r.Steer, Start: cmp.Or(r.Steered, r.Clock)})
	}
	r.abandon(r.Clock, "")
	r.Busy = true
	r.TurnID = id
	r.Steer = ""
	r.Steered = 0
	r.Step = step{ID: event.Get("uuid").Text(), Attempt: r.newID("request"), Sent: r.Clock}
}

// attempt describes the model call that is under way.
func (r *parser) attempt() emit.Request {
	if r.Step.Attempt == "" {
		r.Step.Attempt = r.newID("request")
		r.Step.Sent = r.Clock
	}
	return emit.Request{
		ID:       r.Step.Attempt,
		Parent:   r.Turn,
		Start:    r.Step.Sent,
		Provider: r.Provider,
		Model:    r.Model,
		Effort:   r.Effort,
	}
}

// send reads an attempt going out. A second one in a step means that the first failed.
func (r *parser) send(record rawjson.Value) {
	compacts := record.Get("kind").Is("compaction")
	if r.Step.Requested {
		r.abandon(r.Clock, "the request was sent again")
		r.Step = step{ID: r.Step.ID}
	}
	r.Provider = record.Get("provider").Text()
	r.Model = cmp.Or(record.Get("model").Text(), record.Get("modelAlias").Text(), r.Model)
	r.setEffort(record)
	if compacts {
		r.Compaction = compaction{Began: r.Clock}
		return
	}
	r.Step.Sent = r.Clock
	r.Step.Requested = true
	r.Compaction = compaction{}
	r.Out().Request(r.attempt())
}

// abandon ends an attempt whose step will not end, as a failure if one is given.
func (r *parser) abandon(at model.Time, failure string) {
	if s := &r.Step; s.Requested && !s.Ended {
		request := emit.Request{ID: s.Attempt, End: cmp.Or(s.Streamed, s.LastPart, s.Called, at)}
		if failure != "" && s.Called == 0 {
			request.Fail(failure)
		}
		r.Out().Request(request)
		s.Requested = false
	}
}

// endStep reads what is written only once the step's tools have run.
func (r *parser) endStep(event rawjson.Value) {
	id := event.Get("uuid").Text()
	if r.Step.Ended && (id == "" || id != r.Step.ID) {
		r.Step = step{ID: id}
	}
	request := r.attempt()
	s := &r.Step
	request.FirstToken = producer.Milliseconds(event.Get("llmFirstTokenLatencyMs"))
	request.End = s.responseEnd(r.Clock, request.FirstToken, producer.Milliseconds(event.Get("llmStreamDurationMs")))
	if usage := event.Get("usage"); usage.IsObject() {
		s.Usage = new(tokens(usage))
		request.Usage = emit.ExclusiveUsage(*s.Usage)
	}
	reason := event.Get("finishReason").Text()
	request.Failed = reason == "error"
	mayRetry := request.Failed && r.EndsTurns
	request.Final = reason != "tool_use" && (reason != "" || s.Called == 0) && !mayRetry
	r.Out().TimedRequest(request)

	s.Ended = true
	r.Busy = r.Busy && !request.Final
	if s.Decided > request.End && !s.Waited {
		r.Out().Wait(emit.Wait{
			Cause: s.Attempt, Parent: r.Turn, Start: request.End, End: s.Decided, Tool: s.Asked, Question: s.Action,
		})
	}
	if request.Final && s.Called != 0 { // Its tools ran after its last word.
		r.EndTurn("")
	}
}

// responseEnd is when the model finished, in a step that ends now.
func (s *step) responseEnd(now model.Time, firstToken, streamed time.Duration) model.Time {
	if s.Streamed != 0 {
		return s.Streamed
	}
	if s.LastPart != 0 && s.Called == 0 {
		return s.LastPart
	}
	end := cmp.Or(s.Called, now)
	if streamed > 0 { // A call is written only once a person has allowed it.
		end = min(end, s.Sent.Add(firstToken+streamed))
	}
	return max(end, s.LastPart)
}

// usageRecord reads usage that is a step's over again, or else a request of its own.
func (r *parser) usageRecord(record rawjson.Value) {
	used := tokens(record.Get("usage"))
	scope := record.Get("usageScope").Text()
	request := emit.Request{
		Parent:   r.Turn,
		Start:    r.Clock,
		End:      r.Clock,
		Provider: r.Provider,
		Model:    cmp.Or(r.Model, record.Get("model").Text()),
		Effort:   r.Effort,
		Usage:    emit.ExclusiveUsage(used),
	}

	switch s := &r.Step; {
	case scope == "session" || scope == "" && r.Compaction.Began != 0:
		request.ID = r.newID("request")
		request.Purpose = emit.PurposeCompaction
		request.Start = cmp.Or(r.Compaction.Began, r.Clock)
		r.Compaction.Billed = true
	case s.Attempt != "" && !s.Recorded && (s.Usage == nil || *s.Usage == used):
		request.ID = s.Attempt
		request.Start = s.Sent
		request.End = cmp.Or(s.LastPart, s.Called, r.Clock)
		s.Recorded = true
		if !s.Ended && s.LastPart == 0 && s.Called == 0 {
			s.Streamed = r.Clock
		}
	default:
		request.ID = r.newID("request")
		request.Final = !r.Busy
	}
	r.Out().Request(request)
}

// compactionOutcomes are by the stage with which a compaction ends.
var compactionOutcomes = map[string]string{"complete": "accepted", "cancel": "skipped"}

func (r *parser) compact(stage string) {
	if outcome := compactionOutcomes[stage]; outcome != "" && !r.Compaction.Billed {
		r.EndSideRequest(r.newID("outcome"), emit.PurposeCompaction, outcome)
	}
	r.Compaction = compaction{}
	if stage == "begin" {
		r.Compaction.Began = r.Clock
	}
}

func tokens(usage rawjson.Value) model.Tokens {
	return model.Tokens{
		Input:      usage.Get("inputOther").Int(),
		Output:     usage.Get("output").Int(),
		CacheRead:  usage.Get("inputCacheRead").Int(),
		CacheWrite: usage.Get("inputCacheCreation").Int(),
	}
}
