//go:build integration

package page

import (
	"fmt"
	"testing"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// codexPlan records a session of Codex in which its five-hour window goes from 40% to 80%.
func (s *site) codexPlan() {
	s.t.Helper()
	line := func(at float64, kind, payload string) string {
		return fmt.Sprintf(`{"timestamp":%q,"type":%q,"payload":%s}`, Stamp(at), kind, payload)
	}
	lines := []string{
		line(-1500, "session_meta", `{"id":"0199aaaa-0000-7000-8000-000000000001","cwd":"/work/shop"}`),
		line(-1500, "event_msg", `{"type":"task_started","turn_id":"first"}`),
		line(-1500, "turn_context", `{"turn_id":"first","model":"scribe","cwd":"/work/shop"}`),
		line(-1500, "event_msg", `{"type":"user_message","message":"Port the cart"}`),
	}
	for i := range 5 {
		const count = `{"type":"token_count","info":{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":1000}},` +
			`"rate_limits":{"primary":{"used_percent":%d,"window_minutes":300,"resets_at":%d}}}`
		lines = append(lines, line(float64(-1400+360*i), "event_msg", fmt.Sprintf(count, 1000*(i+1), 40+10*i, At(7300).Unix())))
	}
	s.Import(s.Write(".codex/sessions/2026/12/01/rollout-2026-12-01T11-35-00-0199aaaa-0000-7000-8000-000000000001.jsonl", lines...))
}

func TestPlanLimitsShowEachWindowAndEstimateWhoUsedIt(t *testing.T) {
	s := newSite(t)
	s.review()
	p := s.open("/")
	p.shows(".agent .name", "actor")
	const cardOrRequest = `Boolean($('[aria-label="Plan limits"]')) || performance.getEntries().some((e) => e.name.includes("/quota"))`
	equal(t, "a card or a request without quotas", eval[bool](p, cardOrRequest), false)

	s.codexPlan()
	p.run(fmt.Sprintf(`Date.now = () => %d`, At(100).UnixMilli()))
	p.shows(".level", "codex 5h80%")
	p.shows(".limit", "resets in 2h00m · seen 1m00s ago")
	p.shows(".forecast", "at this pace")
	p.shows(".shares", "Who used it, estimated")
	p.shows(".shares li", "Port the cart")
	p.until(`/^Unexplained[\d.]+%$/.test(text(".unexplained"))`)
}

func TestARunKeepsItsAlertOfAPlanLimitBesideItsFindings(t *testing.T) {
	s := newSite(t)
	s.Append("data/config.toml", "\n[alerts]\nquota_percent = 75\n")
	s.codexPlan()
	p := s.open("/run?session=0199aaaa")
	p.shows("main", "Critical path")
	p.shows(".notices", "codex has used 80% of its 5h window")
}

// relay has some workers hand over round a ring twice, by another stride the second time.
func (s *site) relay(workers int) {
	s.t.Helper()
	var turns []Span
	for i := range 2 * workers {
		stride := 1 + 2*(i/workers)
		name := fmt.Sprintf("backend-worker-%02d", 1+i*stride%workers)
		turns = append(turns, Turn(fmt.Sprint("turn", i), name, name, float64(i), float64(i)+0.5))
	}
	s.Send(nightly, turns...)
}

func TestTheGraphTellsAnyNumberOfAgentsApartAndListsEveryHandover(t *testing.T) {
	const overlaps = `all(".graph text").map((e) => e.getBoundingClientRect()).some((a, i, boxes) =>
		boxes.slice(0, i).some((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom))`
	for _, workers := range []int{4, 8, 14, 40} {
		t.Run(fmt.Sprint(workers), func(t *testing.T) {
			s := newSite(t)
			s.relay(workers)
			var want []string
			for _, handover := range s.Status().Handovers {
				want = append(want, fmt.Sprintf("%s → %s%d", handover.From, handover.To, handover.Count))
			}
			p := s.open("/")
			p.until(`$(".graph")`)
			equal(t, "list", eval[[]string](p, `all(".handovers li").map((e) => e.textContent).sort()`), want)
			equal(t, "labels overlap", eval[bool](p, overlaps), false)
			const distinct = `new Set(all(".node").map((node) => [...node.querySelectorAll("text")].map((e) => e.textContent).join())).size`
			equal(t, "nodes that read differently", eval[int](p, distinct), min(workers, 20))
			p.shows(".node text, .numbers li", "backend-worker-04")
		})
	}
}

func TestCommsSaysWhenItHasOnlyTheLatest(t *testing.T) {
	s := newSite(t)
	turn := Turn("act", "actor", "acting", 0, 90)
	s.Send(nightly, turn)
	for i := range 230 {
		s.Log(nightly, turn, "hmz.message", 1+float64(i)/4, Attrs{"hmz.message.to": "reviewer", "hmz.message.text": fmt.Sprint("note ", i)})
	}
	s.open("/").shows(`[aria-label="Comms"] > header`, "the latest 200 of 230 messages")
}
