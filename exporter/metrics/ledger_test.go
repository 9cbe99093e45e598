package metrics_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const cost = "hmz_cost_dollars_total{model=priced}"

func (g *target) prune(before float64) {
	if _, err := g.Store.Prune(g.t.Context(), storage.Pruning{Before: model.TimeOf(hmztest.At(before))}); err != nil {
		g.t.Fatal(err)
	}
}

// another is a second reader of the same store.
func (g *target) another() *target {
	other := &target{Machine: hmztest.New(g.t), t: g.t, now: g.now}
	other.Env["HMZ_HOME"] = g.Env["HMZ_HOME"]
	other.Now = g.now.read
	other.restart()
	return other
}

func TestOnlyNewWorkMovesACounter(t *testing.T) {
	g := newTarget(t)
	g.work("planner", -30*day)
	g.work("planner", 0)
	g.work("coder", 20)
	g.now.set(minute)
	first := g.scrape().counters()
	first.has(t, scrape{cost: 3, "hmz_handovers_total{from=planner,to=coder}": 1})
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"a repeated batch", func() { g.work("coder", 20) }},
		{"a restart", g.restart},
		{"an import of old history", func() { g.work("coder", -3*hour); g.work("stranger", -9*day) }},
		{"a restart after that", g.restart},
		{"the passing of time", func() { g.now.set(5 * hour) }},
		{"a batch repeated hours later", func() { g.work("coder", 20) }},
		{"other prices", func() { g.Write("data/config.toml", "[prices.priced]", "input = 9000", "output = 9000") }},
		{"pruning", func() { g.prune(hour) }},
		{"a restart after that", g.restart},
	} {
		step.do()
		t.Run(step.name, func(t *testing.T) { g.scrape().counters().is(t, first) })
	}
	g.work("coder", 4*hour+30*minute)
	g.scrape().has(t, scrape{cost: 3 + 8.1, "hmz_turns_total{agent=coder}": 2})
}

func TestWorkBetweenScrapesIsCountedHoweverFarApart(t *testing.T) {
	g := newTarget(t)
	g.scrape()
	g.work("coder", hour)
	g.work("coder", 3*day)
	g.now.set(7 * day)
	g.restart()
	g.scrape().has(t, scrape{cost: 2})
}

func TestALongTurnCountsOnce(t *testing.T) {
	for name, announced := range map[string]bool{"announced": true, "sent when it has ended": false} {
		t.Run(name, func(t *testing.T) {
			g := newTarget(t)
			turn := hmztest.Turn("1", "coder", "s", 0, 3*hour)
			for now := 0.0; now < turn.End; now += 40 * minute {
				g.now.set(now + minute)
				if announced {
					g.Send(run, hmztest.Turn("1", "coder", "s", 0, now+minute).Opened())
				}
				g.Send(run, turn.Chat("priced", now+1, now+3, 800, 100))
				g.scrape()
			}
			g.now.set(turn.End)
			g.Send(run, turn)
			g.scrape().has(t, scrape{cost: 5, "hmz_turns_total{agent=coder}": 1,
				"hmz_turn_duration_seconds_sum{agent=coder}": 3 * hour})
		})
	}
}

func TestAClockThatWasAheadDoesNotStopTheCounters(t *testing.T) {
	g := newTarget(t)
	g.now.set(365 * day)
	g.scrape()
	g.now.set(0)
	g.scrape()
	g.work("coder", 20*minute)
	g.now.set(21 * minute)
	g.scrape().has(t, scrape{cost: 1})
}

func TestADamagedLedgerIsReplaced(t *testing.T) {
	g := newTarget(t)
	g.work("coder", -day)
	g.scrape()
	cursors, err := g.Store.Cursors(t.Context())
	if err != nil || len(cursors) != 1 {
		t.Fatal(cursors, err)
	}
	for _, c := range cursors {
		c.State = c.State[:len(c.State)/2]
		if err := g.Store.Append(t.Context(), nil, []storage.Cursor{c}); err != nil {
			t.Fatal(err)
		}
	}
	g.restart()
	g.scrape().has(t, scrape{cost: 1})
}

