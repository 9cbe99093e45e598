package claude_test

import (
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// billed is a response whose usage has some more fields.
func billed(second float64, id, modelName, more string) string {
	return fmt.Sprintf(`{"type":"assistant","sessionId":"a","uuid":%q,"timestamp":%q,"requestId":"req_%[1]s","message":`+
		`{"id":"msg_%[1]s","role":"assistant","model":%[3]q,"content":[{"type":"tool_use","id":"toolu_%[1]s","name":"WebSearch","input":{}}],`+
		`"usage":{"input_tokens":100000,"output_tokens":0%[4]s}}}`, id, hmztest.Stamp(second), modelName, more)
}

func dollars(m *hmztest.Machine) float64 { return m.Cost().Totals.Cost.Dollars() }

func TestEveryPartOfTheBillIsInTheTranscript(t *testing.T) {
	const s = session("a")
	m := hmztest.New(t)
	more := `,"speed":"fast","inference_geo":"us","server_tool_use":{"web_search_requests":2,"web_fetch_requests":7}`
	m.Import(m.Write(s.path(), s.prompt(0, "Go."), billed(2, "1", "claude-opus-5-5", more)))
	r := m.Cost("requests=true").Requests[0]
	expect(t, "bill", fmt.Sprint(r.Cost.Dollars(), r.Fees.Dollars(), r.WebSearches, r.USOnly, r.Tier), fmt.Sprint(0.9, 0.02, 2, true, "fast"))
}

func TestTheSearchToolsFeesCountOnce(t *testing.T) {
	const s = session("a")
	result := fmt.Sprintf(`{"type":"user","sessionId":"a","uuid":"r","timestamp":%q,"message":{"role":"user","content":`+
		`[{"type":"tool_result","tool_use_id":"toolu_1","content":"Found."}]},`+
		`"toolUseResult":{"results":[{"content":[]},"A comment.",{"content":[]}],"durationSeconds":5}}`, hmztest.Stamp(8))
	m := hmztest.New(t)
	m.Import(m.Write(s.path(), s.prompt(0, "Go."), billed(2, "1", "claude-sonnet-4-6", ""), result))
	expect(t, "from the transcript", dollars(m), 0.32)

	search := hmztest.Attrs{
		"request_id": "req_2", "model": "claude-haiku-4-5", "query_source": "web_search_tool",
		"input_tokens": 5000, "duration_ms": 4000, "cost_usd": 0.025,
	}
	m.Log(resource, hmztest.Span{ID: "turn"}, "claude_code.api_request", 7.5, search)
	expect(t, "with telemetry", dollars(m), 0.325)
}

func TestTelemetrysOwnCostShowsHourLongWrites(t *testing.T) {
	point := func(second, value float64, kind string) string {
		return fmt.Sprintf(`{"startTimeUnixNano":"%d","timeUnixNano":"%d","asDouble":%v,"attributes":[`+
			`{"key":"session.id","value":{"stringValue":"a"}},{"key":"type","value":{"stringValue":%q}},`+
			`{"key":"model","value":{"stringValue":"claude-sonnet-4-6"}}]}`,
			hmztest.At(0).UnixNano(), hmztest.At(second).UnixNano(), value, kind)
	}
	metrics := hmztest.New(t)
	metrics.Post("metrics", fmt.Sprintf(`{"resourceMetrics":[{"scopeMetrics":[{"metrics":[
		{"name":"claude_code.token.usage","sum":{"aggregationTemporality":2,"dataPoints":[%s,%s]}},
		{"name":"claude_code.cost.usage","sum":{"aggregationTemporality":2,"dataPoints":[%s,%s]}}]}]}]}`,
		point(1, 8000, "cacheCreation"), point(2, 12000, "cacheCreation"), point(1, 0.048, ""), point(2, 0.063, "")))

	logs := hmztest.New(t)
	logs.Log(resource, hmztest.Span{ID: "turn"}, "claude_code.api_request", 2,
		hmztest.Attrs{"request_id": "req_1", "model": "claude-sonnet-4-6", "cache_creation_tokens": 12000, "cost_usd": 0.063})

	for name, m := range map[string]*hmztest.Machine{"metrics": metrics, "logs": logs} {
		expect(t, name, dollars(m), 0.063)
		expect(t, name, m.Cost().Totals.Tokens.CacheWrite1h, 8000)
		expect(t, name, m.Prices().Models[0].ProducerCost.Dollars(), 0.063)
	}
}

func TestItsOwnCostForAnotherMakersModelIsNoPrice(t *testing.T) {
	m := hmztest.New(t)
	m.Log(resource, hmztest.Span{ID: "turn"}, "claude_code.api_request", 2,
		hmztest.Attrs{"request_id": "req_1", "model": "house-coder:30b", "input_tokens": 1000, "cost_usd": 0.005})
	expect(t, "a floor", m.Cost().Totals.IsFloor, true)
	expect(t, "dollars", dollars(m), 0)
}
