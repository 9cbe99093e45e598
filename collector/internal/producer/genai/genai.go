// Package genai reads the OpenTelemetry GenAI conventions, old and new, and
// hmz's own attributes. It takes whatever no other dialect has.
package genai

import (
	"cmp"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/schemas"
)

// Producer is whatever follows the conventions. Its dialect takes every record.
var Producer = producer.Producer{Name: "genai", Dialect: otlp.Dialect{Span: span, Log: log, Point: point}}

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

const u = "gen_ai.usage." // The prefix of the names below.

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

func sessionOf(r *otlp.Record) string {
	if session := r.Text(Conversation, "session.id"); session != "" {
		return session
	}
	return r.Resource.Text(Conversation, "session.id")
}

func hasUsage(r *otlp.Record) bool { return r.Has(inputs...) || r.Has(outputs...) }

// RequestOf reads a model call, but for its place and time.
func RequestOf(r *otlp.Record) emit.Request {
	request := modelUse(r)
	if id := r.Text(ResponseID); producer.IsUniqueID(id) {
		request.Alias = id
	}
	request.Agent = r.Text(AgentName)
	request.FirstToken = r.Duration(time.Second, FirstChunk, "gen_ai.client.operation.time_to_first_chunk")

	request.Reasoning = r.Text(Thoughts)
	answer := r.Text(answers...)
	if !addMessages(&request.Response, answer) {
		request.Text = answer
	}
	return request
}

// modelUse reads the model and the usage, which a turn's span may have as a request's does.
func modelUse(r *otlp.Record) emit.Request {
	use := emit.Request{
		Model:    r.Text(Model, "gen_ai.request.model"),
		Provider: r.Text(Provider, "gen_ai.system"),
		Effort:   r.Text(schemas.Effort, "gen_ai.request.reasoning.level"),
		Window:   r.Count(schemas.ContextWindow),
	}
	if !hasUsage(r) {
		return use
	}

	use.Model = cmp.Or(use.Model, r.Text("model"))
	use.Tier = r.Text(tiers...)
	use.WebSearches = r.Count(schemas.WebSearches, u+"server_tool_use.web_search_requests")
	use.USOnly = r.Text(schemas.InferenceGeo, u+"inference_geo") == "us"
	use.Cost = model.Dollars(r.Number(schemas.CostUSD, u+"cost"))
	use.Usage = emit.InclusiveUsage(model.Tokens{
		Input:        r.Count(inputs...),
		Output:       r.Count(outputs...),
		Reasoning:    r.Count(reasonings...),
		CacheRead:    r.Count(cacheReads...),
		CacheWrite:   r.Count(cacheWrites...),
		CacheWrite1h: r.Count(schemas.CacheWrite1h),
	})
	return use
}

func outcomeOf(r *otlp.Record) emit.Outcome {
	return emit.Outcome{
		Purpose: r.Text(schemas.Purpose),
		Status:  r.Text(schemas.Outcome),
		Detail:  r.Text(schemas.OutcomeDetail),
	}
}
