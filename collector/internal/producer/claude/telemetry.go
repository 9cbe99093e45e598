package claude

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// Dialect reads Claude Code's spans, log events and metrics.
var Dialect = otlp.Dialect{Span: span, Log: event, Point: point}

const prefix = "claude_code."

// begin starts a fact in the record's session, and describes a subagent's.
func begin(r *otlp.Record, out *emit.Out, kind fact.Kind, above string) fact.Fact {
	f := r.Fact(kind)
	root := cmp.Or(r.Text("session.id"), r.Resource.Text("session.id"))
	f.Session = root
	f.ParentKey = above
	f.CLI = cli
	agent := r.Text("agent_id")
	if agent == "" {
		return f
	}
	f.Session = subagent(root, agent)
	f.ParentKey = ""
	s := fact.Fact{Kind: fact.Session, Session: f.Session, ParentSession: root, Name: r.Text("agent.name", "agent_type"), Series: r.Text("workflow.run_id")}
	if parent := r.Text("parent_agent_id"); parent != "" {
		s.ParentSession = subagent(root, parent)
		s.Confidence = fact.Stated
	}
	if out.Source == fact.FromSpan {
		s.ParentKey = above
	}
	out.Add(&s)
	return f
}

func content(text string) string {
	if text == "<REDACTED>" {
		return ""
	}
	return text
}

func span(r *otlp.Record, out *emit.Out) bool {
	name, ours := strings.CutPrefix(r.Name, prefix)
	if !ours {
		return false
	}
	f := begin(r, out, fact.Step, r.Parent)
	f.Confidence = fact.Measured
	f.Key = r.Span
	f.Start = r.Start
	f.End = r.End
	switch name {
	case "interaction": // Slash commands have one too.
		prompt(&f, r.Text("user_prompt"))
		f.Flags |= fact.NoStableID | fact.Provisional
	case "llm_request":
		request(r, &f, r.Text("query_source_safe", "query_source"))
		stop := r.Text("stop_reason")
		f.Set(fact.Final, stop == "end_turn" || stop == "stop_sequence")
		attempts(r, &f, out)
	case "tool":
		f.Kind = fact.Tool
		f.Name = r.Text("tool_name")
		f.Alias = r.Text("tool_use_id")
		f.Set(fact.NoStableID, f.Alias == "")
	case "tool.execution": // Subagents sit in it, so it has to be one thing with its call.
		f = fact.Fact{Kind: fact.Tool, Key: r.Span, Alias: r.Parent, LinkKey: f.Session, Trace: r.Trace, Flags: fact.NoStableID}
		f.Set(fact.Failed, r.Error != "" || r.Text("success") == "false")
	case "tool.blocked_on_user": // Every call has one, however short.
		if r.End-r.Start < otlp.Seconds/2 {
			return true
		}
		f.Kind = fact.Wait
		f.Title = "permission"
	default:
		f.Name = name
	}
	out.Add(&f)
	return true
}

// attempts draws each retried attempt of a request apart from its last.
func attempts(r *otlp.Record, f *fact.Fact, out *emit.Out) {
	count := 0
	for _, e := range r.Events {
		if e.Name != "gen_ai.request.attempt" {
			continue
		}
		count++
		if count > 1 {
			out.Add(&fact.Fact{
				Kind: fact.Request, Flags: fact.Failed | fact.NoStableID, Key: r.Span + " " + strconv.Itoa(count), ParentKey: f.ParentKey, Session: f.Session,
				Trace: f.Trace, Labels: f.Labels, Model: f.Model, Purpose: f.Purpose, Start: f.Start, End: e.At,
			})
		}
		f.Start = e.At
	}
}

