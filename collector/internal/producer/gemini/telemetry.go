package gemini

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

const (
	service = "gemini-cli"
	prefix  = "gemini_cli."
)

func isOurs(r *otlp.Record, _ emit.Writer) bool {
	return r.Scope == service || r.Service == service || strings.HasPrefix(r.Name, prefix)
}

func event(r *otlp.Record, w emit.Writer) bool {
	name, named := strings.CutPrefix(r.Name, prefix)
	if !named {
		return isOurs(r, w)
	}
	switch name {
	case "user_prompt":
		writerFor(r, w).Turn(emit.Turn{ID: r.Identity(), LocalID: true, Start: r.Began(), Prompt: r.Text("prompt")})
	case "api_response", "api_error":
		writerFor(r, w).TimedRequest(requestOf(r))
	case "tool_call":
		toolEvent(r, writerFor(r, w))
	case "agent.start", "agent.finish":
		w = writerFor(r, w)
		turn := emit.Turn{ID: taskOf(w.SessionID()), Start: r.Began(), Status: statusOf(r.Text("terminate_reason"))}
		if name == "agent.finish" {
			turn.End = r.Start
		}
		w.Turn(turn)
	case "chat_compression":
		writerFor(r, w).Compaction(emit.Compaction{ID: r.Identity(), LocalID: true, Start: r.Began(), End: r.Start})
	}
	return true
}

// writerFor returns a writer for the record's session, which it describes if that is a subagent's.
func writerFor(r *otlp.Record, w emit.Writer) emit.Writer {
	session := cmp.Or(r.Text("session.id"), r.Resource.Text("session.id"))
	agent := r.Text("agent_id")
	// A subagent's prompts are <agent>#<step>, and the user's <session>########<count>.
	if id, step, _ := strings.Cut(r.Text("prompt_id"), "#"); step != "" && step[0] != '#' {
		agent = id
	}
	if agent != "" && agent != session {
		w.SessionHint(emit.Session{ID: agent, Parent: session, Type: r.Text("agent_name")})
		session = agent
	}
	return w.From(r.OriginIn(cli)).In(session)
}

func toolEvent(r *otlp.Record, w emit.Writer) {
	details := rawjson.Parse(r.Text("metadata"))
	call := emit.ToolCall{
		ID:      r.Identity(),
		LocalID: true,
		Start:   r.Began(),
		End:     r.Start,
		Name:    r.Text("function_name"),
		Server:  r.Text("mcp_server_name"),
		Input:   r.Text("function_args"),
		Output:  r.Text("error"),
		Failed:  r.Text("success") == "false" || details.Get("isError").Bool() || details.Get("exitCode").Int() != 0,
	}
	writeCall(w, call, details.Get("agentId").Text())
}

func requestOf(r *otlp.Record) emit.Request {
	request := emit.Request{
		ID:      r.Identity(),
		LocalID: true,
		Start:   r.Began(),
		End:     r.Start,
		Model:   r.Text("model"),
		Purpose: purposeOf(r.Text("role")),
	}
	if r.Name == prefix+"api_error" || r.Has("error", "error.message") {
		reason := r.Text("error", "error.message")
		reason = cmp.Or(rawjson.Parse(reason).Get("error.message").Text(), reason)
		request.Fail(strings.TrimSpace(r.Text("status_code") + " " + reason))
		return request
	}

	request.Billed = r.Start
	request.Usage = counts{
		input:    r.Count("input_token_count"),
		cached:   r.Count("cached_content_token_count"),
		tool:     r.Count("tool_token_count"),
		output:   r.Count("output_token_count"),
		thoughts: r.Count("thoughts_token_count"),
	}.usage()

	var parts []rawjson.Value
	for _, chunk := range rawjson.Parse(r.Text("response_text")).List() {
		parts = append(parts, chunk.Get("candidates.0.content.parts").List()...)
	}
	addParts(&request.Response, parts)
	request.Final = !slices.ContainsFunc(parts, func(part rawjson.Value) bool { return part.Get("functionCall").Exists() })
	return request
}

// purposeOf names the side request that a role stands for, if it is one.
func purposeOf(role string) string {
	switch purpose, side := strings.CutPrefix(role, "utility_"); {
	case !side:
		return ""
	case purpose == "router":
		return "routing"
	case purpose == "compressor":
		return emit.PurposeCompaction
	case purpose == "summarizer":
		return "summary"
	case purpose == "autocomplete":
		return "suggestion"
	default:
		return purpose
	}
}

func statusOf(reason string) string {
	switch reason {
	case "", "GOAL":
		return ""
	case "ABORTED":
		return model.StatusInterrupted
	}
	return model.StatusFailed
}
