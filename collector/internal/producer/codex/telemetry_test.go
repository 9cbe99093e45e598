package codex_test

import (
	"slices"
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/codex"
	"github.com/hmz/hmz/collector/internal/producertest"
)

type emitter struct {
	producertest.Emitter
	t *testing.T
}

func emitterOf(t *testing.T, service, language string) *emitter {
	return &emitter{producertest.Emitter{Dialect: codex.Producer.Dialect, Resource: []string{"service.name=" + service, "telemetry.sdk.language=" + language}}, t}
}

func (e *emitter) log(at float64, name string, pairs ...string) {
	e.t.Helper()
	e.Log(e.t, at, 0, nil, append([]string{"event.name=codex." + name, "conversation.id=s-1", "model=m"}, pairs...)...)
}

func TestTelemetryAndRolloutTellOneStory(t *testing.T) {
	e := emitterOf(t, "codex_exec", "rust")
	e.log(2, "user_prompt", "prompt=[REDACTED]")
	e.log(3, "api_request", "duration_ms=500", "http.response.status_code=500")
	e.log(4.5, "api_request", "duration_ms=500", "http.response.status_code=200")
	e.log(5, "sse_event", "event.kind=response.completed")
	e.log(5, "sse_event", "event.kind=response.completed", "input_token_count=10")
	e.log(6, "user_prompt", "prompt=Steer")
	e.log(8, "tool_result", "call_id=c", "tool_name=exec_command", "duration_ms=3000", "success=true", `arguments={"cmd":"make"}`, "output=Process exited with code 1")
	e.log(9, "api_request", "duration_ms=500", "http.response.status_code=200")
	e.log(10, "sse_event", "event.kind=response.completed", "input_token_count=10")
	e.Span(t, "session_task.turn", 1, 11, 1, 0, "thread.id=4", "thread.id=s-1", "turn.id=t", "codex.turn.token_usage.input_tokens=20")
	e.Span(t, "exec_command", 5, 8, 2, 9, "conversation.id=s-1", "call_id=c", "tool_name=exec_command", "tool_source=direct")
	e.Span(t, "handle_responses", 4, 5, 3, 9, "gen_ai.usage.input_tokens=10")
	rollout := read(t,
		meta(0, "s-1", ""), started(1, "t"), asked(2, "Go"), called(5, "c", "exec_command", `{"cmd":"make"}`), recorded(5, "r1", 10), asked(6, "Steer"),
		returned(8, "c", "Process exited with code 1"), counted(8, 10, 10), recorded(10, "r2", 10), counted(10, 20, 10), completed(11, "t"))
	const work = `
		    request 2.5..3 m failed
		    request 4..5 m 10/0/0/0
		    tool 5..8 exec_command make failed`
	const rest = `
		    request 8.5..10 m 10/0/0/0`
	producertest.Outline(t, producertest.Assemble(t, e.Facts), "\nsession s-1\n  turn 1..11"+work+rest)
	producertest.Outline(t, producertest.Assemble(t, e.Facts, rollout), "\nsession s-1\n  turn 1..11 Go"+work+"\n    event 6..6 prompt Steer"+rest)
	if e.Declined != 0 {
		t.Errorf("%d records were left for other dialects", e.Declined)
	}
}

func TestLogsAloneShowTurnsAndSubagents(t *testing.T) {
	e := emitterOf(t, "an_editor", "rust")
	e.log(0.25, "websocket_request")
	e.log(0.5, "sse_event", "input_token_count=7", "output_token_count=0")
	e.log(1, "user_prompt", "prompt=One")
	e.log(2, "api_request", "duration_ms=1000") // Its stream breaks without a word.
	e.log(3, "api_request", "duration_ms=500")
	e.log(4, "sse_event", "input_token_count=9", "cached_token_count=4", "output_token_count=2")
	e.Log(t, 5, 0, nil, "event.name=codex.agent_communication", "communication_id=u", "kind=spawn", "sender_thread_id=s-1", "receiver_thread_id=k-1", "content=Look")
	e.Log(t, 7, 0, nil, "event.name=codex.agent_communication", "communication_id=v", "kind=result", "sender_thread_id=k-1", "receiver_thread_id=s-1")
	e.log(20, "user_prompt", "prompt=Two")
	e.log(21, "api_request", "duration_ms=500")
	e.log(21, "api_request", "endpoint=/models", "http.response.status_code=404")
	producertest.Outline(t, producertest.Assemble(t, e.Facts), `
		session s-1
		  turn 1..4 One
		    request 2.5..4 m 5/4/0/2
		  turn 20.. Two
		    request 20.5.. m
		subagent k-1 of s-1
		  turn 5..7 Look
		    task 7.. done`)
}

