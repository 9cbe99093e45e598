package codex

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// Dialect reads Codex's log events, and the few of its spans that say more.
// Its metrics name no thread, and only repeat the events.
var Dialect = otlp.Dialect{Span: span, Log: event, Point: func(r *otlp.Record, _ *emit.Out) bool { return isOurs(r) }}

const prefix = "codex."

// isOurs cannot go by the service alone: each client names its own, and so may anyone.
func isOurs(r *otlp.Record) bool {
	return strings.HasPrefix(r.Scope, "codex_otel") || r.Resource.Text("telemetry.sdk.language") == "rust" &&
		(strings.HasPrefix(strings.ToLower(r.Service), cli) || strings.HasPrefix(r.Name, prefix) ||
			strings.HasPrefix(r.Text("code.module.name"), "codex_"))
}

func begin(r *otlp.Record, kind fact.Kind, key string) fact.Fact {
	f := r.Fact(kind)
	f.Key = key
	f.Session = r.Text("conversation.id")
	f.CLI = cli
	return f
}

func span(r *otlp.Record, out *emit.Out) bool {
	if !isOurs(r) {
		return false
	}
	var f fact.Fact
	switch {
	case r.Name == "session_task.turn" && r.Has("turn.id"):
		f = begin(r, fact.Turn, r.Text("turn.id"))
		f.Session = r.Text("thread.id")
		f.Flags |= fact.Provisional
		if !strings.Contains(f.Session, "-") { // Only the number of an OS thread.
			return true
		}
	case r.Name == "codex.compaction":
		f = begin(r, fact.Request, r.Span)
		f.Confidence = fact.Guessed
		f.Purpose = "compaction"
		f.Flags |= fact.NoStableID
	case r.Has("tool_source") && r.Has("call_id"):
		f = begin(r, fact.Tool, r.Text("call_id"))
		f.Confidence = fact.Guessed
		f.Name = r.Text("tool_name")
		if isNested(f.Key) { // The name is glued to its namespace.
			f.Kind = fact.Step
		}
		f.Set(fact.Failed, r.True("aborted"))
	}
	f.Start = r.Start
	f.End = r.End
	if f.Session != "" {
		out.Add(&f)
	}
	return true
}

func event(r *otlp.Record, out *emit.Out) bool {
	name, named := strings.CutPrefix(r.Name, prefix)
	if !named || !r.Has("conversation.id", "communication_id") {
		return isOurs(r)
	}
	var f fact.Fact
	began := r.Start - r.Duration(otlp.Milliseconds, "duration_ms")
	switch name {
	case "user_prompt":
		f = begin(r, fact.Turn, r.Identity())
		emit.Prompt(&f, readable(r.Text("prompt")))
		f.Start = r.Start
		f.Flags |= fact.NoStableID
	case "api_request", "websocket_request":
		if endpoint := r.Text("endpoint"); endpoint != "" && !strings.HasSuffix(endpoint, "responses") && !strings.HasSuffix(endpoint, "completions") {
			return true
		}
		f = request(r)
		f.Start = began
		if !f.Is(fact.Failed) { // It has only begun to answer.
			f.Confidence = fact.Guessed
			f.End = 0
		}
	case "sse_event", "websocket_event":
		// An answer of no tokens only warms a connection, and is in no rollout.
		if !r.Has("input_token_count", "error.message") || r.Text("output_token_count") == "0" {
			return true
		}
		f = request(r)
	case "tool_decision", "tool_result":
		f = begin(r, fact.Tool, cmp.Or(r.Text("call_id"), r.Identity()))
		f.Start = began
		tool(r, &f, out)
	case "agent_communication":
		communication(r, out)
		return true
	default:
		return true
	}
	out.Add(&f)
	return true
}

// request reads the end of a model call. It names the model that truly answered.
func request(r *otlp.Record) fact.Fact {
	f := begin(r, fact.Request, r.Identity())
	f.Confidence = fact.Measured
	f.End = r.Start
	f.Flags |= fact.NoStableID
	f.Model = r.Text("model")
	f.Effort = r.Text("model_reasoning_effort")
	f.Tier = r.Text("service_tier")
	if r.Has("input_token_count") {
		f.At = r.Start
		f.SetInclusiveUsage(model.Tokens{
			Input: r.Count("input_token_count"), CacheRead: r.Count("cached_token_count"), CacheWrite: r.Count("cache_write_token_count"),
			Output: r.Count("output_token_count"), Reasoning: r.Count("reasoning_token_count"),
		})
	} else if reason := r.Text("error.message"); reason != "" || r.Count("http.response.status_code") >= 400 {
		emit.Failure(&f, cmp.Or(reason, r.Text("http.response.status_code")))
	}
	return f
}

func tool(r *otlp.Record, f *fact.Fact, out *emit.Out) {
	name := toolName(r.Text("tool_namespace"), r.Text("tool_name"))
	if decision := r.Text("decision"); decision != "" {
		f.Name = name
		if isNested(f.Key) {
			f.Kind = fact.Step
		}
		if decision == "denied" || decision == "abort" {
			f.End = r.Start
			f.Flags |= fact.Failed
		}
		return
	}
	f.End = r.Start
	f.Set(fact.Failed, r.Text("success") == "false")
	conclude(f, describe(f, name, r.Text("arguments"), out), r.Text("output"), out)
}

// communication reads the start or the end of a subagent's task.
func communication(r *otlp.Record, out *emit.Out) {
	id := r.Text("communication_id")
	sender := r.Text("sender_thread_id")
	receiver := r.Text("receiver_thread_id")
	if sender == "" || receiver == "" {
		return
	}
	f := begin(r, fact.Turn, id) // The turn that a task starts takes its id.
	f.Start = r.Start
	switch r.Text("kind") {
	case "spawn":
		out.Add(&fact.Fact{Kind: fact.Session, Flags: fact.Background, Session: receiver, ParentSession: sender})
		fallthrough
	case "followup":
		emit.Prompt(&f, readable(r.Text("content")))
		f.Session = receiver
		f.Flags |= fact.NoStableID
	case "result":
		f.Kind = fact.Task
		f.Session = sender
		f.Series = sender
		f.To = sender
		f.Status = model.StatusDone
		f.Key += " result"
	default:
		return
	}
	out.Add(&f)
}
