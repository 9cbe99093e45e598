// Package genai reads the OpenTelemetry GenAI conventions, old and new, and
// hmz's own attributes. It takes whatever no other dialect has.
package genai

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/schemas"
)

// Dialect reads every record.
var Dialect = otlp.Dialect{Span: span, Log: log, Point: point}

// The current names, into which other dialects translate.
const (
	Operation    = "gen_ai.operation.name"
	Conversation = "gen_ai.conversation.id"
	AgentName    = "gen_ai.agent.name"
	FlowName     = "gen_ai.workflow.name"
	Provider     = "gen_ai.provider.name"
	Model        = "gen_ai.response.model"
	ResponseID   = "gen_ai.response.id"
	Input        = "gen_ai.usage.input_tokens"
	Output       = "gen_ai.usage.output_tokens"
	CacheRead    = "gen_ai.usage.cache_read.input_tokens"
	CacheWrite   = "gen_ai.usage.cache_write.input_tokens"
	Reasoning    = "gen_ai.usage.reasoning.output_tokens"
	Prompt       = "gen_ai.input.messages"
	Answer       = "gen_ai.output.messages"
	ToolName     = "gen_ai.tool.name"
	ToolInput    = "gen_ai.tool.call.arguments"
	ToolOutput   = "gen_ai.tool.call.result"
	FirstChunk   = "gen_ai.response.time_to_first_chunk"
	HandoffTo    = "gen_ai.handoff.to_agent"       // Not in the conventions, but in wide use.
	Thoughts     = "gen_ai.completion.0.reasoning" // Where the answer does not hold them.
)

const u = "gen_ai.usage."

var (
	answers    = []string{Answer, "gen_ai.completion", "gen_ai.completion.0.content"}
	inputs     = []string{Input, u + "prompt_tokens"}
	outputs    = []string{Output, u + "completion_tokens"}
	cacheReads = []string{
		CacheRead, u + "cache_read_input_tokens", u + "cache_read_tokens", u + "input_cached_tokens",
		u + "input_tokens.cached", u + "details.cache_read_tokens", u + "details.cache_read_input_tokens",
	}
	cacheWrites = []string{
		CacheWrite, u + "cache_creation.input_tokens", u + "cache_creation_input_tokens", u + "cache_write_tokens",
		u + "input_cache_creation", u + "input_tokens.cache_write", u + "details.cache_write_tokens",
		u + "details.cache_creation_input_tokens",
	}
	reasonings = []string{Reasoning, u + "reasoning_tokens", u + "output_tokens.reasoning", "llm.usage.reasoning_tokens"}
	tiers      = []string{
		schemas.ServiceTier, "openai.response.service_tier", "gen_ai.openai.response.service_tier",
		"openai.request.service_tier", "gen_ai.openai.request.service_tier",
	}
)

func begin(r *otlp.Record, kind fact.Kind) fact.Fact {
	f := r.Fact(kind)
	f.Session = r.Text(Conversation, "session.id")
	if f.Session == "" {
		f.Session = r.Resource.Text(Conversation, "session.id")
	}
	return f
}

// Describe makes the fact that a span states.
func Describe(r *otlp.Record) fact.Fact {
	f := begin(r, kindOf(r))
	f.Key = r.Span
	f.ParentKey = r.Parent
	f.Start = r.Start
	f.End = r.End
	f.Seen = r.Observed
	f.Flags |= fact.NoStableID
	if r.End != 0 {
		f.Confidence = fact.Measured
	}
	_, subject, _ := strings.Cut(r.Name, " ")
	switch f.Kind {
	case fact.Flow:
		f.Name = cmp.Or(r.Text(FlowName), subject, r.Name)
		f.Session = ""
	case fact.Turn:
		emit.Prompt(&f, lastText(r.Text(Prompt, "gen_ai.prompt"), "user"))
		f.Name = r.Text(AgentName)
		f.Content.Output = lastText(r.Text(answers...), "assistant")
		usage(r, &f)
		if f.Name == "" && subject != f.Model && strings.HasPrefix(r.Name, "invoke_agent ") {
			f.Name = subject
		}
		f.Set(fact.Person, r.True(schemas.Person) || r.Resource.True(schemas.Person))
		f.Set(fact.Advisor, r.True(schemas.Advisor))
		if f.Is(fact.Launcher) && r.Has(schemas.ExitCode) {
			f.Detail = strconv.FormatInt(r.Count(schemas.ExitCode), 10)
		}
	case fact.Request:
		request(r, &f)
	case fact.Tool:
		emit.Call(&f, cmp.Or(r.Text(ToolName), subject, r.Name), r.Text(ToolInput, "gen_ai.tool.input"))
		f.Content.Output = r.Text(ToolOutput, "gen_ai.tool.output")
	case fact.Handoff:
		f.From = r.Text("gen_ai.handoff.from_agent")
		f.To = r.Text(HandoffTo)
	case fact.Wait:
		f.Title = mask.Title(r.Text(schemas.Waiting))
	default:
		f.Name = r.Name
		f.Content.Input = r.JSON()
	}
	f.Purpose = r.Text(schemas.Purpose)
	if f.Purpose != "" {
		outcome(r, &f)
	}
	if reason := cmp.Or(r.Error, r.Text("error.type")); reason != "" {
		f.Flags |= fact.Failed
		if f.Kind == fact.Turn && strings.Contains(strings.ToLower(r.Text("error.type")), "cancel") { // Also Python's CancelledError.
			f.Status = model.StatusInterrupted
		}
		f.Content.Output = cmp.Or(f.Content.Output, reason)
		if f.Kind == fact.Request {
			f.Title = mask.Title(reason)
		}
	}
	return f
}

