package claude

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

const prefix = "claude_code."

// shortestWait is the least that counts as a wait for permission. Every call has a span for one.
const shortestWait = 500 * time.Millisecond

func rootOf(r *otlp.Record) string {
	return cmp.Or(r.Text("session.id"), r.Resource.Text("session.id"))
}

// writerFor returns a writer for the record's session. If that is a subagent's it describes it,
// as started by a call if one is given.
func writerFor(r *otlp.Record, w emit.Writer, call string) emit.Writer {
	root := rootOf(r)
	agent := r.Text("agent_id")
	w = w.From(r.OriginIn(cli))
	if agent == "" {
		return w.In(root)
	}

	w = w.In(subagent(root, agent))
	session := emit.Session{
		Parent:   root,
		Call:     call,
		Type:     r.Text("agent.name", "agent_type"),
		Workflow: r.Text("workflow.run_id"),
	}
	if parent := r.Text("parent_agent_id"); parent != "" {
		session.Parent = subagent(root, parent)
		w.Session(session)
	} else {
		w.SessionHint(session)
	}
	return w
}

func unlessRedacted(text string) string {
	if text == "<REDACTED>" {
		return ""
	}
	return text
}

func span(r *otlp.Record, w emit.Writer) bool {
	name, ours := strings.CutPrefix(r.Name, prefix)
	if !ours {
		return false
	}
	w = writerFor(r, w, r.Parent)
	span := emit.Span{ID: r.Span, Start: r.Start, End: r.End}
	if r.Text("agent_id") == "" { // A subagent's work lies in its own turn, not in the call that started it.
		span.Parent = r.Parent
	}

	switch name {
	case "interaction":
		turn := turnOf(r.Text("user_prompt"))
		turn.LocalID = true
		turn.Provisional = true // Slash commands have one too.
		w.AsSpan(span).Turn(turn)
	case "llm_request":
		request := requestOf(r, r.Text("query_source_safe", "query_source"))
		stop := r.Text("stop_reason")
		request.Final = stop == "end_turn" || stop == "stop_sequence"
		span.Start = writeRetried(r, w, span.Parent, &request)
		w.AsSpan(span).Request(request)
	case "tool":
		id := r.Text("tool_use_id")
		w.AsSpan(span).ToolCall(emit.ToolCall{Alias: id, LocalID: id == "", Name: toolName(r, id)})
	case "tool.execution": // Subagents sit in it, so it has to be one thing with its call.
		w.ToolExecution(r.Span, r.Parent, r.Error != "" || r.Text("success") == "false")
	case "tool.blocked_on_user":
		if r.End.Sub(r.Start) >= shortestWait {
			w.AsSpan(span).Wait(emit.Wait{Question: "permission"})
		}
	default:
		w.AsSpan(span).Step(emit.Step{Name: name})
	}
	return true
}

// writeRetried states each attempt in a request's span but the last, and returns when that began.
func writeRetried(r *otlp.Record, w emit.Writer, parent string, last *emit.Request) model.Time {
	start := r.Start
	count := 0
	for _, e := range r.Events {
		if e.Name != "gen_ai.request.attempt" {
			continue
		}
		count++
		if count > 1 {
			w.RequestHint(emit.Request{
				ID:      emit.ID(r.Span, strconv.Itoa(count)),
				LocalID: true,
				Parent:  parent,
				Start:   start,
				End:     e.At,
				Model:   last.Model,
				Purpose: last.Purpose,
				Failed:  true,
			})
		}
		start = e.At
	}
	return start
}

// requestOf reads what a request's span and its log event have in common.
func requestOf(r *otlp.Record, querySource string) emit.Request {
	request := emit.Request{
		Alias:      r.Text("request_id"),
		Model:      r.Text("model"),
		Effort:     r.Text("effort"),
		Purpose:    purposeOf(querySource),
		Tier:       tierOf(r.Text("speed"), ""),
		FirstToken: r.Duration(time.Millisecond, "ttft_ms"),
	}
	request.LocalID = request.Alias == ""
	if r.Has("error") || r.Text("success") == "false" {
		request.Fail(strings.TrimSpace(r.Text("status_code") + " " + r.Text("error")))
		return request
	}

	request.Cost = model.Dollars(r.Number("cost_usd"))
	request.GuessedCost = guessesCost(request.Model)
	request.Searched = querySource == webSearchSource
	request.Usage = emit.ExclusiveUsage(model.Tokens{
		Input:        r.Count("input_tokens"),
		Output:       r.Count("output_tokens"),
		CacheRead:    r.Count("cache_read_tokens"),
		CacheWrite:   r.Count("cache_creation_tokens"),
		CacheWrite1h: r.Count("cache_creation_1h_tokens"),
	})
	return request
}

func isOurEvent(r *otlp.Record) bool {
	return strings.HasPrefix(r.Body.Str(), prefix) ||
		strings.HasPrefix(r.Name, prefix) ||
		strings.HasPrefix(r.Scope, "com.anthropic.claude_code") ||
		r.Service == "claude-code" && !strings.Contains(r.Name, ".")
}

