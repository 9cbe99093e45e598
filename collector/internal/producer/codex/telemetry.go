package codex

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/internal/model"
)

const prefix = "codex."

// isOurs cannot go by the service alone: each client names its own, and so may anyone.
func isOurs(r *otlp.Record) bool {
	if strings.HasPrefix(r.Scope, "codex_otel") {
		return true
	}
	if r.Resource.Text("telemetry.sdk.language") != "rust" {
		return false
	}
	return strings.HasPrefix(strings.ToLower(r.Service), cli) ||
		strings.HasPrefix(r.Name, prefix) ||
		strings.HasPrefix(r.Text("code.module.name"), "codex_")
}

func writerFor(r *otlp.Record, w emit.Writer) emit.Writer {
	return w.From(r.OriginIn(cli)).In(r.Text("conversation.id"))
}

func span(r *otlp.Record, w emit.Writer) bool {
	if !isOurs(r) {
		return false
	}
	switch {
	case r.Name == "session_task.turn" && r.Has("turn.id"):
		if thread := r.Text("thread.id"); strings.Contains(thread, "-") { // Else it is the number of an OS thread.
			turn := emit.Turn{ID: r.Text("turn.id"), Start: r.Start, End: r.End, Provisional: true}
			writerFor(r, w).In(thread).Turn(turn)
		}
	case r.Text("conversation.id") == "":
	case r.Name == "codex.compaction":
		writerFor(r, w).RequestHint(emit.Request{
			ID: r.Span, LocalID: true, Start: r.Start, End: r.End, Purpose: emit.PurposeCompaction,
		})
	case r.Has("tool_source") && r.Has("call_id"):
		id := r.Text("call_id")
		writerFor(r, w).ToolCallHint(emit.ToolCall{
			ID:       id,
			Start:    r.Start,
			End:      r.End,
			Name:     r.Text("tool_name"), // Only a hint, since it is glued to its namespace.
			Failed:   r.True("aborted"),
			ByScript: isNested(id),
		})
	}
	return true
}

func event(r *otlp.Record, w emit.Writer) bool {
	name, named := strings.CutPrefix(r.Name, prefix)
	if !named || !r.Has("conversation.id", "communication_id") {
		return isOurs(r)
	}
	switch name {
	case "user_prompt":
		turn := emit.Turn{ID: r.Identity(), LocalID: true, Start: r.Start, Prompt: readable(r.Text("prompt"))}
		w = writerFor(r, w)
		w.Turn(turn)
		if r.Service != "codex_exec" && r.Text("originator") != "codex_exec" { // It gives its threads no titles.
			linkTitle(r, w, &turn)
		}
	case "api_request", "websocket_request":
		requestEvent(r, writerFor(r, w))
	case "sse_event", "websocket_event":
		// An answer of no tokens only warms a connection, and is in no rollout.
		if r.Has("input_token_count", "error.message") && r.Text("output_token_count") != "0" {
			writerFor(r, w).TimedRequest(requestOf(r))
		}
	case "tool_decision", "tool_result":
		toolEvent(r, writerFor(r, w))
	case "agent_communication":
		communicationEvent(r, writerFor(r, w))
	}
	return true
}

// requestEvent reads the event for a request's headers: it has failed, or has only begun to answer.
func requestEvent(r *otlp.Record, w emit.Writer) {
	endpoint := r.Text("endpoint")
	if endpoint != "" && !strings.HasSuffix(endpoint, "responses") && !strings.HasSuffix(endpoint, "completions") {
		return
	}
	request := requestOf(r)
	request.Start = r.Began()
	if request.Failed {
		w.TimedRequest(request)
		return
	}
	request.End = 0
	w.RequestHint(request)
}

// requestOf reads the end of a model call. It names the model that truly answered.
func requestOf(r *otlp.Record) emit.Request {
	request := emit.Request{
		ID:      r.Identity(),
		LocalID: true,
		End:     r.Start,
		Model:   r.Text("model"),
		Effort:  r.Text("model_reasoning_effort"),
		Tier:    r.Text("service_tier"),
	}
	if r.Has("input_token_count") {
		request.Billed = r.Start
		request.Usage = emit.InclusiveUsage(model.Tokens{
			Input:      r.Count("input_token_count"),
			CacheRead:  r.Count("cached_token_count"),
			CacheWrite: r.Count("cache_write_token_count"),
			Output:     r.Count("output_token_count"),
			Reasoning:  r.Count("reasoning_token_count"),
		})
	} else if reason := r.Text("error.message"); reason != "" || r.Count("http.response.status_code") >= 400 {
		request.Fail(cmp.Or(reason, r.Text("http.response.status_code")))
	}
	return request
}

func toolEvent(r *otlp.Record, w emit.Writer) {
	tool := emit.ToolCall{
		ID:    cmp.Or(r.Text("call_id"), r.Identity()),
		Start: r.Began(),
		Name:  toolName(r.Text("tool_namespace"), r.Text("tool_name")),
	}
	if decision := r.Text("decision"); decision != "" {
		tool.ByScript = isNested(tool.ID)
		if decision == "denied" || decision == "abort" {
			tool.End = r.Start
			tool.Failed = true
		}
		w.ToolCall(tool)
		return
	}

	tool.End = r.Start
	tool.Input = r.Text("arguments")
	tool.Output = r.Text("output")
	tool.Failed = r.Text("success") == "false" || hasFailed(tool.Name, tool.Output)
	c := writeCall(w, tool)
	writeEffects(w, c, emit.ToolResult{Call: tool.ID, At: tool.End, Output: tool.Output, Failed: tool.Failed})
}

// communicationEvent reads the start or the end of a subagent's task.
func communicationEvent(r *otlp.Record, w emit.Writer) {
	id := r.Text("communication_id")
	sender := r.Text("sender_thread_id")
	receiver := r.Text("receiver_thread_id")
	if sender == "" || receiver == "" {
		return
	}

	switch r.Text("kind") {
	case "spawn":
		w.SessionHint(emit.Session{ID: receiver, Parent: sender, Background: true})
		fallthrough
	case "followup": // The turn that a task starts takes its id.
		w.In(receiver).Turn(emit.Turn{ID: id, LocalID: true, Start: r.Start, Prompt: readable(r.Text("content"))})
	case "result":
		w.In(sender).TaskChange(emit.TaskChange{
			ID: emit.ID(id, "result"), At: r.Start, Task: sender, Runs: sender, Status: model.StatusDone,
		})
	}
}
