package frameworks

import (
	"cmp"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// openLLMetry translates Traceloop's spans, whose usage has the older GenAI names.
func openLLMetry(r *otlp.Record, kind string) {
	const entity = "traceloop.entity."
	findSession(r, "traceloop.association.properties.")
	switch kind {
	case "workflow":
		putDefault(r, genai.Operation, "invoke_workflow")
		putDefault(r, genai.FlowName, cmp.Or(r.Text(entity+"name", "traceloop.workflow.name"), r.Name))
	case "agent":
		putDefault(r, genai.Operation, "invoke_agent")
		putDefault(r, genai.AgentName, r.Text(entity+"name"))
		input := r.Text(entity + "input")
		putDefault(r, genai.Prompt, cmp.Or(rawjson.Parse(input).Get("args.0").Text(), input))
		putDefault(r, genai.Answer, r.Text(entity+"output"))
	case "tool":
		putDefault(r, genai.Operation, "execute_tool")
		putDefault(r, genai.ToolName, r.Text(entity+"name"))
		putDefault(r, genai.ToolInput, arguments(r.Text(entity+"input")))
		putDefault(r, genai.ToolOutput, r.Text(entity+"output"))
	case "chat", "completion":
		putDefault(r, genai.Operation, "chat")
		openLLMetryAnswer.adopt(r)
	}
}

// arguments unwraps the input of a function that was called by keyword alone.
func arguments(input string) string {
	call := rawjson.Parse(input)
	if keywords := call.Get("kwargs"); keywords.IsObject() && call.Get("args").Raw() == "[]" {
		return keywords.Raw()
	}
	return input
}