func TestLabelValuesAreCapped(t *testing.T) {
	g := newTarget(t)
	crowd := func(prefix string, count int, start float64) {
		var spans []hmztest.Span
		for i := range count {
			name := fmt.Sprintf("%s%03d", prefix, i)
			at := start + float64(i)/10
			turn := hmztest.Turn(name, name, "session", at, at+.09)
			spans = append(spans, turn, turn.Tool(name, "", at, at+.01),
				turn.Chat(name, at+.02, at+.03, 1, 0).With(attrs{"hmz.purpose": name}))
		}
		g.Send(run, spans...)
	}
	crowd("a", 600, 0)
	g.now.set(2 * minute)
	s := g.scrape()
	for metric, want := range map[string][2]float64{
		"hmz_turns_total": {201, 600}, "hmz_requests_total": {101, 600}, "hmz_tool_duration_seconds_count": {201, 600},
		"hmz_outcomes_total{outcome=accepted": {51, 600}, "hmz_handovers_total": {501, 599}, "hmz_sessions": {3 * 201, 0},
	} {
		if own := s.named(metric); float64(len(own)) != want[0] || own.sum() != want[1] {
			t.Errorf("%s has %d series that add up to %v, want %v", metric, len(own), own.sum(), want)
		}
	}
	s.has(t, scrape{"hmz_turns_total{agent=(other)}": 400, "hmz_handovers_total{from=(other),to=(other)}": 99})

	// A newcomer gets a series once one is out of use, and its work so far stays where it was shown.
	g.now.set(day + hour)
	g.work("newcomer", day+50*minute)
	g.scrape().has(t, scrape{"hmz_turns_total{agent=(other)}": 401})
	g.now.set(day + hour + 20*minute)
	g.work("newcomer", day+hour+19*minute)
	s = g.scrape().named("hmz_turns_total")
	s.has(t, scrape{"hmz_turns_total{agent=(other)}": 401, "hmz_turns_total{agent=newcomer}": 1})
	if len(s) != 201 {
		t.Errorf("%d series", len(s))
	}
}

// Prometheus can then count a series' first work. The history that a first scrape shows is not such work.
func TestOnlyASeriesThatBeginsBetweenScrapesSaysWhen(t *testing.T) {
	g := newTarget(t)
	g.work("veteran", 0)
	g.now.set(minute)
	g.scrape()
	g.work("recruit", 70)
	g.now.set(2 * minute)
	born := scrape{}
	for _, family := range g.families("120") {
		for _, m := range family.Metric {
			if family.GetName() == "hmz_turns_total" {
				born[m.Label[0].GetValue()] = float64(m.Counter.CreatedTimestamp.GetSeconds())
			}
		}
	}
	born.is(t, scrape{"veteran": 0, "recruit": float64(hmztest.At(110).Unix())})
}

// Whatever else happens, either reader's counters are those of the work that came in time.
func TestTwoReadersAgreeAndNeverFall(t *testing.T) {
	for seed := range 5 {
		g := newTarget(t)
		readers := []*target{g, g.another()}
		before := g.scrape().counters()
		var now float64
		var sent []float64
		for i, step := range rapid.SliceOfN(rapid.IntRange(0, 11), 40, 40).Example(seed) {
			one := readers[step%2]
			now += 20
			switch step / 2 {
			case 0, 1:
				sent = append(sent, now-10)
				one.work(fmt.Sprint("agent", len(sent)%3), now-10)
			case 2:
				for n, start := range sent {
					one.work(fmt.Sprint("agent", (n+1)%3), start)
				}
			case 3:
				one.work("imported", -day-now)
				one.prune(now - 2*hour)
			case 4:
				one.restart()
			case 5:
				now += 37 * minute
			}
			g.now.set(now)
			got := readers[i%2].scrape().counters()
			for series, was := range before {
				if got[series] < was {
					t.Fatalf("seed %d, step %d: %s fell from %v to %v", seed, i, series, was, got[series])
				}
			}
			before = got
			if got[cost] != float64(len(sent)) || got.named("hmz_turns_total").sum() != float64(len(sent)) {
				t.Fatalf("seed %d, step %d: $%v and turns %v after %d turns", seed, i, got[cost],
					got.named("hmz_turns_total"), len(sent))
			}
		}
		readers[0].scrape().counters().is(t, readers[1].scrape().counters())
	}
}
