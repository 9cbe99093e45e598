package collector_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// treeOf assembles the tree of a session, with its text.
func treeOf(t *testing.T, m *hmztest.Machine, session string) *model.SessionTree {
	t.Helper()
	tree, err := m.Store.Tree(t.Context(), storage.IDOf(session), storage.WithContent)
	must(t, err)
	facts, err := storage.Unpack(nil, tree.Blocks)
	must(t, err)
	return assemble.Assemble(facts, pricing.NewCatalog(nil, nil))
}

// conversations are one and the same, in session a, as each producer writes it. @ is a line's time.
var conversations = map[string]string{
	"claude/a.jsonl": `
{"type":"user","sessionId":"a","uuid":"u","timestamp":@,"message":{"content":"Go"}}
{"type":"assistant","timestamp":@,"message":{"id":"m1","content":[{"type":"thinking","thinking":"Hm"}]}}
{"type":"assistant","timestamp":@,"message":{"id":"m1","content":[{"type":"text","text":"A long"}]}}
{"type":"assistant","timestamp":@,"message":{"id":"m1","content":[{"type":"text","text":"A long start"}]}}
{"type":"assistant","timestamp":@,"message":{"id":"m1","content":[{"type":"tool_use","id":"c","name":"ls","input":{}}]}}
{"type":"assistant","timestamp":@,"message":{"id":"m1","content":[{"type":"text","text":"Wait"}],"stop_reason":"tool_use"}}
{"type":"user","timestamp":@,"message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"a.go"}]}}
{"type":"attachment","uuid":"q","timestamp":@,"attachment":{"type":"queued_command","commandMode":"prompt","prompt":"Hurry"}}
{"type":"assistant","apiBlockIndex":0,"timestamp":@,"message":{"id":"m2","content":[{"type":"text","text":"Done"}]}}
{"type":"assistant","apiBlockIndex":0,"timestamp":@,"message":{"id":"m2","content":[{"type":"text","text":"Done"}]}}`,
	"codex/rollout.jsonl": `
{"timestamp":@,"type":"session_meta","payload":{"id":"a"}}
{"timestamp":@,"type":"event_msg","payload":{"type":"task_started","turn_id":"t"}}
{"timestamp":@,"type":"event_msg","payload":{"type":"user_message","message":"Go"}}
{"timestamp":@,"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":"Go"}}}
{"timestamp":@,"type":"response_item","payload":{"type":"reasoning","summary":[{"text":"Hm"}]}}
{"timestamp":@,"type":"response_item","payload":{"type":"message","role":"assistant","content":"A long start"}}
{"timestamp":@,"type":"response_item","payload":{"type":"function_call","call_id":"c","name":"ls","arguments":"{}"}}
{"timestamp":@,"type":"response_item","payload":{"type":"message","role":"assistant","content":"Wait"}}
{"timestamp":@,"type":"token_usage_record","payload":{"response_id":"r","usage":{"output_tokens":1}}}
{"timestamp":@,"type":"response_item","payload":{"type":"function_call_output","call_id":"c","output":"a.go"}}
{"timestamp":@,"type":"event_msg","payload":{"type":"user_message","message":"Hurry"}}
{"timestamp":@,"type":"response_item","payload":{"type":"message","role":"assistant","content":"Done"}}`,
	"pi/a.jsonl": `
{"type":"session","id":"a","timestamp":@}
{"type":"message","timestamp":@,"message":{"role":"user","content":"Go"}}
{"type":"message","timestamp":@,"message":{"role":"assistant","content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"A long start"},{"type":"toolCall","id":"c","name":"ls","arguments":{}},{"type":"text","text":"Wait"}]}}
{"type":"message","timestamp":@,"message":{"role":"toolResult","toolCallId":"c","content":"a.go"}}
{"type":"message","timestamp":@,"message":{"role":"user","steering":true,"content":"Hurry"}}
{"type":"message","timestamp":@,"message":{"role":"assistant","content":[{"type":"text","text":"Done"}]}}`,
	"dsh/a.jsonl": `
{"type":"session","id":"a","createdAt":@}
{"type":"turn/start","time":@,"data":{"turn":1}}
{"type":"user/message","time":@,"data":{"source":{"kind":"user"},"content":"Go"}}
{"type":"assistant/message","time":@,"data":{"turn":1,"step":1,"message":{"content":[{"type":"reasoning","text":"Hm"},{"type":"text","text":"A long start"},{"type":"tool-call","id":"c"},{"type":"text","text":"Wait"}]}}}
{"type":"tool/call","time":@,"data":{"turn":1,"step":1,"callId":"c","name":"ls","arguments":"{}"}}
{"type":"tool/result","time":@,"data":{"turn":1,"step":1,"message":{"toolCallId":"c","content":"a.go"}}}
{"type":"user/message","time":@,"data":{"source":{"kind":"user"},"content":"Hurry"}}
{"type":"assistant/message","time":@,"data":{"turn":1,"step":2,"message":{"content":[{"type":"text","text":"Done"}]}}}`,
	"a/agents/main/wire.jsonl": `
{"type":"turn.prompt","time":@,"input":"Go"}
{"type":"context.append_loop_event","time":@,"event":{"type":"step.begin","uuid":"1"}}
{"type":"context.append_loop_event","time":@,"event":{"type":"content.part","part":{"think":"Hm"}}}
{"type":"context.append_loop_event","time":@,"event":{"type":"content.part","part":{"text":"A long start"}}}
{"type":"context.append_loop_event","time":@,"event":{"type":"tool.call","toolCallId":"c","name":"ls","args":{}}}
{"type":"context.append_loop_event","time":@,"event":{"type":"content.part","part":{"text":"Wait"}}}
{"type":"context.append_loop_event","time":@,"event":{"type":"tool.result","toolCallId":"c","result":{"output":"a.go"}}}
{"type":"turn.steer","time":@,"input":"Hurry"}
{"type":"context.append_loop_event","time":@,"event":{"type":"step.begin","uuid":"2"}}
{"type":"context.append_loop_event","time":@,"event":{"type":"content.part","part":{"text":"Done"}}}`,
}

