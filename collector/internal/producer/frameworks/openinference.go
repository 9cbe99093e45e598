package frameworks

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/schemas"
)

func openInference(r *otlp.Record, kind string, out *emit.Out) {
	switch kind {
	case "AGENT":
		r.Put(genai.Operation, "invoke_agent")
		offer(r, genai.AgentName, cmp.Or(r.Text("agent.name", "graph.node.name", "graph.node.id"), r.Name))
		r.Adopt(genai.Prompt, "input.value")
		r.Adopt(genai.Answer, "output.value")
		// The root span is the turn. Each agent gets one of these as it takes over.
		if r.Has("graph.node.id") {
			r.Flags |= fact.Part
		}
		openInferenceModel(r)
	case "TOOL":
		if to, handsOff := strings.CutPrefix(r.Name, "handoff to "); handsOff && !r.Has("tool.name") {
			r.Put(genai.HandoffTo, to)
			return
		}
		r.Put(genai.Operation, "execute_tool")
		offer(r, genai.ToolName, cmp.Or(r.Text("tool.name"), r.Name))
		r.Adopt(genai.ToolInput, "input.value")
		r.Adopt(genai.ToolOutput, "output.value")
	case "LLM":
		r.Put(genai.Operation, "chat")
		const answers = "llm.output_messages."
		offer(r, genai.Answer, cmp.Or(r.Last(answers, ".message.content"), r.Last(answers, ".message_content.text")))
		openInferenceModel(r)
		if strings.HasSuffix(r.Scope, "openai_agents") {
			promptOfParent(r, out)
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
	parameters := gjson.Parse(r.Text("llm.invocation_parameters"))
	offer(r, schemas.ServiceTier, parameters.Get("service_tier").Str)
	offer(r, schemas.Effort, cmp.Or(parameters.Get("reasoning.effort").Str, parameters.Get("reasoning_effort").Str))
}

// promptOfParent gives an agent's span its prompt, which only the first model
// call within it records. It has no time, so it shows nothing by itself.
func promptOfParent(r *otlp.Record, out *emit.Out) {
	const history = "llm.input_messages."
	if r.Parent == "" || r.Last(history, ".message.role") != "user" {
		return
	}
	f := r.Fact(fact.Turn)
	emit.Prompt(&f, cmp.Or(r.Last(history, ".message.content"), r.Last(history, ".message_content.text")))
	f.Key = r.Parent
	f.Session = r.Text("session.id")
	f.Confidence = fact.Guessed
	f.Flags = fact.NoStableID
	out.Add(&f)
}
