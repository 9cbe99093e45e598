package dsh

import (
	"cmp"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

func (r *parser) stepID(data rawjson.Value) string {
	return emit.ID(r.Session, "step", data.Get("turn").Raw()+"."+data.Get("step").Raw(), emit.TimeID(r.Began))
}

func (r *parser) momentID(what string) string { return emit.ID(r.Session, what, emit.TimeID(r.Clock)) }

// request reads the events of model calls.
func (r *parser) request(kind string, data rawjson.Value) {
	switch kind {
	case "step/start":
		r.startStep(r.stepID(data))
	case "llm/retry-started":
		r.startAttempt()
	case "assistant/chunk": // Its usage is all that an attempt with no message leaves.
		if chunk := data.Get("chunk"); chunk.Get("type").Is("usage") {
			request := r.attempt(data)
			request.Usage = usageOf(chunk.Get("usage"))
			r.Out().Request(request)
		}
	case "assistant/attempt":
		request := r.attempt(data)
		request.Usage = usageOf(streamedUsage(data))
		request.Failed = true
		r.Out().Request(request)
		r.Attempt++
		r.startAttempt()
		r.Abandoned = request.ID
	case "llm/retry":
		r.retry(data)
	case "assistant/message":
		r.answer(data)
	case "session/title-llm-request":
		r.Titling = r.sideRequest("title", r.momentID("title"))
	case "web/deepseek-search-llm-request":
		query := strconv.FormatUint(xxhash.Sum64String(data.Get("body.messages").Raw()), 36)
		r.sideRequest("web_search", emit.ID(r.momentID("search"), query)) // Several may go out at once.
	case "compaction/start":
		r.Compacting = r.Clock
	case "compaction/summary":
		r.summary(data)
	case "compaction/end":
		if r.Compacting != 0 {
			r.EndSideRequest(r.momentID("compaction"), emit.PurposeCompaction, "failed")
		}
		r.Compacting = 0
	}
}

// sideRequest states a request that is logged as it goes out, and whose usage never is. It returns its ID.
func (r *parser) sideRequest(purpose, id string) string {
	r.EndSideRequest(id, purpose, "sent")
	r.Out().UnknownUsage(emit.Unknown{ID: id, At: r.Clock, What: purpose, Unrecorded: true})
	return id
}

// titled reads a new title, which a model may have written.
func (r *parser) titled(data rawjson.Value) {
	if r.Titling != "" && data.Get("source.kind").Is("provider") {
		r.EndSideRequest(r.Titling, "title", "accepted")
		r.Titling = ""
	}
}

func (r *parser) startStep(id string) {
	r.Step = id
	r.Attempt = 0
	r.startAttempt()
}

func (r *parser) startAttempt() {
	r.Sent = r.Clock
	r.Abandoned = ""
}

// attempt describes the model call that is under way.
func (r *parser) attempt(data rawjson.Value) emit.Request {
	if step := r.stepID(data); step != r.Step {
		r.startStep(step)
	}
	return emit.Request{
		ID:       emit.ID(r.Step, "attempt", strconv.Itoa(r.Attempt)),
		Parent:   r.Turn,
		Start:    r.Sent,
		End:      r.Clock,
		Provider: r.Provider,
		Model:    r.Model,
		Effort:   r.Effort,
		Window:   r.Window,
	}
}

// retry reads why an attempt failed.
func (r *parser) retry(data rawjson.Value) {
	request := r.attempt(data)
	if r.Abandoned != "" {
		request.ID = r.Abandoned
	} else {
		r.Attempt++
	}
	request.Fail(cmp.Or(data.Get("failure.message").Text(), data.Get("failure.code").Text()))
	r.Out().Request(request)
	r.startAttempt()
}

func (r *parser) answer(data rawjson.Value) {
	request := r.attempt(data)
	message := data.Get("message")
	if id := message.Get("id"); id.Exists() { // Formats differ in which attempts they record, but not in this.
		request.Alias = emit.ID(r.Step, "message", id.Text())
	}
	request.Provider = cmp.Or(message.Get("source.provider").Text(), request.Provider)
	request.Model = cmp.Or(message.Get("source.model").Text(), request.Model)
	calls := map[string]int{} // How many have had each id.
	for _, block := range message.Get("content").List() {
		switch kind := block.Get("type"); {
		case kind.Is("text"):
			request.Response.AddText(block.Get("text").Text())
		case kind.Is("reasoning"):
			request.Response.AddReasoning(block.Get("text").Text())
		case kind.Is("tool-call"):
			id := block.Get("id").Text()
			request.Response.AddCall(callKey(r.Step, id, calls[id]))
			calls[id]++
		}
	}

	usage := data.Get("usage")
	if !usage.IsObject() {
		usage = streamedUsage(data)
	}
	request.Usage = usageOf(usage)
	r.Out().TimedRequest(request)

	r.Attempt++
	r.startAttempt()
}

func (r *parser) summary(data rawjson.Value) {
	id := r.momentID("compaction")
	r.Out().Request(emit.Request{
		ID:       id,
		Parent:   r.Turn,
		Start:    cmp.Or(r.Compacting, r.Clock),
		End:      r.Clock,
		Provider: cmp.Or(data.Get("provider").Text(), r.Provider),
		Model:    cmp.Or(data.Get("model").Text(), r.Model),
		Purpose:  emit.PurposeCompaction,
		Usage:    usageOf(data.Get("usage")),
	})
	r.Compacted(emit.ID(id, "applied"), producer.Text(data.Get("summary")))
	r.Compacting = 0
	r.Sent = r.Clock
}

// streamedUsage is the last usage chunk in a stream of format 2 or later.
func streamedUsage(data rawjson.Value) (usage rawjson.Value) {
	for _, item := range data.Get("stream").List() {
		if chunk := item.Get("chunk"); chunk.Get("type").Is("usage") {
			usage = chunk.Get("usage")
		}
	}
	return usage
}

func usageOf(usage rawjson.Value) emit.Usage {
	if !usage.IsObject() {
		return emit.Usage{}
	}
	return emit.ExclusiveUsage(model.Tokens{
		Input:      usage.Get("inputTokens").Int(),
		Output:     usage.Get("outputTokens").Int(),
		Reasoning:  usage.Get("reasoningTokens").Int(),
		CacheRead:  usage.Get("cacheReadTokens").Int(),
		CacheWrite: usage.Get("cacheWriteTokens").Int(),
	})
}
