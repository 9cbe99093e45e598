package qwen_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/qwen"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
)

var chats = qwen.Producer.Sources[0]

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }

func FuzzRead(f *testing.F) { producertest.Fuzz(f, qwen.Producer.Sources) }

func line(second float64, kind, more string) string {
	return fmt.Sprintf(`{"uuid":"%s%g","sessionId":"s","timestamp":%q,"type":%q,%s}`,
		kind, second, producertest.Timestamp(second), kind, more)
}

func TestFilesLogsAndSpansTellOneStory(t *testing.T) {
	log := filepath.Join(t.TempDir(), "agent-a.jsonl")
	details := `{"agentType":"explore","description":"Search"}`
	if err := os.WriteFile(filepath.Join(filepath.Dir(log), "agent-a.meta.json"), []byte(details), 0o600); err != nil {
		t.Fatal(err)
	}
	const counts = `"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":10}`
	main := producertest.Read(t, chats, "s.jsonl",
		line(1, "user", `"message":{"parts":[{"text":"Go."}]}`),
		line(2, "assistant", counts+`,"message":{"parts":[{"functionCall":{"id":"c","name":"agent"}}]}`),
		line(4, "system", `"subtype":"ui_telemetry","systemPayload":{"uiEvent":{"event.name":"qwen-code.api_response",`+
			`"prompt_id":"s#a#0","response_id":"same","duration_ms":1000,"input_token_count":100,"output_token_count":10}}`),
		line(5, "tool_result", `"message":{"parts":[{"functionResponse":{"id":"c"}}]}`),
		line(6, "assistant", counts),
	)
	subagent := producertest.Read(t, chats, log,
		line(3, "user", `"isSidechain":true,"agentId":"a","message":{"parts":[{"text":"Look."}]}`),
		line(4, "assistant", counts),
	)

	e := producertest.Emitter{Dialect: qwen.Producer.Dialect, Resource: []string{"service.name=qwen-code", "session.id=s"}}
	request := func(end float64, span int, prompt string) {
		e.Log(t, end, span, nil, "event.name=qwen-code.api_response", "prompt_id="+prompt, "response_id=same", "model=m",
			"duration_ms=1000", "input_token_count=100", "output_token_count=10")
		e.Span(t, "qwen-code.llm_request", end-1, end, span, 1, "qwen-code.prompt_id="+prompt, "gen_ai.response.id=same",
			"gen_ai.usage.input_tokens=100", "gen_ai.usage.output_tokens=10", "gen_ai.usage.cache_creation.input_tokens=90")
	}
	e.Log(t, 1, 0, nil, "event.name=qwen-code.user_prompt", "prompt=Go.")
	e.Span(t, "qwen-code.interaction", 1, 6, 1, 0)
	request(2, 2, "s########0")
	e.Span(t, "qwen-code.tool.blocked_on_user", 2.1, 2.9, 3, 1, "tool.name=agent")
	e.Span(t, "qwen-code.subagent", 3, 4, 4, 1, "qwen-code.subagent.id=a", "gen_ai.agent.name=explore")
	request(4, 5, "s#a#0")
	e.Log(t, 5, 0, nil, "event.name=qwen-code.tool_call", "prompt_id=s########0", "function_name=agent", "duration_ms=3000")
	request(6, 6, "s########0")
	request(8, 7, "prompt_suggestion")
	e.Span(t, "POST", 1, 2, 8, 2)

	for prompt, sources := range map[string][][]fact.Fact{"": {e.Facts}, " Look.": {e.Facts, main, subagent}} {
		producertest.Outline(t, producertest.Assemble(t, sources...), `
			session s
			  turn 1..6 Go.
			    request 1..2 m 10/0/90/10
			    tool 2..5 agent
			    wait 2.1..2.9 agent
			    request 5..6 m 10/0/90/10
			    request 7..8 m 10/0/90/10 suggestion
			subagent s/a explore of s by call
			  turn 3..4`+prompt+`
			    request 3..4 m 10/0/90/10`)
	}
	if got := producertest.Assemble(t, main, subagent).Sessions[1].Title; got != "Search" {
		t.Errorf("the subagent's title is %q", got)
	}
}
