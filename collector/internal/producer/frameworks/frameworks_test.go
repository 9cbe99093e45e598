package frameworks_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

type attrs = hmztest.Attrs

// An account is what hmz makes of some spans.
type account struct {
	Outline   []string
	Turns     int64
	Tokens    model.Tokens
	Handovers string
}

func check(t *testing.T, want account, spans ...hmztest.Span) {
	t.Helper()
	m := hmztest.New(t)
	for _, span := range spans {
		m.Send(nil, span)
	}
	status := m.Status()
	got := account{Turns: status.Totals.Turns, Tokens: status.Totals.Tokens, Handovers: fmt.Sprint(status.Handovers)}
	for tree, err := range m.Select().Trees(model.MetadataOnly) {
		if err != nil {
			t.Fatal(err)
		}
		for _, flow := range tree.RunItems {
			got.Outline = append(got.Outline, "flow "+flow.Name)
		}
		for _, s := range tree.Sessions {
			root := s
			for root.Parent != nil {
				root = root.Parent
			}
			for _, turn := range s.Turns {
				got.Outline = append(got.Outline, fmt.Sprintf("%s, depth %d of %s: %s", turn.Name, s.Depth, root.ID, turn.Title))
				for _, it := range turn.Items {
					switch it.Kind {
					case model.KindRequest:
						got.Outline = append(got.Outline, fmt.Sprintf("- %s for %d s: %s", it.Model, (it.End-it.Start)/1e9, it.Title))
					case model.KindToolCall:
						got.Outline = append(got.Outline, fmt.Sprintf("- %s: %s", it.Name, it.Title))
					}
				}
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOpenInferenceHandoffsDivideOneTurn(t *testing.T) {
	of := func(kind string) attrs { return attrs{"openinference.span.kind": kind, "session.id": "s"} }
	agent := func(in hmztest.Span, name string, start, end float64) hmztest.Span {
		return in.Child(name, start, end, of("AGENT")).With(attrs{"graph.node.id": name})
	}
	root := hmztest.Span{ID: "root", Name: "Agent workflow", End: 20, Attrs: of("AGENT")}
	planner := agent(root, "Planner", 1, 5)
	coder := agent(root, "Coder", 5, 19)
	ask := coder.Child("ask_writer", 6, 9, of("TOOL")).With(attrs{"tool.name": "ask_writer", "input.value": `{"input":"Draft it."}`})
	call := planner.Child("response", 2, 4, of("LLM")).With(attrs{
		"llm.model_name": "gpt-5.4", "llm.token_count.prompt": 100, "llm.token_count.prompt_details.cache_read": 60,
		"llm.token_count.completion": 30, "llm.token_count.completion_details.reasoning": 20, "llm.output_messages.0.message.content": "Over to you.",
	})
	check(t, account{
		[]string{"Planner, depth 0 of s: ", "- gpt-5.4 for 2 s: Over to you.", "Coder, depth 0 of s: ", "- ask_writer: Draft it.", "Writer, depth 1 of s: "},
		1, model.Tokens{Input: 40, CacheRead: 60, Output: 30, Reasoning: 20}, "[{Planner Coder 1}]",
	}, call, planner.Child("handoff to Coder", 4, 4, of("TOOL")), planner, agent(ask, "Writer", 7, 8), ask, coder, root)
}

func TestVercelSumsAreDroppedAndACallEndsBeforeItsTools(t *testing.T) {
	of := func(operation, function string) attrs {
		return attrs{"ai.operationId": operation, "ai.telemetry.functionId": function, "ai.telemetry.metadata.threadId": "s", "ai.model.id": "gpt-5.4"}
	}
	own := attrs{"ai.usage.inputTokens": 100, "ai.usage.inputTokenDetails.cacheReadTokens": 60, "ai.usage.outputTokens": 30, "ai.response.text": "Asking."}
	nested := attrs{"ai.usage.promptTokens": 7, "ai.usage.completionTokens": 1, "ai.prompt": `{"prompt":"Look it up."}`}
	root := hmztest.Span{ID: "root", End: 20, Attrs: of("ai.streamText", "editor")}.With(own).
		With(attrs{"ai.prompt": `{"system":"Edit.","messages":[{"role":"user","content":[{"type":"text","text":"Fix the guide."}]}]}`})
	stream := root.Child("stream", 1, 19, of("ai.streamText.doStream", "editor")).With(own).With(attrs{"gen_ai.usage.input_tokens": 100})
	tool := stream.Child("tool", 3, 18, of("ai.toolCall", "editor")).With(attrs{"ai.toolCall.name": "delegate", "ai.toolCall.args": `{"task":"Node"}`})
	sub := tool.Child("sub", 4, 17, of("ai.generateText", "researcher")).With(nested)
	check(t, account{
		[]string{
			"editor, depth 0 of s: Fix the guide.", "- gpt-5.4 for 2 s: Asking.", "- delegate: Node",
			"researcher, depth 1 of s: Look it up.", "- gpt-5.4 for 1 s: ",
		},
		1, model.Tokens{Input: 47, CacheRead: 60, Output: 31}, "[]",
	}, sub.Child("generate", 5, 6, of("ai.generateText.doGenerate", "researcher")).With(nested), sub, tool, stream, root)
}

func TestOpenLLMetryDecoratorsAreFlowsTurnsAndCalls(t *testing.T) {
	of := func(kind, name, input string) attrs {
		return attrs{"traceloop.span.kind": kind, "traceloop.entity.name": name, "traceloop.entity.input": input, "traceloop.association.properties.session_id": "s"}
	}
	flow := hmztest.Span{ID: "root", End: 20, Attrs: of("workflow", "release", "")}
	agent := flow.Child("writer.agent", 1, 9, of("agent", "writer", `{"args": ["Write notes."], "kwargs": {}}`))
	check(t, account{
		[]string{"flow release", "writer, depth 0 of s: Write notes.", "- gpt-5.4 for 1 s: Reading.", "- read: CHANGES", "checker, depth 0 of s: "},
		2, model.Tokens{Input: 40, CacheRead: 60, Output: 30}, "[{writer checker 1}]",
	}, flow, agent, agent.Child("openai.chat", 2, 3, attrs{
		"llm.request.type": "chat", "gen_ai.request.model": "gpt-5.4", "gen_ai.completion.0.content": "Reading.",
		"gen_ai.usage.prompt_tokens": 100, "gen_ai.usage.cache_read_input_tokens": 60, "gen_ai.usage.completion_tokens": 30,
	}), agent.Child("read.tool", 4, 5, of("tool", "read", `{"args": [], "kwargs": {"path": "CHANGES"}}`)),
		agent.Child("handoff", 8, 8, attrs{"gen_ai.handoff.from_agent": "writer", "gen_ai.handoff.to_agent": "checker"}),
		flow.Child("checker.agent", 10, 19, of("agent", "checker", "")))
}
