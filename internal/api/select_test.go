package api_test

import (
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/api"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

const (
	mine  = "aaaaaaaa-0000-4000-8000-000000000001"
	other = "bbbbbbbb-0000-4000-8000-000000000002"
	shop  = ".claude/projects/-shop/"
)

// exchange is a prompt and its answer in a transcript of Claude Code, by a subagent if one is named.
func exchange(session, agent string, second float64, output int) string {
	common := fmt.Sprintf(`"sessionId":%q,"agentId":%q,"isSidechain":%t,"cwd":"/shop"`, session, agent, agent != "")
	return fmt.Sprintf(`{"type":"user",%[1]s,"uuid":"u%[2]v","timestamp":%[3]q,"message":{"role":"user","content":"Go."}}
{"type":"assistant",%[1]s,"uuid":"a%[2]v","timestamp":%[4]q,"requestId":"req_%[2]v","message":{"id":"msg_01%[2]v",`+
		`"model":"claude-sonnet-4-5","stop_reason":"end_turn","content":[{"type":"text","text":"Done."}],`+
		`"usage":{"input_tokens":1,"output_tokens":%[5]d}}}
`, common, second, Stamp(second), Stamp(second+1), output)
}

// expectOutput asks as a command does.
func expectOutput(t *testing.T, m *Machine, session string, want int64) {
	t.Helper()
	status, err := m.ImportingService().Status(t.Context(), api.Selection{Sessions: []string{session}})
	if err != nil {
		t.Fatal(err)
	}
	if got := status.Totals.Tokens.Output; got != want {
		t.Errorf("%s has %d tokens, want %d", session, got, want)
	}
}

func TestTheStatusOfASessionImportsAllOfItsWorkAndNoOther(t *testing.T) {
	m := New(t)
	m.Append(shop+mine+".jsonl", exchange(mine, "", 0, 1))
	expectOutput(t, m, mine, 1)

	m.Append(shop+other+".jsonl", exchange(other, "", 10, 1000))
	m.Append(shop+mine+".jsonl", exchange(mine, "", 20, 2))
	m.Append(shop+mine+"/subagents/agent-a1.jsonl", exchange(mine, "a1", 30, 4))
	m.Append(shop+"agent-a2.jsonl", exchange(mine, "a2", 40, 8))
	m.Append(".claude/projects/-moved/"+mine+".jsonl", exchange(mine, "", 50, 16))
	expectOutput(t, m, mine, 31)
	expectOutput(t, m, mine+"/a1", 4)
	if stored := m.Cost().Totals.Tokens.Output; stored != 31 {
		t.Errorf("%d tokens were imported", stored)
	}

	expectOutput(t, m, other[:4], 1000)
}

func TestTheStatusOfAForkImportsItsOriginal(t *testing.T) {
	m := New(t)
	m.Append(shop+mine+".jsonl", exchange(mine, "", 0, 1))
	m.Append(shop+other+".jsonl", exchange(other, "", 0, 1)+exchange(other, "", 100, 10))
	expectOutput(t, m, other, 10)

	// Another fork is read by itself, before the part of the original that it copied.
	const third = "cccccccc-0000-4000-8000-000000000003"
	m.Append(shop+mine+".jsonl", exchange(mine, "", 200, 2))
	fork := m.Append(shop+third+".jsonl", exchange(third, "", 0, 1)+exchange(third, "", 200, 2)+exchange(third, "", 300, 100))
	m.Import(fork)
	expectOutput(t, m, third, 100)
}