func event(r *otlp.Record, w emit.Writer) bool {
	if !isOurEvent(r) {
		return false
	}
	switch name := strings.TrimPrefix(r.Name, prefix); name {
	case "user_prompt":
		if r.Text("delivery.mode") != "mid_turn" {
			promptEvent(r, writerFor(r, w, ""))
		}
	case "api_request", "api_error":
		requestEvent(r, writerFor(r, w, ""))
	case "assistant_response":
		responseEvent(r, writerFor(r, w, ""))
	case "tool_decision", "tool_result":
		toolEvent(r, writerFor(r, w, ""), name)
	case "subagent_completed":
		w = writerFor(r, w, "")
		if agent := r.Text("agent_id"); agent != "" {
			w.TaskChange(emit.TaskChange{
				ID: r.Identity(), At: r.Start, Task: agent, Runs: w.SessionID(), Status: model.StatusDone,
			})
		}
	}
	return true
}

func promptEvent(r *otlp.Record, w emit.Writer) {
	turn := turnOf(r.Text("prompt"))
	turn.ID = cmp.Or(r.Text("message.uuid"), r.Identity())
	turn.Alias = r.Span
	turn.LocalID = true
	turn.Start = r.Start
	turn.Provisional = r.Has("command_name")
	w.Turn(turn)
}

func requestEvent(r *otlp.Record, w emit.Writer) {
	request := requestOf(r, r.Text("query_source"))
	request.ID = cmp.Or(request.Alias, r.Identity())
	request.Start = r.Began()
	request.End = r.Start
	request.Final = r.Span == "" // With tracing off, nothing else would end the turn.
	w.Request(request)
}

func responseEvent(r *otlp.Record, w emit.Writer) {
	id := r.Text("request_id")
	text := unlessRedacted(r.Text("response"))
	if id != "" && emit.Excerpt(text) != "" {
		w.Request(emit.Request{ID: id, Text: text})
	}
}

func toolEvent(r *otlp.Record, w emit.Writer, name string) {
	call := emit.ToolCall{
		ID:     r.Text("tool_use_id"),
		Start:  r.Began(),
		Name:   toolName(r, r.Text("tool_use_id")),
		Input:  r.Text("tool_input"),
		Failed: r.Text("success") == "false" || r.Text("decision") == "reject",
	}
	if name == "tool_result" {
		call.End = r.Start
		call.Output = r.Text("error")
		call.OutputBytes = r.Count("tool_result_size_bytes")
	} else if call.ID == "" {
		return // Nothing would join the decision to its result.
	}
	if call.ID == "" {
		call.ID = r.Identity()
		call.LocalID = true
	} else if call.Name == "" && r.Text("tool_name") == anyMCPTool {
		w.ToolCallHint(emit.ToolCall{ID: call.ID, Name: anyMCPTool})
	}
	w.ToolCall(call)
}

// anyMCPTool is what telemetry may call every tool of the user's MCP servers.
const anyMCPTool = "mcp_tool"

// toolName spells a tool as transcripts do. It is empty where only another report of the call can say which.
func toolName(r *otlp.Record, callID string) string {
	name := r.Text("tool_name")
	if name != anyMCPTool {
		return name
	}
	parameters := rawjson.Parse(r.Text("tool_parameters"))
	server := parameters.Get("mcp_server_name").Text()
	switch {
	case server != "":
		return "mcp__" + server + "__" + parameters.Get("mcp_tool_name").Text()
	case callID != "":
		return ""
	}
	return name
}

func point(r *otlp.Record, w emit.Writer) bool {
	name, ours := strings.CutPrefix(r.Name, prefix)
	if name != "token.usage" && name != "cost.usage" {
		return ours
	}

	p := r.MetricPoint()
	p.Model = r.Text("model")
	switch n := otlp.Whole(r.Value); r.Text("type") {
	case "input":
		p.Tokens.Input = n
	case "output":
		p.Tokens.Output = n
	case "cacheRead":
		p.Tokens.CacheRead = n
	case "cacheCreation":
		p.Tokens.CacheWrite = n
	case "":
		p.Cost = model.Dollars(r.Value)
		p.GuessedCost = guessesCost(p.Model)
	}

	session := rootOf(r)
	origin := r.OriginIn(cli)
	if session == "" {
		p.FormerGroup = emit.ID("metrics", r.Service)
		// A launch is a group already. Naming an hour too would chain overlapping launches into one tree.
		if origin.Labels.Launch == "" {
			// The series of tokens and of dollars stay together, since the latter may price the former.
			origin.Group = emit.ID(p.FormerGroup, "from", emit.TimeID(p.Anchor().Truncate(time.Hour)))
		}
	}
	w.From(origin).In(session).MetricPoint(p)
	return true
}