func span(r *otlp.Record, out *emit.Out) bool {
	for _, e := range r.Events {
		if strings.HasPrefix(e.Name, "gen_ai.content.") { // Where the oldest conventions put the text.
			r.Include(e.Attributes)
		}
	}
	f := Describe(r)
	out.Add(&f)
	for _, e := range r.Events {
		if strings.HasPrefix(e.Name, "hmz.") {
			inner := *r
			inner.Attributes = e.Attributes
			inner.Name = e.Name
			inner.Start = e.At
			inner.End = 0
			log(&inner, out)
		}
	}
	return true
}

func kindOf(r *otlp.Record) fact.Kind {
	operation := r.Text(Operation)
	if operation == "" {
		operation = strings.ToLower(r.Text("gen_ai.span.kind"))
	}
	switch operation {
	case "chat", "generate_content", "text_completion", "llm":
		return fact.Request
	case "execute_tool", "tool":
		return fact.Tool
	}
	switch {
	case operation == "invoke_workflow":
		return fact.Flow
	case r.Has(schemas.Purpose) && !r.Has(inputs...):
		return fact.Outcome
	case operation == "invoke_agent" || operation == "agent":
		return fact.Turn
	case r.Has(HandoffTo):
		return fact.Handoff
	case r.Has(schemas.Waiting):
		return fact.Wait
	case r.Has(inputs...) || r.Has(outputs...):
		return fact.Request
	}
	return fact.Step
}

func request(r *otlp.Record, f *fact.Fact) {
	usage(r, f)
	if id := r.Text(ResponseID); emit.IsUnique(id) {
		f.Alias = id
		f.Flags = f.Flags &^ fact.NoStableID
	}
	f.Name = r.Text(AgentName)
	f.FirstToken = r.Duration(otlp.Seconds, FirstChunk, "gen_ai.client.operation.time_to_first_chunk")
	answer := r.Text(answers...)
	thoughts := r.Text(Thoughts)
	if thoughts == "" && strings.HasPrefix(answer, "[") {
		thoughts = gjson.Get(answer, `0.parts.#(type=="reasoning").content`).Str
	}
	emit.Answer(f, lastText(answer, "assistant"), thoughts)
}

func usage(r *otlp.Record, f *fact.Fact) {
	f.Model = r.Text(Model, "gen_ai.request.model")
	f.Provider = r.Text(Provider, "gen_ai.system")
	f.Effort = r.Text(schemas.Effort, "gen_ai.request.reasoning.level")
	f.Window = r.Count(schemas.ContextWindow)
	if !r.Has(inputs...) && !r.Has(outputs...) {
		return
	}
	f.Model = cmp.Or(f.Model, r.Text("model"))
	f.Tier = r.Text(tiers...)
	f.Cost = model.Dollars(r.Number(schemas.CostUSD, u+"cost"))
	f.SetInclusiveUsage(model.Tokens{
		Input: r.Count(inputs...), Output: r.Count(outputs...), Reasoning: r.Count(reasonings...),
		CacheRead: r.Count(cacheReads...), CacheWrite: r.Count(cacheWrites...), CacheWrite1h: r.Count(schemas.CacheWrite1h),
	})
}

func outcome(r *otlp.Record, f *fact.Fact) {
	if f.Kind == fact.Request || f.Kind == fact.Outcome {
		f.Status = r.Text(schemas.Outcome)
		f.Detail = r.Text(schemas.OutcomeDetail)
	}
}

// lastText is the text of a role's last message in a JSON list of messages.
// Anything else is taken as the text itself.
func lastText(messages, role string) string {
	if !strings.HasPrefix(messages, "[") {
		return messages
	}
	text := ""
	listed := false
	for message := range rawjson.Value(messages).Items() {
		var speaker string
		var parts, content rawjson.Value
		for key, value := range message.Fields() {
			switch key {
			case "role":
				speaker = value.Text()
			case "parts":
				parts = value
			case "content":
				content = value
			}
		}
		listed = listed || speaker != ""
		if speaker == role {
			text = cmp.Or(textOf(parts), emit.RawText(content), text)
		}
	}
	if !listed {
		return messages
	}
	return text
}

func textOf(parts rawjson.Value) string {
	var texts []string
	for part := range parts.Items() {
		var kind, content rawjson.Value
		for key, value := range part.Fields() {
			switch key {
			case "type":
				kind = value
			case "content":
				content = value
			}
		}
		if kind == `"text"` {
			texts = append(texts, content.Text())
		}
	}
	return strings.Join(texts, "\n")
}
