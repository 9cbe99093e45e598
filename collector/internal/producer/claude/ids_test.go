package claude_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// A gateway says which ids its API gives to the response with a number.
type gateway func(number int) (message, request string)

const randomPart = "Hq2Lx9Zp4Vb8Nc3Md6Kf1a"

var gateways = map[string]gateway{
	"one short id":            func(int) (string, string) { return "relay", "" },
	"one short id of each":    func(int) (string, string) { return "relay", "same" },
	"ids that come round":     func(n int) (string, string) { return fmt.Sprint("chatcmpl-", n%2), "" },
	"one long id":             func(int) (string, string) { return "msg_01" + randomPart, "" },
	"one long id, in earnest": func(n int) (string, string) { return "msg_01" + randomPart, fmt.Sprint("req_", randomPart, n) },
}

// reply is a line of a response whose prompt has 100 tokens for each of its number.
func (g gateway) reply(s session, at float64, number int, block, stop string, output int) string {
	message, request := g(number)
	return s.line("assistant", at, fmt.Sprintf(`"requestId":%q,"message":{"id":%q,"model":%q,"content":[%s],"stop_reason":%q,`+
		`"usage":{"input_tokens":%d,"output_tokens":%d}}`, request, message, sonnet, block, stop, 100*number, output))
}

const done = `{"type":"text","text":"Done."}`

func bash(command string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":"Bash:0","name":"Bash","input":{"command":%q}}`, command)
}

func (s session) bashResult(at float64, output string) string {
	return s.line("user", at, fmt.Sprintf(`"message":{"content":[{"type":"tool_result","tool_use_id":"Bash:0","content":%q}]}`, output))
}

// work is a turn of three requests with 111 tokens of output, the first in two snapshots, and two calls.
func (g gateway) work(s session) []string {
	return []string{
		s.prompt(0, "Go."),
		g.reply(s, 1, 1, done, "", 0), g.reply(s, 2, 1, bash("make"), "tool_use", 1), s.bashResult(3, "built"),
		g.reply(s, 4, 2, bash("make"), "tool_use", 10), s.bashResult(5, "built again"),
		g.reply(s, 6, 3, done, "end_turn", 100),
	}
}

func counts(m *hmztest.Machine, selection ...string) string {
	totals := m.Status(selection...).Totals
	return fmt.Sprintf("%d requests, %d calls, %d out", totals.Requests, totals.ToolCalls, totals.Tokens.Output)
}

func TestReusedIDsKeepRequestsApartAndCopiesTogether(t *testing.T) {
	const s, fork, other, sub = session("a"), session("fork"), session("other"), `"isSidechain":true,"agentId":"a1b2c3d"`
	for name, g := range gateways {
		t.Run(name, func(t *testing.T) {
			m := hmztest.New(t)
			for _, line := range g.work(s) {
				m.Import(m.Append(s.path(), line+"\n"))
			}
			expect(t, "a session", counts(m), "3 requests, 2 calls, 111 out")

			// A fork's copy has all the responses with one id before their results.
			copied := g.work(fork)
			copied = []string{copied[0], copied[1], copied[2], copied[4], copied[6], copied[3], copied[5]}
			m.Import(m.Write(fork.path(), append(copied, fork.prompt(20, "More."), g.reply(fork, 21, 4, done, "end_turn", 1000))...))
			expect(t, "with its fork", counts(m), "4 requests, 2 calls, 1111 out")

			m.Import(m.Write(folder+"a/subagents/agent-a1b2c3d.jsonl", with(s.prompt(4.2, "Look."), sub),
				with(g.reply(s, 4.4, 5, bash("make"), "tool_use", 10000), sub), with(s.bashResult(4.6, "built"), sub)))
			expect(t, "with its subagent", counts(m), "5 requests, 3 calls, 11111 out")

			message, _ := g(1)
			lines := other.prompt(40, "Write.") + "\n" + g.reply(other, 41, 6, done, "end_turn", 1)
			lines = strings.NewReplacer(`"/shop"`, `"/blog"`, `:600`, `:100`, "chatcmpl-0", message).Replace(lines)
			m.Import(m.Write(".claude/projects/-blog/other.jsonl", lines))
			expect(t, "another project", counts(m, "workspace=/blog"), "1 requests, 0 calls, 1 out")
		})
	}
}

