package frameworks

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/schemas"
)

// vercel translates the ai.* spans. Version 7 follows the conventions by itself.
func vercel(r *otlp.Record, operation string) {
	findSession(r, "ai.telemetry.metadata.")
	r.Adopt(genai.AgentName, "ai.telemetry.functionId")
	switch outer, inner, _ := strings.Cut(strings.TrimPrefix(operation, "ai."), "."); {
	case outer == "toolCall":
		r.Put(genai.Operation, "execute_tool")
		r.Adopt(genai.ToolName, "ai.toolCall.name")
		r.Adopt(genai.ToolInput, "ai.toolCall.args", "ai.toolCall.input")
		r.Adopt(genai.ToolOutput, "ai.toolCall.result", "ai.toolCall.output")
	case inner == "doEmbed":
		vercelModel(r)
		r.Adopt(genai.Input, "ai.usage.tokens")
	case !strings.HasSuffix(outer, "Text") && !strings.HasSuffix(outer, "Object"):
	case inner == "":
		r.Put(genai.Operation, "invoke_agent")
		prompt := gjson.GetMany(r.Text("ai.prompt"), "prompt", "messages")
		offer(r, genai.Prompt, cmp.Or(prompt[0].String(), prompt[1].Raw))
		vercelModel(r)
	default:
		r.Put(genai.Operation, "chat")
		vercelModel(r)
	}
}

func vercelModel(r *otlp.Record) {
	const u = "ai.usage."
	provider, _, _ := strings.Cut(r.Text("ai.model.provider"), ".") // Such as "openai.responses".
	offer(r, genai.Provider, provider)
	offer(r, genai.Model, r.Text("ai.response.model", "ai.model.id"))
	r.Adopt(genai.ResponseID, "ai.response.id")
	r.Adopt(genai.Answer, "ai.response.text", "ai.response.object")
	r.Adopt(genai.Thoughts, "ai.response.reasoning")
	r.Adopt(genai.Input, u+"inputTokens", u+"promptTokens")
	r.Adopt(genai.Output, u+"outputTokens", u+"completionTokens")
	r.Adopt(genai.CacheRead, u+"inputTokenDetails.cacheReadTokens", u+"cachedInputTokens")
	r.Adopt(genai.CacheWrite, u+"inputTokenDetails.cacheWriteTokens")
	r.Adopt(genai.Reasoning, u+"outputTokenDetails.reasoningTokens", u+"reasoningTokens")
	if wait := r.Number("ai.response.msToFirstChunk"); wait > 0 {
		r.Put(genai.FirstChunk, strconv.FormatFloat(wait/1000, 'f', -1, 64))
	}
	metadata := gjson.Parse(r.Text("ai.response.providerMetadata"))
	offer(r, schemas.ServiceTier, metadata.Get("openai.serviceTier").Str)
	offer(r, schemas.CacheWrite1h, metadata.Get("anthropic.usage.cache_creation.ephemeral_1h_input_tokens").Raw)
}
