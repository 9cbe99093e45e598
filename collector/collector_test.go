package collector_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const transcript = ".claude/projects/-shop/a.jsonl"

// line is one of Claude Code's, in session a, at some seconds.
func line(kind string, at int, fields string) string {
	return fmt.Sprintf(`{"type":%q,"sessionId":"a","cwd":"/shop","uuid":"u%d","timestamp":%q,%s}`, kind, at, hmztest.Stamp(float64(at)), fields)
}

func prompt(at int, text string) string { return line("user", at, `"message":{"content":"`+text+`"}`) }

func response(at, output int, block string) string {
	return line("assistant", at, fmt.Sprintf(`"requestId":"req_%[1]d","message":{"id":"msg_%[1]d","model":"claude-sonnet-4-5",`+
		`"content":[%[3]s],"usage":{"input_tokens":10,"output_tokens":%[2]d}}`, at, output, block))
}

func answer(at, output int) string { return response(at, output, `{"type":"text","text":"Done."}`) }

func call(at int, command string) string {
	return response(at, 1, `{"type":"tool_use","id":"toolu_1","name":"Bash","input":{"command":"`+command+`"}}`)
}

func result(at int, text string) string {
	return line("user", at, `"message":{"content":[{"type":"tool_result","tool_use_id":"toolu_1","content":"`+text+`"}]}`)
}

// batch is the OTLP JSON of a turn with one request.
func batch(id string, output int) string {
	turn := hmztest.Turn(id, "actor", "s", 0, 9)
	return hmztest.Traces(nil, turn, turn.Chat("gpt-5.4", 1, 2, 10, output))
}

func expectOutput(t *testing.T, m *hmztest.Machine, want int64) {
	t.Helper()
	if got := m.Status().Totals.Tokens.Output; got != want {
		t.Errorf("%d tokens of output, want %d", got, want)
	}
}

// stored is all the text in the store's facts and cursors.
func stored(t *testing.T, m *hmztest.Machine) string {
	t.Helper()
	var text strings.Builder
	tree, err := m.Store.Tree(t.Context(), storage.IDOf("a"), storage.WithContent)
	must(t, err)
	facts, err := storage.Unpack(nil, tree.Blocks)
	must(t, err)
	fmt.Fprint(&text, facts)
	cursors, err := m.Store.Cursors(t.Context())
	must(t, err)
	for _, cursor := range cursors {
		text.Write(cursor.State)
	}
	return text.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSecretsAreMaskedBeforeTheyAreStored(t *testing.T) {
	const secret = "q7Zt4Lm9Xw2Kd8Rb5Nc3Vh6Jp1Fy0GsA"
	m := hmztest.New(t)
	m.Import(m.Write(transcript, prompt(0, `Use\nsk-`+secret), call(1, "curl -H 'Authorization: Bearer "+secret+"'")))
	turn := hmztest.Turn("t", "actor", "a", 5, 9)
	m.Send(nil, turn, turn.Child("GET", 6, 7, hmztest.Attrs{"url.full": "https://me:" + secret + "@example.com"}))
	if text := stored(t, m); strings.Contains(text, secret[:8]) || !strings.Contains(text, `"Title":"curl -H 'Authorization: Bearer [masked]'"`) ||
		!strings.Contains(text, "me:[masked]@example.com") {
		t.Errorf("stored: %s", text)
	}
}

func TestNoContentKeepsTheNumbersAndNoneOfTheText(t *testing.T) {
	for content, kept := range map[string]bool{"": true, "none": false} {
		m := hmztest.New(t)
		m.Env["HMZ_CONTENT"] = content
		m.Restart()
		m.Import(m.Write(transcript, prompt(0, "PRIVATE"), line("ai-title", 1, `"aiTitle":"PRIVATE"`), call(2, "PRIVATE"), result(3, "PRIVATE"),
			response(4, 20, `{"type":"thinking","thinking":"PRIVATE"},{"type":"tool_use","id":"2","name":"Write","input":{"file_path":"PRIVATE"}},`+
				`{"type":"tool_use","id":"3","name":"TodoWrite","input":{"todos":[{"content":"PRIVATE"}]}}`)))
		turn := hmztest.Turn("t", "actor", "a", 50, 59).With(hmztest.Attrs{"gen_ai.input.messages": "PRIVATE"})
		m.Send(nil, turn, turn.Child("step", 56, 57, hmztest.Attrs{"note": "PRIVATE"}))
		m.Log(nil, turn, "hmz.message", 57, hmztest.Attrs{"hmz.message.text": "PRIVATE", "hmz.message.error": "PRIVATE"})
		if text := stored(t, m); strings.Contains(text, "PRIVATE") != kept {
			t.Errorf("content %q stored: %s", content, text)
		}
		if got := m.Status().Totals; got.Turns != 2 || got.ToolCalls != 3 || got.Tokens.Output != 21 {
			t.Errorf("content %q: %+v", content, got)
		}
	}
}
