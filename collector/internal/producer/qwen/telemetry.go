package qwen

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/schemas"
)

const service = "qwen-code"

// isOurs also drops the metrics, and the spans of hooks and of HTTP.
func isOurs(r *otlp.Record, _ emit.Writer) bool {
	return r.Service == service || r.Scope == service || strings.HasPrefix(r.Name, eventPrefix)
}

// writerFor returns a writer for a record's top-level session. What it writes is placed by time, not by trace.
func writerFor(r *otlp.Record, w emit.Writer) emit.Writer {
	session := cmp.Or(r.Text("session.id"), r.Resource.Text("session.id"))
	return w.From(r.OriginIn(cli)).In(session).Untraced()
}

func log(r *otlp.Record, w emit.Writer) bool {
	if !isOurs(r, w) {
		return false
	}
	w = writerFor(r, w)
	switch {
	case r.Name == eventPrefix+"user_prompt":
		w.Turn(emit.Turn{ID: r.Identity(), LocalID: true, Provisional: true, Start: r.Start, Prompt: r.Text("prompt")})
	case callerOf(r.Text("prompt_id")).agent != "":
		writeReport(w, r.Attributes, idOf(r.Attributes), r.Start)
	default:
		writeReport(w, r.Attributes, r.Identity(), r.Start)
	}
	return true
}

// span reads what only spans have: the ends of turns, waits, and cache writes.
func span(r *otlp.Record, w emit.Writer) bool {
	if !isOurs(r, w) || r.True(schemas.Launcher) {
		return false
	}
	w = writerFor(r, w)
	turn := emit.Turn{ID: r.Span, LocalID: true, Start: r.Start, End: r.End}
	switch strings.TrimPrefix(r.Name, eventPrefix) {
	case "interaction":
		turn.Status = statusOf(r.Text("qwen-code.turn_status"))
		w.Turn(turn)
	case "subagent":
		agent := r.Text("qwen-code.subagent.id")
		if agent == "" || callerOf("#"+agent+"#").purpose != "" {
			break
		}
		child := subagent(w.SessionID(), agent)
		w.SessionHint(emit.Session{ID: child, Parent: w.SessionID(), Type: r.Text(genai.AgentName)})
		turn.Status = statusOf(r.Text("qwen-code.subagent.status"))
		w.In(child).Turn(turn)
	case "llm_request":
		requestSpan(r, w)
	case "tool.blocked_on_user":
		if tool := r.Text("tool.name"); !asksPerson(tool) { // The chat has those.
			w.Wait(emit.Wait{ID: r.Span, Start: r.Start, End: r.End, Tool: tool})
		}
	}
	return true
}

func requestSpan(r *otlp.Record, w emit.Writer) {
	if !r.Has(genai.Input) { // A log record tells of the failure.
		return
	}
	tokens := model.Tokens{
		Input:      r.Count(genai.Input),
		Output:     r.Count(genai.Output),
		CacheRead:  r.Count(genai.CacheRead),
		CacheWrite: r.Count("gen_ai.usage.cache_creation.input_tokens", genai.CacheWrite),
		Reasoning:  r.Count("thoughts_token_count"),
	}
	var total int64
	if r.Text(genai.Operation) == "generate_content" || strings.HasPrefix(r.Text(genai.Provider), "gcp.") {
		total = tokens.Input + tokens.Output + tokens.Reasoning
	}
	by := callerOf(r.Text("qwen-code.prompt_id"))
	by.writer(w, r.Attributes).Request(emit.Request{
		ID:      r.Span,
		LocalID: true,
		Start:   r.Start,
		End:     r.End,
		Model:   r.Text(genai.Model, "gen_ai.request.model"),
		Purpose: by.purpose,
		Usage:   usageOf(tokens, total),
	})
}

// statusOf converts how a turn ended.
func statusOf(word string) string {
	switch word {
	case "cancelled", "aborted":
		return model.StatusInterrupted
	case "error", "failed":
		return model.StatusFailed
	}
	return ""
}