func TestACompactionSpanGivesItsRequestAPurpose(t *testing.T) {
	e := emitterOf(t, "codex_exec", "rust")
	e.Span(t, "session_task.turn", 1, 4, 1, 0, "thread.id=s-1", "turn.id=t")
	e.Span(t, "codex.compaction", 1, 3.5, 2, 1, "conversation.id=s-1")
	e.log(3, "sse_event", "input_token_count=9")
	producertest.Outline(t, producertest.Assemble(t, e.Facts), `
		session s-1
		  no turn 1..4
		    request 1..3 m 9/0/0/0 compaction`)
}

func TestAnotherServiceNamedForCodexKeepsItsSpans(t *testing.T) {
	e := emitterOf(t, "codex-reviewer", "go")
	e.Span(t, "chat m", 1, 2, 1, 0, "gen_ai.operation.name=chat")
	if e.Declined != 1 {
		t.Error("the span was taken")
	}
}

func TestATitleRequestIsASideRequestOfItsSession(t *testing.T) {
	const instructions = "Generate a concise, single-line task title, please.\n\nUser prompt:\n"
	for name, prompts := range map[string][3][]string{
		"with text": {{"prompt=Mend the till"}, {"prompt=Hello"}, {"prompt=" + instructions + "Mend the till"}},
		"without":   {{"prompt=[REDACTED]", "prompt_length=13"}, {"prompt=[REDACTED]", "prompt_length=500"}, {"prompt=[REDACTED]", "prompt_length=426"}},
	} {
		t.Run(name, func(t *testing.T) {
			e := emitterOf(t, "codex_cli_rs", "rust")
			e.log(59, "user_prompt", prompts[0]...)
			e.log(60, "user_prompt", append(prompts[1], "conversation.id=other-1")...)
			e.log(61, "user_prompt", append(prompts[2], "conversation.id=title-1")...)
			e.log(62, "sse_event", "conversation.id=title-1", "input_token_count=7", "output_token_count=2")
			e.Span(t, "session_task.turn", 61, 62, 1, 0, "thread.id=title-1", "turn.id=u")

			links := map[string][]string{}
			for i := range e.Facts {
				e.Facts[i].Title = ""
				links[e.Facts[i].Session] = append(links[e.Facts[i].Session], e.Facts[i].LinkKey)
			}
			if !slices.ContainsFunc(links["s-1"], func(link string) bool { return link != "" && slices.Contains(links["title-1"], link) }) {
				t.Error("the two would be stored in different trees")
			}
			producertest.Outline(t, producertest.Assemble(t, e.Facts), `
				session other-1
				  turn 60..
				session s-1
				  turn 59..
				    request 62..62 m 7/0/0/2 title`)
		})
	}
}

func TestAScriptFailsWithItsCommand(t *testing.T) {
	e := emitterOf(t, "codex_exec", "rust")
	e.log(1, "user_prompt", "prompt=Go")
	e.log(4, "tool_result", "call_id=exec-1", "tool_name=exec_command", "duration_ms=1000", "output=Process exited with code 2")
	e.log(5, "tool_result", "call_id=c", "tool_name=exec", "duration_ms=3000", "success=true", "output=Script completed")
	e.log(7, "tool_result", "call_id=c", "tool_name=exec", "duration_ms=1000", "success=true", "output=Script completed")
	producertest.Outline(t, producertest.Assemble(t, e.Facts), `
		session s-1
		  turn 1.. Go
		    tool 2..5 exec failed
		    step 3..4 exec_command failed
		    tool 6..7 exec`)
}
