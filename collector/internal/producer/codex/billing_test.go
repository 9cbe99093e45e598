package codex_test

import (
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestTheProviderAndItsSearchesSetThePrice(t *testing.T) {
	for provider, want := range map[string]float64{"openai": 0.21, "ollama": 0} {
		lines := []string{
			`"session_meta","payload":{"id":"0199aaaa-0000-7000-8000-000000000001","cwd":"/shop","model_provider":"` + provider + `"}`,
			`"turn_context","payload":{"model":"gpt-6.2-sol"}`,
			`"event_msg","payload":{"type":"user_message","message":"Look it up."}`,
			`"response_item","payload":{"type":"web_search_call","status":"completed","action":{"type":"search","query":"tax"}}`,
			`"response_item","payload":{"type":"web_search_call","status":"completed","action":{"type":"open_page"}}`,
			`"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":100000}}}`,
		}
		for i, line := range lines {
			lines[i] = fmt.Sprintf(`{"timestamp":%q,"type":%s}`, hmztest.Stamp(float64(i)), line)
		}
		m := hmztest.New(t)
		m.Import(m.Write("rollout.jsonl", lines...))
		if total := m.Cost().Totals; total.Cost.Dollars() != want || total.IsFloor || total.Requests != 1 {
			t.Errorf("%s: got $%v in %+v, want $%v", provider, total.Cost.Dollars(), total, want)
		}
	}
}
