package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api/report"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func rollout(m *Machine, id, more string, lines ...string) {
	m.Import(m.Write(".codex/sessions/rollout-"+id+".jsonl", append([]string{
		fmt.Sprintf(`{"timestamp":%q,"type":"session_meta","payload":{"id":%q,"cwd":"/%s"%s}}`, Stamp(3600), id, id, more),
		fmt.Sprintf(`{"timestamp":%q,"type":"turn_context","payload":{"model":"gpt-5.5"}}`, Stamp(3600)),
	}, lines...)...))
}

// told is a line with some limits, and a request of some input tokens unless that is zero.
func told(at float64, input int, limits string) string {
	info := "null"
	if input > 0 {
		info = fmt.Sprintf(`{"last_token_usage":{"input_tokens":%d}}`, input)
	}
	return fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{"type":"token_count","info":%s,"rate_limits":%s}}`, Stamp(at), info, limits)
}

func fiveHours(percent int) string {
	return fmt.Sprintf(`{"limit_id":"codex","primary":{"used_percent":%d,"window_minutes":300,"resets_at":%d},"secondary":null}`, percent, At(18000).Unix())
}

func expectQuotas(t *testing.T, all *report.Quotas, want ...string) {
	t.Helper()
	var got []string
	for _, q := range all.Quotas {
		line := fmt.Sprint(q.Owner(), " ", q.Window(), " ", q.Percent, " seen ", q.SeenAt.Sub(Epoch), ":")
		for _, s := range q.Sessions {
			line += fmt.Sprint(" ", s.ID, "=", s.Percent)
		}
		got = append(got, fmt.Sprint(line, " others=", q.Unselected, " unexplained=", q.Unexplained))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	HoldToSchema(t, "quota", all)
}

func TestAWindowIsSharedAmongTheSessionsThatSpentInIt(t *testing.T) {
	m := New(t)
	m.SetClock(At(7200))
	rollout(m, "a", "", told(3660, 1000, fiveHours(40)), told(3720, 3000, "null"), told(5400, 0, fiveHours(91)))
	rollout(m, "b", "", told(3780, 1000, fiveHours(60)))
	m.Send(Attrs{"service.name": "other"}, Turn("1", "x", "x", 3700, 3710).Chat("claude-sonnet-4-5", 3700, 3710, 9000, 1))

	expectQuotas(t, m.Quota(), "codex 5h 91 seen 1h30m0s: a=15 b=5 others=0 unexplained=71")
	expectQuotas(t, m.Quota("workspace=/b"), "codex 5h 91 seen 1h30m0s: b=5 others=15 unexplained=71")
	expectQuotas(t, m.Quota("at="+Stamp(4000)), "codex 5h 60 seen 1h3m0s: a=15 b=5 others=0 unexplained=40")

	status := m.Status()
	HoldToSchema(t, "status", status)
	if len(status.Quotas) != 1 || len(status.Alerts) != 1 || status.Alerts[0].Text != "codex has used 91% of its 5h window, which resets in 3h00m" {
		t.Errorf("the status has %+v and %+v", status.Quotas, status.Alerts)
	}
	if runs := m.Runs().Runs; len(runs) != 3 || !status.LastSeen.Equal(At(3780)) {
		t.Errorf("readings count as work: %+v, until %v", runs, status.LastSeen)
	}

	m.SetClock(At(18001))
	expectQuotas(t, m.Quota())
	if notes := strings.Join(m.Quota().Notes, ""); !strings.Contains(notes, "the 5h window of codex has reset") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestEachShapeOfCodexsLimits(t *testing.T) {
	for limits, want := range map[string][]string{
		`{"primary_used_percent":7,"primary_window_minutes":300,"secondary_used_percent":2,"secondary_window_minutes":10080}`: {"codex 5h 7", "codex 7d 2"},
		`{"primary":{"used_percent":7.5,"window_minutes":299,"resets_in_seconds":9000}}`:                                      {"codex 5h 7.5"},
		`{"primary":{"used_percent":7,"window_minutes":299,"resets_in_seconds":60}}`:                                          nil,
		`{"limit_id":"codex_x","limit_name":"Spark","primary":{"used_percent":3,"window_minutes":10080}}`:                     {"codex Spark 7d 3"},
		`{"limit_id":"codex","primary":null,"secondary":null}`:                                                                nil,
		`{"primary":{"used_percent":-1,"window_minutes":300}}`:                                                                nil,
	} {
		m := New(t)
		m.SetClock(At(7200))
		rollout(m, "a", "", told(3660, 0, limits))
		var got []string
		for _, q := range m.Quota().Quotas {
			got = append(got, fmt.Sprint(q.Owner(), " ", q.Window(), " ", q.Percent))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", limits, diff)
		}
	}
}

func TestAForksCopyOfHistoryHasNoReadings(t *testing.T) {
	m := New(t)
	m.SetClock(At(7200))
	rollout(m, "fork", `,"forked_from_id":"a"`, told(3600, 1000, fiveHours(40)))
	expectQuotas(t, m.Quota())
}

func TestClaudeCodesLimitsComeFromItsStatusLineAndItsErrors(t *testing.T) {
	m := New(t)
	m.SetClock(At(7200))
	payloads := fmt.Sprintf(`[{"hook_event_name":"StatusLine","session_id":"s","transcript_path":"/h/.claude-work/projects/p/s.jsonl","timestamp":%q,`+
		`"rate_limits":{"five_hour":{"used_percentage":23.5,"resets_at":%d},"spend_limit":{"used_percentage":1}}}]`, Stamp(3600), At(18000).Unix())
	if err := m.Collector.RecordHooks(t.Context(), "claude", []byte(payloads)); err != nil {
		t.Fatal(err)
	}
	m.Import(m.Write(".claude/projects/p/t.jsonl", fmt.Sprintf(`{"type":"assistant","sessionId":"t","uuid":"u","timestamp":%q,"isApiErrorMessage":true,`+
		`"quotaLimits":{"status":"rejected","rateLimitType":"seven_day_opus","resetsAt":%d},"message":{"model":"<synthetic>","content":[]}}`, Stamp(60), At(90000).Unix())))
	expectQuotas(t, m.Quota(),
		"claude opus 7d 100 seen 1m0s: others=0 unexplained=100", "claude .claude-work 5h 23.5 seen 1h0m0s: others=0 unexplained=23.5")
}
