package gemini

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// Dialect reads Gemini CLI's log events. Its spans and metrics repeat them, with less.
var Dialect = otlp.Dialect{Span: isOurs, Log: event, Point: isOurs}

const (
	service = "gemini-cli"
	prefix  = "gemini_cli."
)

func isOurs(r *otlp.Record, _ *emit.Out) bool {
	return r.Scope == service || r.Service == service || strings.HasPrefix(r.Name, prefix)
}

func event(r *otlp.Record, out *emit.Out) bool {
	name, named := strings.CutPrefix(r.Name, prefix)
	if !named {
		return isOurs(r, out)
	}
	var f fact.Fact
	switch name {
	case "user_prompt":
		f = begin(r, fact.Turn, out)
		emit.Prompt(&f, r.Text("prompt"))
		f.End = 0
	case "api_response", "api_error":
		f = begin(r, fact.Request, out)
		request(r, &f)
	case "tool_call":
		f = begin(r, fact.Tool, out)
		details := gjson.Parse(r.Text("metadata"))
		f.Content.Output = r.Text("error")
		f.Set(fact.Failed, r.Text("success") == "false" || details.Get("isError").Bool() || details.Get("exitCode").Int() != 0)
		describe(&f, r.Text("function_name"), r.Text("function_args"), out)
		launched(&f, details.Get("agentId").Str, out)
	case "agent.start", "agent.finish":
		f = begin(r, fact.Turn, out)
		f.Key = taskOf(f.Session)
		f.Status = statusOf(r.Text("terminate_reason"))
		if name == "agent.start" {
			f.End = 0
		}
		f.Flags &^= fact.NoStableID
	case "chat_compression":
		f = begin(r, fact.Event, out)
		f.Name = "compacted"
	default:
		return true
	}
	out.Add(&f)
	return true
}

// begin starts a fact that ends with the record, and describes a subagent's session.
func begin(r *otlp.Record, kind fact.Kind, out *emit.Out) fact.Fact {
	f := r.Fact(kind)
	f.Key = r.Identity()
	f.Session = cmp.Or(r.Text("session.id"), r.Resource.Text("session.id"))
	f.CLI = cli
	f.Start = r.Start - r.Duration(otlp.Milliseconds, "duration_ms")
	f.End = r.Start
	f.Flags |= fact.NoStableID
	agent := r.Text("agent_id")
	// A subagent's prompts are <agent>#<step>, and the user's <session>########<count>.
	if id, step, _ := strings.Cut(r.Text("prompt_id"), "#"); step != "" && step[0] != '#' {
		agent = id
	}
	if agent != "" && agent != f.Session {
		out.Add(&fact.Fact{Kind: fact.Session, Session: agent, ParentSession: f.Session, Name: r.Text("agent_name")})
		f.Session = agent
	}
	return f
}

func request(r *otlp.Record, f *fact.Fact) {
	f.Confidence = fact.Measured
	f.Model = r.Text("model")
	f.Purpose = purposeOf(r.Text("role"))
	if r.Name == prefix+"api_error" || r.Has("error", "error.message") {
		reason := r.Text("error", "error.message")
		emit.Failure(f, strings.TrimSpace(r.Text("status_code")+" "+cmp.Or(gjson.Get(reason, "error.message").Str, reason)))
		return
	}
	f.At = r.Start
	use(f, r.Count("input_token_count"), r.Count("cached_content_token_count"), r.Count("tool_token_count"),
		r.Count("output_token_count"), r.Count("thoughts_token_count"))
	var said strings.Builder
	calls := false
	for _, chunk := range gjson.Parse(r.Text("response_text")).Array() {
		for _, part := range chunk.Get("candidates.0.content.parts").Array() {
			calls = calls || part.Get("functionCall").Exists()
			if !part.Get("thought").Bool() {
				said.WriteString(part.Get("text").Str)
			}
		}
	}
	emit.Answer(f, said.String(), "")
	f.Set(fact.Final, !calls)
}

// purposeOf names the side request that a role stands for, if it is one.
func purposeOf(role string) string {
	switch purpose, side := strings.CutPrefix(role, "utility_"); {
	case !side:
		return ""
	case purpose == "router":
		return "routing"
	case purpose == "compressor":
		return "compaction"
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
