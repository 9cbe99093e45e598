package metrics_test

import (
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const agentCost = "hmz_agent_cost_dollars_total"

// inEachSetting runs a test whose scrapes go to one server, to one that restarts, and to two in turn.
func inEachSetting(t *testing.T, test func(t *testing.T, g *target, next func() scrape)) {
	t.Run("one server", func(t *testing.T) {
		g := newTarget(t)
		test(t, g, g.scrape)
	})
	t.Run("restarts", func(t *testing.T) {
		g := newTarget(t)
		test(t, g, func() scrape {
			g.restart()
			return g.scrape()
		})
	})
	t.Run("two servers", func(t *testing.T) {
		g := newTarget(t)
		servers := []*target{g, g.another()}
		scrapes := 0
		test(t, g, func() scrape {
			scrapes++
			return servers[scrapes%2].scrape()
		})
	})
}

func TestACallThatArrivesBeforeItsTurnCountsForItsAgent(t *testing.T) {
	inEachSetting(t, func(t *testing.T, g *target, next func() scrape) {
		g.work("planner", 0)
		turn := hmztest.Turn("1", "planner", "s", 20, 50)
		g.now.set(minute)
		g.Send(run, turn.Chat("priced", 21, 22, 800, 100))
		next().has(t, scrape{cost: 2})
		g.Send(run, turn)
		s := next()
		s.named(agentCost).is(t, scrape{agentCost + "{agent=planner}": 2})
		s.named("hmz_turns_total").is(t, scrape{"hmz_turns_total{agent=planner}": 2})
		s.named("hmz_handovers_total").is(t, scrape{})
	})
}

func TestATurnThatArrivesLateOrNeverCountsOnce(t *testing.T) {
	for _, end := range []float64{20 * minute, 65 * minute, 3 * hour, day} {
		t.Run(fmt.Sprint(end), func(t *testing.T) {
			g := newTarget(t)
			turn := hmztest.Turn("1", "planner", "s", 0, end)
			g.Send(run, turn.Chat("priced", 1, 2, 800, 100))
			for now := minute; now < min(end, 4*hour); now += 14 * minute {
				g.now.set(now)
				g.scrape()
			}
			if end < day {
				g.now.set(end)
				g.Send(run, turn)
			}
			s := g.scrape()
			got := scrape{"cost": s.named(agentCost).sum(), "turns": s.named("hmz_turns_total").sum()}
			got.is(t, scrape{"cost": 1, "turns": 1})
		})
	}
}

func TestARenamedAgentIsNotBilledAgain(t *testing.T) {
	inEachSetting(t, func(t *testing.T, g *target, next func() scrape) {
		g.work("coder", 0)
		turn := hmztest.Turn("1", "draft", "s", 20, 50)
		g.Send(run, turn, turn.Chat("priced", 21, 22, 1600, 200))
		g.now.set(2 * minute)
		next().has(t, scrape{agentCost + "{agent=draft}": 2})

		g.Send(run, turn.Tool("Bash", "ls", 23, 24).With(attrs{"hmz.agent": "judge"}))
		g.work("coder", 60)
		if agents := g.Status().Agents; len(agents) != 2 || agents[1].Name != "judge" {
			t.Fatalf("it was not renamed: %+v", agents)
		}
		s := next()
		s.named(agentCost).is(t, scrape{
			agentCost + "{agent=coder}": 2, agentCost + "{agent=draft}": 2, agentCost + "{agent=judge}": 0,
		})
		for _, metric := range []string{"hmz_turns_total", "hmz_turn_duration_seconds_count"} {
			scrape{metric: s.named(metric).sum()}.is(t, scrape{metric: 3})
		}
		g.work("judge", 80)
		next().has(t, scrape{agentCost + "{agent=judge}": 1})
	})
}

func TestANewPriceOrAliasCountsOnlyForNewWork(t *testing.T) {
	inEachSetting(t, func(t *testing.T, g *target, next func() scrape) {
		spend := func(model string, start float64, input, output int) {
			turn := hmztest.Turn(fmt.Sprint(start), "coder", "s", start, start+9)
			g.Send(run, turn, turn.Chat(model, start, start+1, input, output))
		}
		expect := func(dollars, tokens, unpriced float64) {
			t.Helper()
			s := next()
			scrape{
				"cost": s.named("hmz_cost_dollars").sum(), "by agent": s.named(agentCost).sum(),
				"tokens": s.named("hmz_tokens_").sum(), "unpriced": s.named("hmz_unpriced_").sum(),
			}.is(t, scrape{"cost": dollars, "by agent": dollars, "tokens": tokens, "unpriced": unpriced})
		}
		g.now.set(5 * minute)
		spend("priced", 0, 1000, 0)
		spend("nickname", 10, 300, 0)
		expect(1, 1300, 300)

		g.Write("data/config.toml", "[prices.priced]", "input = 7000", "output = 10000")
		spend("priced", 20, 0, 100)
		expect(2, 1400, 300)
		g.Write("data/config.toml", "[prices.priced]", "input = 500", "output = 10000", "[aliases]", `nickname = "priced"`)
		expect(2, 1400, 300)
		spend("nickname", 30, 1000, 0)
		expect(2.5, 2400, 300)
		g.Write("data/config.toml", "")
		expect(2.5, 2400, 300)
	})
}

func TestARequestThatIsPairedLaterIsMadeUpFor(t *testing.T) {
	g := newTarget(t)
	g.now.set(5 * minute)
	turn := hmztest.Turn("1", "coder", "s", 0, 200)
	first := turn.Chat("priced", 1, 2, 800, 100)
	second := turn.Chat("priced", 100, 101, 800, 100)
	g.Send(run, turn, first, second)
	g.scrape().has(t, scrape{cost: 2})

	same := attrs{"gen_ai.response.id": "chatcmpl-0123456789abcdef"}
	g.Send(run, first.With(same), second.With(same))
	if got := g.Status().Totals.Requests; got != 1 {
		t.Fatalf("there are %d requests", got)
	}
	g.scrape().has(t, scrape{cost: 2})
	g.work("coder", 210)
	g.work("coder", 230)
	g.scrape().has(t, scrape{cost: 3, "hmz_request_duration_seconds_count{model=priced}": 3})
}

func TestACallWhoseResultComesLateCountsOnce(t *testing.T) {
	g := newTarget(t)
	g.now.set(minute)
	turn := hmztest.Turn("1", "coder", "s", 0, 20)
	call := turn.Tool("Bash", "make", 1, 30)
	g.Send(run, turn, call.Opened())
	g.scrape().has(t, scrape{"hmz_tool_calls_total{result=unfinished,tool=Bash}": 1})
	g.Send(run, call)
	if got := g.scrape().named("hmz_tool_calls_total"); got.sum() != 1 {
		t.Errorf("got %v", got)
	}
}

func (g *target) saveLedger(state []byte) {
	if err := g.Store.Append(g.t.Context(), nil, []storage.Cursor{{Path: "metrics ledger 1", State: state}}); err != nil {
		g.t.Fatal(err)
	}
}

func TestALedgerThatAnotherServerOverwroteCountsNothingAgain(t *testing.T) {
	g := newTarget(t)
	g.now.set(minute)
	g.work("coder", 0)
	g.scrape()
	cursors, err := g.Store.Cursors(t.Context(), "metrics ledger 1")
	if err != nil {
		t.Fatal(err)
	}
	g.work("coder", 20)
	want := g.scrape().counters()
	g.saveLedger(cursors["metrics ledger 1"].State)
	g.scrape().counters().is(t, want)
}

func TestALedgerOfFormat1GoesOn(t *testing.T) {
	g := newTarget(t)
	g.now.set(minute)
	g.work("coder", 0)
	// Five turns and $5 are sealed, and the turn above has been shown.
	const times = ",0,0,0,0,0,0,0,0,0,0,0,0,0,0]"
	g.saveLedger(storage.Compress(fmt.Appendf(nil,
		`{"Horizon":%d,"Accounts":[{"Subject":1,"Value":"coder","Sealed":[5,5000000000%s,"Shown":[6,6000000000%[2]s,"Last":1}]}`,
		hmztest.At(-hour).UnixNano(), times)))
	g.work("coder", 20)
	g.scrape().has(t, scrape{agentCost + "{agent=coder}": 7, "hmz_turns_total{agent=coder}": 7})
}
