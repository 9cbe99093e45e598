package kimi

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/thread"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A step is one request, after any failed attempts, and the tools that it asks for.
type step struct {
	ID      string `json:"ID"`
	Attempt string `json:"Attempt"`
	// The attempt's start, its last content and its first call.
	Sent      int64         `json:"Sent"`
	Heard     int64         `json:"Heard"`
	Called    int64         `json:"Called"`
	Requested bool          `json:"Requested"`
	Ended     bool          `json:"Ended"`
	Recorded  bool          `json:"Recorded"` // A usage record has been matched with it.
	Usage     *model.Tokens `json:"Usage"`

	// The tool that a person was asked to allow.
	Asked   string `json:"Asked"`
	Action  string `json:"Action"`
	Decided int64  `json:"Decided"`
}

type compaction struct {
	Began  int64 `json:"Began"`
	Billed bool  `json:"Billed"`
}

func (r *reader) loop(event gjson.Result) {
	switch event.Get("type").Str {
	case "step.begin":
		r.beginStep(event)
	case "content.part":
		f := r.attempt()
		part := event.Get("part")
		emit.Answer(&f, part.Get("text").Str, part.Get("think").Str)
		if f.Content.Output == "" {
			f.Confidence = fact.Guessed // What was said makes a better title than what was thought.
		}
		f.End = r.Clock
		r.Step.Heard = r.Clock
		r.Add(&f)
	case "tool.call":
		r.Step.Called = cmp.Or(r.Step.Called, r.Clock)
		r.toolCall(event)
	case "tool.result":
		r.toolResult(event)
	case "step.end":
		r.endStep(event)
	}
}

func (r *reader) beginStep(event gjson.Result) {
	// Protocol 1.4 does not say that a turn failed, so a steer may have opened this one.
	id := event.Get("turnId").String()
	if r.TurnID != "" && id != "" && id != r.TurnID {
		r.beginTurn(r.Steer, cmp.Or(r.Steered, r.Clock))
	}
	r.abandon(r.Clock, "")
	r.Busy = true
	r.TurnID = id
	r.Steer = ""
	r.Steered = 0
	r.Step = step{ID: event.Get("uuid").Str, Attempt: r.newKey("request"), Sent: r.Clock}
}

// attempt starts the fact of the model call that is under way.
func (r *reader) attempt() fact.Fact {
	if r.Step.Attempt == "" {
		r.Step.Attempt = r.newKey("request")
		r.Step.Sent = r.Clock
	}
	f := r.Fact(fact.Request, r.Step.Attempt)
	f.Start = r.Step.Sent
	f.Provider = r.Provider
	f.Model = r.Model
	f.Effort = r.Effort
	return f
}

// send reads an attempt going out. A second one in a step means that the first failed.
func (r *reader) send(record gjson.Result) {
	compacts := record.Get("kind").Str == "compaction"
	if r.Step.Requested {
		r.abandon(r.Clock, "the request was sent again")
		r.Step = step{ID: r.Step.ID}
	}
	r.Provider = record.Get("provider").Str
	r.Model = cmp.Or(record.Get("model").Str, record.Get("modelAlias").Str, r.Model)
	r.setEffort(record)
	if compacts {
		r.Compaction = compaction{Began: r.Clock}
		return
	}
	r.Step.Sent = r.Clock
	r.Step.Requested = true
	r.Compaction = compaction{}
	f := r.attempt()
	r.Add(&f)
}

// abandon ends an attempt whose step will not end, as a failure if one is given.
func (r *reader) abandon(at int64, failure string) {
	if s := &r.Step; s.Requested && !s.Ended {
		f := r.Ending(fact.Request, s.Attempt)
		f.End = cmp.Or(s.Heard, s.Called, at)
		if failure != "" && s.Called == 0 {
			emit.Failure(&f, failure)
		}
		r.Add(&f)
		s.Requested = false
	}
}

// endStep reads what is written only once the step's tools have run.
func (r *reader) endStep(event gjson.Result) {
	id := event.Get("uuid").Str
	if r.Step.Ended && (id == "" || id != r.Step.ID) {
		r.Step = step{ID: id}
	}
	f := r.attempt()
	s := &r.Step
	f.Confidence = fact.Measured
	f.FirstToken = transcript.Milliseconds(event.Get("llmFirstTokenLatencyMs"))
	f.End = cmp.Or(s.Called, r.Clock)
	// A call is written only once a person has allowed it.
	if streamed := transcript.Milliseconds(event.Get("llmStreamDurationMs")); streamed > 0 {
		f.End = min(f.End, s.Sent+f.FirstToken+streamed)
	}
	f.End = max(f.End, s.Heard)
	if s.Heard != 0 && s.Called == 0 {
		f.End = s.Heard
	}
	if usage := event.Get("usage"); usage.IsObject() {
		f.SetUsage(tokens(usage))
		s.Usage = new(f.Tokens)
	}
	reason := event.Get("finishReason").Str
	f.Set(fact.Failed, reason == "error")
	f.Set(fact.Final, reason != "tool_use" && (reason != "" || s.Called == 0))
	r.Add(&f)
	s.Ended = true
	r.Busy = r.Busy && !f.Is(fact.Final)
	if s.Decided > f.End {
		wait := r.Fact(fact.Wait, s.Attempt+" wait")
		wait.Name = s.Asked
		wait.Title = s.Action
		wait.Start = f.End
		wait.End = s.Decided
		r.Add(&wait)
	}
	if f.Is(fact.Final) && s.Called != 0 { // Its tools ran after its last word.
		r.End(r.Clock, "")
	}
}

// record reads usage that is a step's over again, or else a request of its own.
func (r *reader) record(record gjson.Result) {
	used := tokens(record.Get("usage"))
	scope := record.Get("usageScope").Str
	s := &r.Step
	f := r.Fact(fact.Request, "")
	f.Provider = r.Provider
	f.Model = cmp.Or(r.Model, record.Get("model").Str)
	f.Effort = r.Effort
	f.End = r.Clock
	switch {
	case scope == "session" || scope == "" && r.Compaction.Began != 0:
		f.Key = r.newKey("request")
		f.Purpose = thread.Compaction
		f.Start = cmp.Or(r.Compaction.Began, r.Clock)
		r.Compaction.Billed = true
	case s.Attempt != "" && !s.Recorded && (s.Usage == nil || *s.Usage == used):
		f.Key = s.Attempt
		f.Start = s.Sent
		f.End = cmp.Or(s.Heard, s.Called, r.Clock)
		s.Recorded = true
	default:
		f.Key = r.newKey("request")
		f.Set(fact.Final, !r.Busy)
	}
	f.SetUsage(used)
	r.Add(&f)
}

func (r *reader) compact(stage string) {
	outcome := map[string]string{"complete": "accepted", "cancel": "skipped"}[stage]
	if outcome != "" && !r.Compaction.Billed {
		r.Conclude(r.newKey("outcome"), thread.Compaction, outcome)
	}
	r.Compaction = (compaction{})
	if stage == "begin" {
		r.Compaction.Began = r.Clock
	}
}

func tokens(usage gjson.Result) model.Tokens {
	return model.Tokens{
		Input: usage.Get("inputOther").Int(), Output: usage.Get("output").Int(),
		CacheRead: usage.Get("inputCacheRead").Int(), CacheWrite: usage.Get("inputCacheCreation").Int(),
	}
}