func TestTelemetryWithReusedIDsCountsEachUseOnce(t *testing.T) {
	const s = session("a")
	g := gateways["one short id of each"]
	turn := hmztest.Span{ID: "turn", Name: "claude_code.interaction", End: 6}
	request := func(i int) hmztest.Attrs {
		return hmztest.Attrs{
			"request_id": "same", "model": sonnet, "input_tokens": 100 * (i + 1), "output_tokens": []int{1, 10, 100}[i], "duration_ms": 900,
		}
	}
	call := hmztest.Attrs{"tool_name": "Bash", "tool_use_id": "Bash:0"}
	sources := []func(*hmztest.Machine){
		func(m *hmztest.Machine) { m.Import(m.Write(s.path(), g.work(s)...)) },
		func(m *hmztest.Machine) {
			m.Send(resource, turn, turn.Child("claude_code.tool", 2, 3, call), turn.Child("claude_code.tool", 4, 5, call))
			for i, end := range []float64{2, 4, 6} {
				m.Send(resource, turn.Child("claude_code.llm_request", end-0.9, end, request(i)))
			}
		},
		func(m *hmztest.Machine) {
			for i, end := range []float64{2, 4, 6} {
				m.Log(resource, turn, "claude_code.api_request", end, request(i))
			}
			for _, start := range []float64{2, 4} {
				m.Log(resource, turn, "claude_code.tool_decision", start, call)
				m.Log(resource, turn, "claude_code.tool_result", start+1, hmztest.Attrs{"tool_name": "Bash", "tool_use_id": "Bash:0", "duration_ms": 950})
			}
		},
	}
	for mix := 1; mix < 1<<len(sources); mix++ {
		m := hmztest.New(t)
		for i, send := range sources {
			if mix&(1<<i) != 0 {
				send(m)
			}
		}
		expect(t, fmt.Sprintf("sources %03b", mix), counts(m), "3 requests, 2 calls, 111 out")
	}
}

func TestTheLinesOfOneResponseStayTogether(t *testing.T) {
	const s, side = session("a"), `"isSidechain":true,"agentId":"aside"`
	vendor := gateway(func(n int) (string, string) {
		return fmt.Sprint("msg_", randomPart, n), fmt.Sprint("req_", randomPart, n)
	})
	cloud := gateway(func(n int) (string, string) { return fmt.Sprint("msg_bdrk_", randomPart, n), "" })
	short := gateway(func(n int) (string, string) { return fmt.Sprint("m", n), fmt.Sprint("r", n) })
	for name, g := range map[string]gateway{"the vendor's API": vendor, "a cloud's": cloud, "short ids": short} {
		read := `{"type":"tool_use","id":"toolu_2","name":"Read","input":{}}`
		lines := []string{
			s.prompt(0, "Go."), g.reply(s, 1, 1, bash("make"), "tool_use", 5), s.bashResult(2, "built"),
			g.reply(s, 3, 1, read, "tool_use", 5), s.result(4, "2", `{}`), g.reply(s, 5, 2, done, "end_turn", 20),
		}
		m := hmztest.New(t)
		m.Import(m.Write(s.path(), slices.Concat(lines, lines)...))
		expect(t, name+", with a result between two lines and all written twice", counts(m), "2 requests, 2 calls, 25 out")

		_, request := g(2)
		replay := strings.Replace(g.reply(s, 30, 2, done, "end_turn", 20), `"requestId":"`+request, `"requestId":"req_new`, 1)
		m.Import(m.Write(folder+"a/subagents/agent-aside.jsonl", with(replay, side)))
		expect(t, name+", with a side chain's later replay", counts(m), "2 requests, 2 calls, 25 out")
	}
}

func TestParallelCallsWithOneIDTakeTheirResultsInOrder(t *testing.T) {
	const s = session("a")
	g := gateways["one short id"]
	m := hmztest.New(t)
	m.Import(m.Write(s.path(), s.prompt(0, "Go."), g.reply(s, 1, 1, bash("make")+","+bash("lint"), "tool_use", 5),
		s.bashResult(2, "built"), s.bashResult(30, "clean")))
	expect(t, "totals", counts(m), "1 requests, 2 calls, 5 out")
	expect(t, "still running", at(m, 10).Doing, "lint")
}