func request(r *otlp.Record, f *fact.Fact, source string) {
	f.Kind = fact.Request
	f.Alias = r.Text("request_id")
	f.Model = r.Text("model")
	f.Effort = r.Text("effort")
	f.Purpose = purposeOf(source)
	f.Tier = tierOf(r.Text("speed"), "")
	f.FirstToken = r.Duration(otlp.Milliseconds, "ttft_ms")
	f.Set(fact.NoStableID, f.Alias == "")
	if r.Has("error") || r.Text("success") == "false" {
		emit.Failure(f, strings.TrimSpace(r.Text("status_code")+" "+r.Text("error")))
		return
	}
	f.Cost = model.Dollars(r.Number("cost_usd"))
	f.SetUsage(model.Tokens{
		Input: r.Count("input_tokens"), Output: r.Count("output_tokens"), CacheRead: r.Count("cache_read_tokens"),
		CacheWrite: r.Count("cache_creation_tokens"), CacheWrite1h: r.Count("cache_creation_1h_tokens"),
	})
}

func event(r *otlp.Record, out *emit.Out) bool {
	if !strings.HasPrefix(r.Body.Str(), prefix) && !strings.HasPrefix(r.Name, prefix) &&
		!strings.HasPrefix(r.Scope, "com.anthropic.claude_code") && (r.Service != "claude-code" || strings.Contains(r.Name, ".")) {
		return false
	}
	var f fact.Fact
	began := r.Start - r.Duration(otlp.Milliseconds, "duration_ms")
	switch name := strings.TrimPrefix(r.Name, prefix); name {
	case "user_prompt":
		if r.Text("delivery.mode") == "mid_turn" {
			return true
		}
		f = begin(r, out, fact.Turn, "")
		prompt(&f, r.Text("prompt"))
		f.Key = cmp.Or(r.Text("message.uuid"), r.Identity())
		f.Alias = r.Span
		f.Start = r.Start
		f.Flags |= fact.NoStableID
		f.Set(fact.Provisional, r.Has("command_name"))
	case "api_request", "api_error":
		f = begin(r, out, fact.Request, "")
		request(r, &f, r.Text("query_source"))
		f.Key = cmp.Or(f.Alias, r.Identity())
		f.Start = began
		f.End = r.Start
		f.Set(fact.Final, r.Span == "") // With tracing off, nothing else would end the turn.
	case "assistant_response":
		f = begin(r, out, fact.Request, "")
		emit.Answer(&f, content(r.Text("response")), "")
		f.Key = r.Text("request_id")
		if f.Key == "" || f.Title == "" {
			return true
		}
	case "tool_decision", "tool_result":
		f = begin(r, out, fact.Tool, "")
		emit.Call(&f, r.Text("tool_name"), r.Text("tool_input"))
		f.Key = r.Text("tool_use_id")
		f.Start = began
		if name == "tool_result" {
			f.End = r.Start
			f.Content.Output = r.Text("error")
		} else if f.Key == "" {
			return true
		}
		f.Set(fact.Failed, r.Text("success") == "false" || r.Text("decision") == "reject")
		if f.Key == "" {
			f.Key = r.Identity()
			f.Flags |= fact.NoStableID
		}
	case "subagent_completed":
		f = begin(r, out, fact.Task, "")
		f.Key = r.Identity()
		f.Series = r.Text("agent_id")
		f.To = f.Session
		f.Status = model.StatusDone
		f.Start = r.Start
		if f.Series == "" {
			return true
		}
	default:
		return true
	}
	out.Add(&f)
	return true
}

func point(r *otlp.Record, out *emit.Out) bool {
	name, ours := strings.CutPrefix(r.Name, prefix)
	if name != "token.usage" && name != "cost.usage" {
		return ours
	}
	f := r.Meter()
	f.Session = cmp.Or(r.Text("session.id"), r.Resource.Text("session.id"))
	f.Model = r.Text("model")
	f.CLI = cli
	switch n := otlp.Whole(r.Value); r.Text("type") {
	case "input":
		f.Tokens.Input = n
	case "output":
		f.Tokens.Output = n
	case "cacheRead":
		f.Tokens.CacheRead = n
	case "cacheCreation":
		f.Tokens.CacheWrite = n
	case "":
		f.Cost = model.Dollars(r.Value)
	}
	if f.Session == "" {
		f.LinkKey = "metrics " + r.Service
		f.Flags |= fact.Sessionless
	}
	out.Add(&f)
	return true
}
