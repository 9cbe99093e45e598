package claude_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

var resource = hmztest.Attrs{"service.name": "claude-code", "session.id": "a"}

func usage(id, source string, output int) hmztest.Attrs {
	return hmztest.Attrs{"request_id": "req_" + id, "model": sonnet, "query_source": source, "input_tokens": 10, "output_tokens": output}
}

// points is the OTLP JSON of output tokens. Each point is a start, a time and a value.
func points(temporality int, values ...[3]int) string {
	var list []string
	for _, v := range values {
		list = append(list, fmt.Sprintf(`{"startTimeUnixNano":"%d","timeUnixNano":"%d","asDouble":%d,"attributes":[
			{"key":"session.id","value":{"stringValue":"a"}},{"key":"type","value":{"stringValue":"output"}},{"key":"model","value":{"stringValue":%q}}]}`,
			hmztest.At(float64(v[0])).UnixNano(), hmztest.At(float64(v[1])).UnixNano(), v[2], sonnet))
	}
	return fmt.Sprintf(`{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"claude_code.token.usage",
		"sum":{"aggregationTemporality":%d,"dataPoints":[%s]}}]}]}]}`, temporality, strings.Join(list, ","))
}

const delta, cumulative = 1, 2

func TestPointsAddUpByTheirTemporalityAndOnlyOnce(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want int64
	}{
		"delta":                       {points(delta, [3]int{0, 1, 100}, [3]int{1, 2, 50}, [3]int{2, 3, 70}), 220},
		"cumulative":                  {points(cumulative, [3]int{0, 1, 100}, [3]int{0, 2, 150}, [3]int{0, 3, 220}), 220},
		"two processes in one series": {points(cumulative, [3]int{0, 2, 10}, [3]int{1, 3, 1}, [3]int{0, 4, 11}, [3]int{1, 5, 2}), 13},
	} {
		m := hmztest.New(t)
		for range 2 {
			m.Post("metrics", c.body)
			expect(t, name, m.Status().Totals.Tokens.Output, c.want)
			m.Restart()
		}
	}
}

func TestAnyMixOfSourcesCountsARequestOnce(t *testing.T) {
	const s = session("a")
	turn := hmztest.Span{ID: "turn", Name: "claude_code.interaction", End: 3}
	sources := []func(*hmztest.Machine){
		func(m *hmztest.Machine) { m.Import(m.Write(s.path(), s.prompt(0, "Go."), s.answer(2, "1", 40))) },
		func(m *hmztest.Machine) {
			m.Send(resource, turn, turn.Child("claude_code.llm_request", 1, 2, usage("1", "sdk", 40)))
		},
		func(m *hmztest.Machine) {
			m.Log(resource, turn, "claude_code.user_prompt", 0, hmztest.Attrs{"message.uuid": "user-0"})
			m.Log(resource, turn, "claude_code.api_request", 2, usage("1", "sdk", 40))
		},
		func(m *hmztest.Machine) { m.Post("metrics", points(delta, [3]int{0, 2, 40})) },
	}
	for mix := 1; mix < 1<<len(sources); mix++ {
		m := hmztest.New(t)
		for i, send := range sources {
			if mix&(1<<i) != 0 {
				send(m)
			}
		}
		totals := m.Status().Totals
		itemised := min(int64(mix&0b111), 1)
		expect(t, fmt.Sprintf("sources %04b", mix), []int64{totals.Turns, totals.Requests, totals.Tokens.Output}, []int64{itemised, itemised, 40})
	}
}

func TestSideRequestsHavePurposesAndAreSpentAfterTheTurn(t *testing.T) {
	const s = session("a")
	m := hmztest.New(t)
	m.Import(m.Write(s.path(), s.prompt(0, "Go."), s.answer(2, "0", 40)))
	for i, source := range []string{"compact", "prompt_suggestion", "agent_summary", "generate_session_title"} {
		m.Log(resource, hmztest.Span{}, "claude_code.api_request", float64(400+i), usage(source, source, 100))
	}
	m.Log(resource, hmztest.Span{}, "claude_code.api_error", 405, hmztest.Attrs{"query_source": "compact", "error": "overloaded"})
	status := m.Status("at=" + hmztest.Stamp(410))
	got := map[string][2]int64{}
	for _, p := range status.Stats.Purposes {
		got[p.Purpose] = [2]int64{p.Accepted, p.Failed}
	}
	expect(t, "accepted and failed", got, map[string][2]int64{"compaction": {1, 1}, "suggestion": {1, 0}, "summary": {1, 0}, "title": {1, 0}})
	expect(t, "state", status.State, report.Idle)
	expect(t, "output", status.Totals.Tokens.Output, 440)
	expect(t, "juice", status.Totals.Juice, 100)
}

func TestLogsAloneEndATurnAtItsLastRequest(t *testing.T) {
	m := hmztest.New(t)
	untraced := hmztest.Span{}
	m.Log(resource, untraced, "claude_code.user_prompt", 0, nil)
	m.Log(resource, untraced, "claude_code.api_request", 1, usage("1", "sdk", 5))
	m.Log(resource, untraced, "claude_code.tool_decision", 2, hmztest.Attrs{"tool_name": "Bash", "tool_use_id": "toolu_1"})
	expect(t, "during a call", at(m, 3).State, report.Working)
	m.Log(resource, untraced, "claude_code.api_request", 4, usage("2", "sdk", 5))
	expect(t, "after the answer", at(m, 5).State, report.Idle)
}
