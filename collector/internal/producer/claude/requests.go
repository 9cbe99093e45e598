package claude

import (
	"cmp"
	"slices"
	"strconv"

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
	request := emit.Request{ID: l.uuid, Alias: requestID, Parent: l.Turn, Start: l.at, End: l.at}
	if l.Attempt != "" {
		request.ID = l.Attempt
		request.Start = l.Sent
	}
	request.Fail(reason)
	l.w.Request(request)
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

	request := emit.Request{
		ID:     cmp.Or(id, l.request, l.uuid),
		Alias:  l.request,
		Parent: l.Turn,
		Model:  modelName,
		Effort: l.effort,
		End:    l.at,
	}
	if request.ID != l.Message {
		l.beginResponse(&request)
	}
	request.Start = l.Began
	request.Billed = l.FirstLine
	if usage.IsObject() {
		l.setUsage(&request, usage)
	}

	calls := l.readResponse(&request.Response, content)
	stopped := stop != "tool_use" && stop != "pause_turn"
	if stop == "" { // Old versions never say why a response stopped: text with no call after it is the answer.
		stopped = request.Response.HasText()
	}
	request.Final = stopped && !calls
	l.w.Request(request)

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
		case b.thinking != "":
			response.AddReasoning(b.thinking)
		default:
			response.AddText(b.text)
		}
	}
	return calls
}

// beginResponse takes note of the first line of a response.
func (l *line) beginResponse(request *emit.Request) {
	l.Message = request.ID
	l.Model = request.Model
	l.FirstLine = l.at
	l.Began = min(cmp.Or(l.Last, l.at), l.at)

	if attempt := cmp.Or(l.reference, l.Attempt); attempt != "" {
		if attempt == l.Attempt {
			l.Began = min(l.Sent, l.at)
		}
		l.w.RequestHint(emit.Request{ID: request.ID, Alias: attempt, Parent: l.Turn})
	}
	l.Attempt = ""

	request.LinksForks = !l.Linked
	l.Linked = true
	if l.copiedFrom != "" && l.copiedFrom != l.root && l.agent == "" {
		l.w.SessionHint(emit.Session{ForkedFrom: l.copiedFrom, Updated: l.at})
	}
}

// setUsage gives a request its usage, and states the advisor's requests within it.
func (l *line) setUsage(request *emit.Request, usage rawjson.Value) {
	tokens, tier, iterations := readUsage(usage, &request.Billing)
	request.Usage = emit.ExclusiveUsage(tokens)
	request.Tier = tier

	// An advisor's tokens are listed here alone; the other iterations are already summed.
	for i, iteration := range iterations {
		if !iteration.Get("type").Is("advisor_message") {
			continue
		}
		tokens, _, _ := readUsage(iteration, new(emit.Billing))
		l.w.Request(emit.Request{
			ID:      emit.ID(request.ID, "advisor", strconv.Itoa(i)),
			Parent:  l.Turn,
			Start:   request.Start,
			End:     request.End,
			Billed:  request.Billed,
			Model:   iteration.Get("model").Text(),
			Purpose: "advisor",
			Usage:   emit.ExclusiveUsage(tokens),
			Billing: emit.Billing{USOnly: request.USOnly},
		})
	}
}

func readUsage(usage rawjson.Value, billing *emit.Billing) (t model.Tokens, tier string, iterations []rawjson.Value) {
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
		default:
			readBilling(billing, key, value)
		}
	}
	t.CacheWrite = cmp.Or(t.CacheWrite, split)
	return t, tierOf(speed, tier), iterations
}

// synthetic reads a message that no model wrote: a last error, or a filler.
func (l *line) synthetic(text string) {
	if !l.apiError {
		return
	}
	l.failAttempt(text, l.request)
	l.endTurn(l.at, model.StatusFailed)
	l.Last = l.at
}