// dated gives each line a time of its own.
func dated(log string) (lines []string) {
	for i, line := range strings.Split(strings.TrimSpace(log), "\n") {
		lines = append(lines, strings.ReplaceAll(line, "@", `"`+hmztest.Stamp(float64(i))+`"`))
	}
	return lines
}

func TestAConversationIsStoredInOrderWhoeverWroteIt(t *testing.T) {
	const want = "prompt: Go | reasoning: Hm | text: A long start | tool_call: {} | text: Wait | tool_result: a.go | " +
		"prompt: Hurry | text: Done"
	for path, log := range conversations {
		whole := hmztest.New(t)
		whole.Import(whole.Write(path, dated(log)...))
		growing := hmztest.New(t)
		for _, line := range dated(log) {
			growing.Import(growing.Append(path, line+"\n"))
		}
		for _, m := range []*hmztest.Machine{whole, growing} {
			if got := producertest.Conversation(treeOf(t, m, "a")); got != want {
				t.Errorf("%s: got %s", path, got)
			}
		}

		silent := hmztest.New(t)
		silent.Write("data/config.toml", `content = "none"`)
		silent.Import(silent.Write(path, dated(log)...))
		for _, word := range []string{"Hm", "A long", "Wait", "Hurry", "Done"} {
			if strings.Contains(stored(t, silent), word) {
				t.Errorf("%s: %q is stored with no content", path, word)
			}
		}
	}
}

func TestAResponseThatIsWrittenAgainAsItGrowsIsStoredOnce(t *testing.T) {
	m := hmztest.New(t)
	m.Import(m.Write("gemini/chats/a.jsonl", dated(`
{"sessionId":"a","projectHash":"p","startTime":@}
{"id":"u","type":"user","timestamp":@,"content":"Go"}
{"id":"r","type":"gemini","timestamp":@,"content":"Do"}
{"id":"r","type":"gemini","timestamp":@,"content":[{"text":"Do"},{"text":"ne"}],"thoughts":[{"description":"Hm"},{"description":"Ah"}]}`)...))
	if got := producertest.Conversation(treeOf(t, m, "a")); got != "prompt: Go | reasoning: Hm | reasoning: Ah | text: Done" {
		t.Errorf("got %s", got)
	}
}

