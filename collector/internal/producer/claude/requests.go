package claude

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A block is one piece of a message's content.
type block struct {
	kind, text, thinking, id, name string
	input, content                 rawjson.Node
	failed                         bool
}

func readBlock(value rawjson.Node) (b block) {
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
			b.failed = value.Is("true")
		}
	}
	return b
}

// attempt reads the line that Claude Code writes as a request goes out.
func (l *line) attempt() {
	l.Attempt = l.Get("id").Str
	l.Sent = l.at
	if l.Attempt != "" && purposeOf(l.Get("querySource").Str) == "" {
		f := l.fact(fact.Request, l.Attempt)
		f.Confidence = fact.Guessed
		f.Start = l.at
		f.Model = l.Get("params.model").Str
		f.Effort = l.Get("params.output_config.effort").Str
		l.out.Add(&f)
	}
}

// assistant reads one of the lines of a response, each of which repeats its usage.
func (l *line) assistant() {
	var id, model, stop string
	var content, usage rawjson.Node
	for key, value := range l.message.Fields() {
		switch key {
		case "id":
			id = value.Text()
		case "model":
			model = value.Text()
		case "stop_reason":
			stop = value.Text()
		case "content":
			content = value
		case "usage":
			usage = value
		}
	}
	if model == "<synthetic>" {
		l.synthetic(emit.NodeText(content))
		return
	}
	f := l.fact(fact.Request, cmp.Or(id, l.request, l.uuid))
	if f.Key != l.Message {
		l.begin(&f)
	}
	f.Alias = l.request
	f.Model = model
	f.Effort = l.effort
	f.Start = l.Began
	f.At = l.Heard
	f.End = l.at
	if usage.IsObject() {
		l.use(&f, usage)
	}
	var texts, thoughts []string
	calls := false
	for value := range content.Items() {
		b := readBlock(value)
		texts = append(texts, b.text)
		thoughts = append(thoughts, b.thinking)
		if b.kind == "tool_use" {
			l.toolUse(&b)
			calls = true
		}
	}
	text := cmp.Or(content.Text(), strings.Join(texts, ""))
	emit.Answer(&f, text, strings.Join(thoughts, ""))
	// Old versions never say why a response stopped: text with no call after it is the answer.
	final := !calls && (stop == "" && text != "" || stop != "" && stop != "tool_use" && stop != "pause_turn")
	f.Set(fact.Final, final)
	l.out.Add(&f)
	l.Last = l.at
	l.Answered = final
}

// begin takes note of the first line of a response.
func (l *line) begin(f *fact.Fact) {
	l.Message = f.Key
	l.Heard = l.at
	l.Began = min(cmp.Or(l.Last, l.at), l.at)
	if attempt := cmp.Or(l.reference, l.Attempt); attempt != "" {
		if attempt == l.Attempt {
			l.Began = min(l.Sent, l.at)
		}
		link := l.fact(fact.Request, f.Key)
		link.Confidence = fact.Guessed
		link.Alias = attempt
		l.out.Add(&link)
	}
	l.Attempt = ""
	if !l.Linked {
		f.LinkKey = f.Key
		l.Linked = true
	}
	if l.copiedFrom != "" && l.copiedFrom != l.root && l.agent == "" {
		l.out.Add(&fact.Fact{Kind: fact.Session, Session: l.session, ForkedFrom: l.copiedFrom, Seen: l.at})
	}
}

func (l *line) use(f *fact.Fact, usage rawjson.Node) {
	tokens, tier, iterations := readUsage(usage)
	f.SetUsage(tokens)
	f.Tier = tier
	// An advisor's tokens are listed here alone; the other iterations are already summed.
	for i, iteration := range iterations {
		if iteration.Get("type").Str == "advisor_message" {
			advice := l.fact(fact.Request, f.Key+" advisor "+strconv.Itoa(i))
			advice.Model = iteration.Get("model").Str
			advice.Purpose = "advisor"
			advice.Start = f.Start
			advice.At = f.At
			advice.End = f.End
			tokens, _, _ := readUsage(iteration)
			advice.SetUsage(tokens)
			l.out.Add(&advice)
		}
	}
}

func readUsage(usage rawjson.Node) (t model.Tokens, tier string, iterations []rawjson.Node) {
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
	if !l.apiError {
		return
	}
	f := l.fact(fact.Request, cmp.Or(l.Attempt, l.uuid))
	emit.Failure(&f, text)
	f.Alias = l.request
	f.Start = l.at
	f.End = l.at
	if l.Attempt != "" {
		f.Start = l.Sent
	}
	l.out.Add(&f)
	l.endTurn(l.at, model.StatusFailed)
	l.Attempt = ""
	l.Last = l.at
}
