package frameworks

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
)

// openLLMetry translates Traceloop's spans, whose usage has the older GenAI names.
func openLLMetry(r *otlp.Record, kind string) {
	const entity = "traceloop.entity."
	findSession(r, "traceloop.association.properties.")
	switch kind {
	case "workflow":
		offer(r, genai.Operation, "invoke_workflow")
		offer(r, genai.FlowName, cmp.Or(r.Text(entity+"name", "traceloop.workflow.name"), r.Name))
	case "agent":
		offer(r, genai.Operation, "invoke_agent")
		offer(r, genai.AgentName, r.Text(entity+"name"))
		input := r.Text(entity + "input")
		offer(r, genai.Prompt, cmp.Or(gjson.Get(input, "args.0").Str, input))
		offer(r, genai.Answer, r.Text(entity+"output"))
	case "tool":
		offer(r, genai.Operation, "execute_tool")
		offer(r, genai.ToolName, r.Text(entity+"name"))
		offer(r, genai.ToolInput, arguments(r.Text(entity+"input")))
		offer(r, genai.ToolOutput, r.Text(entity+"output"))
	case "chat", "completion":
		offer(r, genai.Operation, "chat")
	}
}

// arguments unwraps the input of a function that was called by keyword alone.
func arguments(input string) string {
	if keywords := gjson.Get(input, "kwargs"); keywords.IsObject() && gjson.Get(input, "args").Raw == "[]" {
		return keywords.Raw
	}
	return input
}
