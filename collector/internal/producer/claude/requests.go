package claude

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A block is one piece of a message's content.
type block struct {
	kind, text, thinking, id, name string
	input, content                 rawjson.Value
	failed                         bool
}

func readBlock(value rawjson.Value) (b block) {
	for key, value := range value.Fields() {
		switch key {
		case "type":
			b.kind = value.Text()
		case "text":
			b.text = value.Text()
		case "thinking":
			b.thinking = value.Text()
		case "id", "tool_use_id":
			b.id = value.Text()
		case "name":
			b.name = value.Text()
		case "input":
			b.input = value
		case "content":
			b.content = value
		case "is_error":
			b.failed = value.IsTrue()
		}
	}
	return b
}

// attempt reads the line that Claude Code writes as a request goes out.
func (l *line) attempt() {
	l.Attempt = l.Get("id").Text()
	l.Sent = l.at
	if l.Attempt != "" && purposeOf(l.Get("querySource").Text()) == "" {
		l.w.RequestHint(emit.Request{
			ID:     l.Attempt,
			Parent: l.Turn,
			Start:  l.at,
			Model:  l.Get("params.model").Text(),
			Effort: l.Get("params.output_config.effort").Text(),
		})
	}
}

// failAttempt ends the attempt that awaits its response, or else states one of no length.
func (l *line) failAttempt(reason, requestID string) {
	request := emit.Request{ID: l.uuid, Parent: l.Turn, Start: l.at, End: l.at}
	if l.Attempt != "" {
		request.ID = l.Attempt
		request.Start = l.Sent
	}
	if emit.LooksRandom(requestID) { // It may also be that of a response which broke off.
		request.Alias = requestID
	}
	request.Fail(reason)
	l.w.Issued(request.ID, requestID).Request(request)
	l.Attempt = ""
}

// assistant reads one of the lines of a response, each of which repeats its usage.
func (l *line) assistant() {
	var id, modelName, stop string
	var content, usage rawjson.Value
	for key, value := range l.message.Fields() {
		switch key {
		case "id":
			id = value.Text()
		case "model":
			modelName = value.Text()
		case "stop_reason":
			stop = value.Text()
		case "content":
			content = value
		case "usage":
			usage = value
		}
	}
	if modelName == "<synthetic>" {
		l.synthetic(producer.Text(content))
		return
	}

	tokens, tier, iterations := readUsage(usage)
	part := responseLine{id: cmp.Or(id, l.request, l.uuid), stop: stop, tokens: tokens, content: content}
	request := emit.Request{Parent: l.Turn, Model: modelName, Effort: l.effort, End: l.at}
	if usage.IsObject() {
		request.Usage = emit.ExclusiveUsage(tokens)
		request.Tier = tier
	}
	isFirstLine := !l.continuesResponse(&part)
	if isFirstLine {
		l.beginResponse(&part, &request)
	}
	l.noteResponseLine(&part)
	request.ID = l.Response.Key
	request.Start = l.Response.Began
	request.Billed = l.Response.FirstLine

	calls := l.readResponse(&request.Response, content)
	stopped := stop != "tool_use" && stop != "pause_turn"
	if stop == "" { // Old versions never say why a response stopped: text with no call after it is the answer.
		stopped = request.Response.HasText()
	}
	request.Final = stopped && !calls
	l.writeIterations(&request, iterations)
	l.w.Issued(request.ID, cmp.Or(l.request, part.id)).Request(request)
	if isFirstLine && l.request != "" && request.ID != part.id && !l.Response.Repeats {
		// A side chain's copy, or a gateway's telemetry, may have only the message's id in common with it.
		hint := emit.Request{ID: request.ID, End: l.at, Usage: request.Usage, Final: request.Final}
		l.w.Issued(request.ID, part.id).RequestHint(hint)
	}

	l.Last = l.at
	l.Answered = request.Final
}

// readResponse reads the blocks in a line of a response, and reports whether any is a call.
func (l *line) readResponse(response *emit.Response, content rawjson.Value) (calls bool) {
	*response = emit.ResponseInLine(l.number)
	if l.blockIndex.IsNumber() {
		*response = emit.ResponseFrom(l.blockIndex.Int())
	}
	if !content.IsList() {
		response.AddText(content.Text())
	}
	for value := range content.Items() {
		switch b := readBlock(value); {
		case b.kind == "tool_use":
			response.AddCall(l.toolUse(&b))
			calls = true
		case b.kind == "fallback":
			l.noteRefusal(value)
		case b.thinking != "":
			response.AddReasoning(b.thinking)
		default:
			response.AddText(b.text)
		}
	}
	return calls
}

func readUsage(usage rawjson.Value) (t model.Tokens, tier string, iterations []rawjson.Value) {
	var speed string
	var split int64
	for key, value := range usage.Fields() {
		switch key {
		case "input_tokens":
			t.Input = value.Int()
		case "output_tokens":
			t.Output = value.Int()
		case "cache_read_input_tokens":
			t.CacheRead = value.Int()
		case "cache_creation_input_tokens":
			t.CacheWrite = value.Int()
		case "cache_creation":
			t.CacheWrite1h = value.Field("ephemeral_1h_input_tokens").Int()
			split = t.CacheWrite1h + value.Field("ephemeral_5m_input_tokens").Int()
		case "output_tokens_details":
			t.Reasoning = value.Field("thinking_tokens").Int()
		case "service_tier":
			tier = value.Text()
		case "speed":
			speed = value.Text()
		case "iterations":
			iterations = slices.Collect(value.Items())
		}
	}
	t.CacheWrite = cmp.Or(t.CacheWrite, split)
	return t, tierOf(speed, tier), iterations
}

// synthetic reads a message that no model wrote: a last error, or a filler.
func (l *line) synthetic(text string) {
	l.w.KnownUsage()
	if !l.apiError {
		return
	}
	l.failAttempt(text, l.request)
	l.endTurn(l.at, model.StatusFailed)
	l.Last = l.at
}
