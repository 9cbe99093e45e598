package frameworks

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/schemas"
)

func openInference(r *otlp.Record, kind string, w emit.Writer) {
	switch kind {
	case "AGENT":
		r.Put(genai.Operation, "invoke_agent")
		putDefault(r, genai.AgentName, cmp.Or(r.Text("agent.name", "graph.node.name", "graph.node.id"), r.Name))
		r.Adopt(genai.Prompt, "input.value")
		r.Adopt(genai.Answer, "output.value")
		// The root span is the turn. Each agent gets one of these as it takes over.
		if r.Has("graph.node.id") {
			r.Traits.TurnPart = true
		}
		openInferenceModel(r)
	case "TOOL":
		if to, handsOff := strings.CutPrefix(r.Name, "handoff to "); handsOff && !r.Has("tool.name") {
			r.Put(genai.HandoffTo, to)
			return
		}
		r.Put(genai.Operation, "execute_tool")
		putDefault(r, genai.ToolName, cmp.Or(r.Text("tool.name"), r.Name))
		r.Adopt(genai.ToolInput, "input.value")
		r.Adopt(genai.ToolOutput, "output.value")
	case "LLM":
		r.Put(genai.Operation, "chat")
		openInferenceAnswer.adopt(r)
		openInferenceModel(r)
		if strings.HasSuffix(r.Scope, "openai_agents") {
			promptOfParent(r, w)
		}
	case "EMBEDDING":
		openInferenceModel(r)
	}
}

func openInferenceModel(r *otlp.Record) {
	const count = "llm.token_count."
	r.Adopt(genai.Provider, "llm.provider", "llm.system")
	r.Adopt(genai.Model, "llm.model_name", "embedding.model_name")
	r.Adopt(genai.Input, count+"prompt")
	r.Adopt(genai.Output, count+"completion")
	r.Adopt(genai.CacheRead, count+"prompt_details.cache_read")
	r.Adopt(genai.CacheWrite, count+"prompt_details.cache_write")
	r.Adopt(genai.Reasoning, count+"completion_details.reasoning")
	r.Adopt(schemas.CostUSD, "llm.cost.total")
	parameters := rawjson.Parse(r.Text("llm.invocation_parameters"))
	putDefault(r, schemas.ServiceTier, parameters.Get("service_tier").Text())
	effort := cmp.Or(parameters.Get("reasoning.effort").Text(), parameters.Get("reasoning_effort").Text())
	putDefault(r, schemas.Effort, effort)
}

// promptOfParent gives an agent's span its prompt, which only the first model
// call within it records. It has no time, so it shows nothing by itself.
func promptOfParent(r *otlp.Record, w emit.Writer) {
	const history = "llm.input_messages."
	if r.Parent == "" || r.Last(history, ".message.role") != "user" {
		return
	}
	prompt := cmp.Or(r.Last(history, ".message.content"), r.Last(history, ".message_content.text"))
	origin := r.Origin()
	origin.Traits = emit.Traits{} // They are this span's, not its parent's.
	w.From(origin).In(r.Text("session.id")).TurnHint(emit.Turn{ID: r.Parent, LocalID: true, Prompt: prompt})
}
