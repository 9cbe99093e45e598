package opencode

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// Dialect reads opencode's model and tool spans, and the logs of its loop. It
// sends hundreds of other spans for each of those.
var Dialect = otlp.Dialect{Span: span, Log: event}

func isOurs(r *otlp.Record) bool { return r.Scope == cli || r.Service == cli }

func begin(r *otlp.Record, kind fact.Kind, session string) fact.Fact {
	f := r.Fact(kind)
	f.Key = r.Span
	f.Session = session
	f.CLI = cli
	f.Flags |= fact.NoStableID
	return f
}

func span(r *otlp.Record, out *emit.Out) bool {
	if !isOurs(r) {
		return false
	}
	if r.Name != "ai.toolCall" && !strings.HasSuffix(r.Name, ".doStream") && !strings.HasSuffix(r.Name, ".doGenerate") {
		return true
	}
	f := begin(r, fact.Request, r.Text("session.id", "ai.telemetry.metadata.sessionId"))
	f.Start = r.Start
	f.End = r.End
	if r.Name == "ai.toolCall" {
		result := gjson.Parse(r.Text("ai.toolCall.result"))
		f.ParentKey = r.Parent
		f.Content.Output = cmp.Or(r.Error, result.Get("output").Str)
		f.Set(fact.Failed, r.Error != "")
		describe(&f, r.Text("ai.toolCall.name"), r.Text("ai.toolCall.args"), result.Get("metadata"), out)
	} else {
		request(r, &f)
	}
	if parent := r.Text("ai.request.headers.x-opencode-parent-session-id"); parent != "" {
		out.Add(&fact.Fact{Kind: fact.Session, Session: f.Session, ParentSession: parent})
	}
	out.Add(&f)
	return true
}

func request(r *otlp.Record, f *fact.Fact) {
	const u = "ai.usage."
	f.Confidence = fact.Measured
	f.Model = r.Text("ai.model.id")
	f.FirstToken = r.Duration(otlp.Milliseconds, "ai.response.msToFirstChunk")
	if !r.Has("ai.prompt.tools") && strings.Contains(r.Text("ai.prompt.messages"), `"Generate a title for this conversation`) {
		f.Purpose = "title"
	}
	if r.Has(u+"inputTokens", u+"outputTokens") {
		f.SetInclusiveUsage(model.Tokens{
			Input: r.Count(u + "inputTokens"), CacheWrite: r.Count(u + "inputTokenDetails.cacheWriteTokens"),
			CacheRead: r.Count(u+"inputTokenDetails.cacheReadTokens", u+"cachedInputTokens"),
			Output:    r.Count(u + "outputTokens"), Reasoning: r.Count(u+"outputTokenDetails.reasoningTokens", u+"reasoningTokens"),
		})
	}
	emit.Answer(f, r.Text("ai.response.text"), r.Text("ai.response.reasoning"))
	if r.Error != "" {
		emit.Failure(f, r.Error)
	} else {
		f.Set(fact.Final, isFinal(r.Text("ai.response.finishReason")))
	}
}

// event reads a log whose body is a message and a JSON object. All of one
// turn's loop is logged within one span.
func event(r *otlp.Record, out *emit.Out) bool {
	if !isOurs(r) {
		return false
	}
	body := gjson.Parse(r.Body.AsString())
	text := body.Get("0").Str
	fields := gjson.Parse(body.Get("1").String())
	f := begin(r, fact.Turn, fields.Get(`session\.id`).Str)
	f.Flags |= fact.Provisional
	switch {
	case f.Session == "":
		return true
	case text == "loop" && fields.Get("step").Int() == 0:
		f.Key = cmp.Or(r.Span, r.Identity())
		f.Start = r.Start
	case text == "exiting loop" && r.Span != "":
		f.End = r.Start
	case text == "stream" && fields.Get("mode").Str == "subagent":
		f = fact.Fact{Kind: fact.Session, Session: f.Session, Name: fields.Get("agent").Str}
	default:
		return true
	}
	out.Add(&f)
	return true
}