func TestEveryBlockOfASpansAnswerIsStored(t *testing.T) {
	const answer = `[{"role":"assistant","parts":[{"type":"reasoning","content":"Hm"},{"type":"text","content":"One"},` +
		`{"type":"reasoning","content":"Ah"},{"type":"text","content":"Two"}]}]`
	m := hmztest.New(t)
	turn := hmztest.Turn("1", "actor", "a", 0, 9)
	chat := turn.Chat("gpt-5.4", 3, 4, 1, 1).With(hmztest.Attrs{"gen_ai.output.messages": answer})
	m.Send(nil, chat, turn.Tool("ls", "-l", 1, 2), turn.With(hmztest.Attrs{"gen_ai.input.messages": "Go", "gen_ai.output.messages": answer}))
	const want = "prompt: Go | tool_call: -l | tool_result:  | reasoning: Hm | text: One | reasoning: Ah | text: Two"
	if got := producertest.Conversation(treeOf(t, m, "a")); got != want {
		t.Errorf("got %s", got)
	}
	entries := m.Feed("bodies=1").Entries
	if last := entries[len(entries)-1]; last.Output != "One\n\nTwo" {
		t.Errorf("the feed ends in %+v", last)
	}
}

func TestLongTextReachesTheTrace(t *testing.T) {
	prose := strings.Repeat("word ", 1<<20/5) + "."
	start := "first" + strings.Repeat(" s", 16<<10)[5:]
	end := strings.Repeat("e ", 16<<10)[4:] + "last"
	log := start + strings.Repeat(" middle", 100_000) + end
	transcripts := hmztest.New(t)
	transcripts.Import(transcripts.Write(transcript,
		prompt(1, prose), call(2, "make"), result(3, log), response(4, 1, fmt.Sprintf(`{"type":"text","text":%q}`, prose))))
	spans := hmztest.New(t)
	turn := hmztest.Turn("1", "actor", "a", 0, 9)
	spans.Send(nil, turn.Tool("Bash", "make", 1, 2).With(hmztest.Attrs{"gen_ai.tool.call.result": log}),
		turn.Chat("gpt-5.4", 3, 4, 1, 1).With(hmztest.Attrs{"gen_ai.output.messages": prose}),
		turn.With(hmztest.Attrs{"gen_ai.input.messages": prose}))

	for name, m := range map[string]*hmztest.Machine{"transcripts": transcripts, "spans": spans} {
		var trace bytes.Buffer
		_, err := m.WriteTrace(&trace, "format=json")
		must(t, err)
		for text, want := range map[string]int{prose: 2, start: 1, end: 1, "bytes left out": 1, "middle middle": 0} {
			if got := strings.Count(trace.String(), text); got != want {
				t.Errorf("%s: %.20q is there %d times, not %d", name, text, got, want)
			}
		}
	}
}

func TestEveryBlockOfAFrameworksAnswerIsStored(t *testing.T) {
	const contents = "llm.output_messages.0.message.contents."
	for _, attributes := range []hmztest.Attrs{
		{
			"openinference.span.kind":            "LLM",
			contents + "0.message_content.type":  "reasoning",
			contents + "0.message_content.text":  "Hm",
			contents + "9.message_content.text":  "One",
			contents + "10.message_content.text": "Two",
		},
		{
			"llm.request.type":            "chat",
			"gen_ai.completion.0.role":    "thinking",
			"gen_ai.completion.0.content": "Hm",
			"gen_ai.completion.1.content": "One",
			"gen_ai.completion.2.content": "Two",
		},
	} {
		m := hmztest.New(t)
		turn := hmztest.Turn("1", "actor", "a", 0, 9)
		m.Send(nil, turn, turn.Child("call", 1, 2, attributes))
		if got := producertest.Conversation(treeOf(t, m, "a")); got != "reasoning: Hm | text: One | text: Two" {
			t.Errorf("%v: got %s", attributes, got)
		}
	}
}
