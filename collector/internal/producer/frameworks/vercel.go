package frameworks

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/collector/internal/rawjson"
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
		prompt := rawjson.Parse(r.Text("ai.prompt"))
		putDefault(r, genai.Prompt, cmp.Or(prompt.Get("prompt").String(), prompt.Get("messages").Raw()))
		vercelModel(r)
	default:
		r.Put(genai.Operation, "chat")
		vercelModel(r)
	}
}

func vercelModel(r *otlp.Record) {
	const usage = "ai.usage."
	provider, _, _ := strings.Cut(r.Text("ai.model.provider"), ".") // Such as "openai.responses".
	putDefault(r, genai.Provider, provider)
	putDefault(r, genai.Model, r.Text("ai.response.model", "ai.model.id"))
	r.Adopt(genai.ResponseID, "ai.response.id")
	r.Adopt(genai.Answer, "ai.response.text", "ai.response.object")
	r.Adopt(genai.Thoughts, "ai.response.reasoning")
	r.Adopt(genai.Input, usage+"inputTokens", usage+"promptTokens")
	r.Adopt(genai.Output, usage+"outputTokens", usage+"completionTokens")
	r.Adopt(genai.CacheRead, usage+"inputTokenDetails.cacheReadTokens", usage+"cachedInputTokens")
	r.Adopt(genai.CacheWrite, usage+"inputTokenDetails.cacheWriteTokens")
	r.Adopt(genai.Reasoning, usage+"outputTokenDetails.reasoningTokens", usage+"reasoningTokens")
	if wait := r.Number("ai.response.msToFirstChunk"); wait > 0 {
		r.Put(genai.FirstChunk, strconv.FormatFloat(wait/1000, 'f', -1, 64))
	}
	metadata := rawjson.Parse(r.Text("ai.response.providerMetadata"))
	putDefault(r, schemas.ServiceTier, metadata.Get("openai.serviceTier").Text())
	putDefault(r, schemas.CacheWrite1h, metadata.Get("anthropic.usage.cache_creation.ephemeral_1h_input_tokens").Raw())
}
