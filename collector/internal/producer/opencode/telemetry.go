package opencode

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

func isOurs(r *otlp.Record) bool { return r.Scope == cli || r.Service == cli }

// senderOf names the program that sent a span or a log of the loop. Kilo calls itself opencode, but its
// versions begin at 7, and opencode has sent no such record since its version 2.
func senderOf(r *otlp.Record) string {
	major, _, _ := strings.Cut(r.Resource.Text("service.version"), ".")
	if number, _ := strconv.Atoi(major); number >= 7 { // What is no number is not Kilo's.
		return kilo
	}
	return cli
}

// providerOf drops the name of the API from one such as "openai.responses" or "google.vertex.chat".
func providerOf(name string) string {
	if api := strings.LastIndexByte(name, '.'); api >= 0 {
		name = name[:api]
	}
	return strings.ReplaceAll(name, ".", "-")
}

func span(r *otlp.Record, w emit.Writer) bool {
	if !isOurs(r) {
		return false
	}
	isCall := r.Name == "ai.toolCall"
	if !isCall && !strings.HasSuffix(r.Name, ".doStream") && !strings.HasSuffix(r.Name, ".doGenerate") {
		return true
	}

	w = w.From(r.OriginIn(senderOf(r))).In(r.Text("session.id", "ai.telemetry.metadata.sessionId"))
	if parent := r.Text("ai.request.headers.x-opencode-parent-session-id"); parent != "" {
		w.SessionHint(emit.Session{Parent: parent})
	}
	if isCall {
		toolSpan(r, w)
	} else {
		w.TimedRequest(requestOf(r))
	}
	return true
}

func toolSpan(r *otlp.Record, w emit.Writer) {
	result := rawjson.Parse(r.Text("ai.toolCall.result"))
	call := emit.ToolCall{
		ID:      r.Span,
		LocalID: true,
		Parent:  r.Parent,
		Start:   r.Start,
		End:     r.End,
		Name:    r.Text("ai.toolCall.name"),
		Input:   r.Text("ai.toolCall.args"),
		Output:  cmp.Or(r.Error, result.Get("output").Text()),
		Failed:  r.Error != "",
	}
	writeCall(w, call, result.Get("metadata"))
}

func requestOf(r *otlp.Record) emit.Request {
	request := emit.Request{
		ID:         r.Span,
		LocalID:    true,
		Start:      r.Start,
		End:        r.End,
		FirstToken: r.Duration(time.Millisecond, "ai.response.msToFirstChunk"),
		Model:      r.Text("ai.model.id"),
		Provider:   providerOf(r.Text("ai.model.provider")),
		Text:       r.Text("ai.response.text"),
		Reasoning:  r.Text("ai.response.reasoning"),
	}
	const titlePrompt = `"Generate a title for this conversation`
	if !r.Has("ai.prompt.tools") && strings.Contains(r.Text("ai.prompt.messages"), titlePrompt) {
		request.Purpose = "title"
	}

	const usage = "ai.usage."
	if r.Has(usage+"inputTokens", usage+"outputTokens") {
		request.Usage = emit.InclusiveUsage(model.Tokens{
			Input:      r.Count(usage + "inputTokens"),
			CacheWrite: r.Count(usage + "inputTokenDetails.cacheWriteTokens"),
			CacheRead:  r.Count(usage+"inputTokenDetails.cacheReadTokens", usage+"cachedInputTokens"),
			Output:     r.Count(usage + "outputTokens"),
			Reasoning:  r.Count(usage+"outputTokenDetails.reasoningTokens", usage+"reasoningTokens"),
		})
	}

	if r.Error != "" {
		request.Fail(r.Error)
	} else {
		request.Final = isFinal(r.Text("ai.response.finishReason"))
	}
	return request
}

// event reads a log whose body is a message and a JSON object. All of one
// turn's loop is logged within one span.
func event(r *otlp.Record, w emit.Writer) bool {
	if !isOurs(r) {
		return false
	}
	body := rawjson.Parse(r.Body.AsString())
	fields := rawjson.Parse(body.Get("1").String())
	session := fields.Field("session.id").Text()
	if session == "" {
		return true
	}

	w = w.From(r.OriginIn(senderOf(r))).In(session)
	switch text := body.Get("0").Text(); {
	case text == "loop" && fields.Get("step").Int() == 0:
		w.Turn(emit.Turn{ID: cmp.Or(r.Span, r.Identity()), LocalID: true, Start: r.Start, Provisional: true})
	case text == "exiting loop" && r.Span != "":
		w.Turn(emit.Turn{ID: r.Span, LocalID: true, End: r.Start, Provisional: true})
	case text == "stream" && fields.Get("mode").Is("subagent"):
		w.SessionHint(emit.Session{Type: fields.Get("agent").Text()})
	}
	return true
}
