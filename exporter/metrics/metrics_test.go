package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/hmz/hmz/exporter/metrics"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

type attrs = hmztest.Attrs

// prompt is a line of Claude Code's transcripts.
const prompt = `{"type":"user","sessionId":"s","uuid":"u","timestamp":"2026-12-01T12:00:00Z","message":{"role":"user","content":"hi"}}`

func TestEveryMetricOfARun(t *testing.T) {
	g := newTarget(t)
	plan := hmztest.Turn("1", "planner", "p", 0, 25)
	code := hmztest.Turn("2", "coder", "c", 30, 130)
	helper := code.Subagent("explorer", 60, 70)
	g.Send(run, plan, code, helper,
		plan.Chat("priced", 1, 5, 1600, 100).With(attrs{
			"gen_ai.usage.cache_read.input_tokens": 500, "gen_ai.usage.cache_creation.input_tokens": 100,
			"gen_ai.usage.reasoning.output_tokens": 40,
			"gen_ai.response.time_to_first_chunk":  0.6, "hmz.context_window": 6400,
		}),
		plan.Chat("priced", 6, 7, 0, 0).Failing(),
		code.Chat("home-made", 31, 51, 300, 20),
		helper.Chat("priced", 61, 62, 500, 0),
		code.Tool("Bash", "make", 52, 54), code.Tool("Bash", "make test", 71, 111).Failing(),
		code.Tool("Bash", "serve", 112, 113).Opened(),
		hmztest.Turn("3", "Owner", "o", 135, 140).With(attrs{"hmz.person": true}),
	)
	g.Log(run, code, "title", 120, attrs{"hmz.purpose": "title", "hmz.outcome": "refused"})
	g.Log(run, code, "title", 121, attrs{"hmz.purpose": "title", "hmz.outcome": "mislaid"})
	g.now.set(150)
	s := g.scrape()
	s.has(t, scrape{
		"hmz_tokens_total{kind=input,model=priced}":       1500,
		"hmz_tokens_total{kind=output,model=priced}":      100,
		"hmz_tokens_total{kind=cache_read,model=priced}":  500,
		"hmz_tokens_total{kind=cache_write,model=priced}": 100,
		"hmz_reasoning_tokens_total{model=priced}":        40,
		"hmz_cost_dollars_total{model=priced}":            1.85,
		"hmz_agent_cost_dollars_total{agent=planner}":     1.35,
		"hmz_agent_cost_dollars_total{agent=coder}":       0.5,
		"hmz_unpriced_tokens_total{model=priced}":         0,
		"hmz_unpriced_tokens_total{model=home-made}":      320,
		"hmz_requests_total{model=priced}":                2,
		"hmz_failed_attempts_total{model=priced}":         1,

		"hmz_tool_calls_total{result=ok,tool=Bash}":          1,
		"hmz_tool_calls_total{result=error,tool=Bash}":       1,
		"hmz_tool_calls_total{result=unfinished,tool=Bash}":  1,
		"hmz_outcomes_total{outcome=accepted,purpose=title}": 0,
		"hmz_outcomes_total{outcome=refused,purpose=title}":  1,
		"hmz_outcomes_total{outcome=(other),purpose=title}":  1,

		"hmz_turn_duration_seconds_bucket{le=60,agent=coder}":          0,
		"hmz_turn_duration_seconds_bucket{le=120,agent=coder}":         1,
		"hmz_turn_duration_seconds_sum{agent=coder}":                   100,
		"hmz_request_duration_seconds_bucket{le=1,model=priced}":       1,
		"hmz_request_duration_seconds_bucket{le=5,model=priced}":       2,
		"hmz_request_duration_seconds_sum{model=priced}":               5,
		"hmz_time_to_first_token_seconds_bucket{le=0.5,model=priced}":  0,
		"hmz_time_to_first_token_seconds_bucket{le=0.75,model=priced}": 1,
		"hmz_time_to_first_token_seconds_count{model=priced}":          1,
		"hmz_tool_duration_seconds_count{tool=Bash}":                   2,
		"hmz_tool_duration_seconds_sum{tool=Bash}":                     42,

		"hmz_context_tokens{agent=planner}":    1600,
		"hmz_context_use_ratio{agent=planner}": 0.25,
		"hmz_work_read_timestamp_seconds":      float64(hmztest.At(150).Unix()),
	})
	s.named("hmz_turns_total").is(t, scrape{"hmz_turns_total{agent=planner}": 1, "hmz_turns_total{agent=coder}": 1})
	s.named("hmz_handovers_total").is(t, scrape{"hmz_handovers_total{from=planner,to=coder}": 1})
	totals := g.Status().Totals
	scrape{"cost": s.named("hmz_cost_dollars").sum(), "calls": s.named("hmz_tool_calls_").sum()}.is(t,
		scrape{"cost": totals.Cost.Dollars(), "calls": float64(totals.ToolCalls)})
	if problems, err := promlint.NewWithMetricFamilies(g.families("120")).Lint(); err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
}

func TestStatesFollowTheClock(t *testing.T) {
	g := newTarget(t)
	asking := hmztest.Turn("1", "asker", "a", 0, 10).Opened()
	g.Send(run, asking, asking.Child("wait", 5, 10, attrs{"hmz.waiting": "permission"}).Opened(),
		hmztest.Turn("2", "coder", "c1", 0, 10).Opened(), hmztest.Turn("3", "coder", "c2", 0, 10*minute).Opened(),
		hmztest.Turn("4", "done", "d", 0, 10))
	for _, c := range []struct{ now, waiting, working, stale, idle, staleSessions float64 }{
		{10 * minute, 1, 1, 0, 1, 0}, {15 * minute, 1, 1, 0, 1, 1}, {25 * minute, 1, 0, 1, 1, 2}, {3 * hour, 0, 0, 0, 0, 0},
	} {
		g.now.set(c.now)
		s := g.scrape()
		s.named("hmz_agents").is(t, scrape{
			"hmz_agents{state=waiting}": c.waiting, "hmz_agents{state=working}": c.working,
			"hmz_agents{state=ended}": 0, "hmz_agents{state=stale}": c.stale, "hmz_agents{state=idle}": c.idle,
			"hmz_agents{state=failed}": 0,
		})
		if got := s["hmz_sessions{agent=coder,state=stale}"]; got != c.staleSessions {
			t.Errorf("at %vs the coder has %v stale sessions, want %v", c.now, got, c.staleSessions)
		}
	}
}

func TestAlertsAndBudgets(t *testing.T) {
	g := newTarget(t, "[alerts]", "run_budget = 1.5", "day_budget = 10")
	g.work("coder", -2*day)
	g.Send(attrs{"hmz.run.id": "cheap"}, work("coder", 0)...)
	g.Send(attrs{"hmz.run.id": "dear"}, work("coder", 20)...)
	g.now.set(minute)
	g.scrape().has(t, scrape{
		"hmz_budget_dollars{per=run}": 1.5, "hmz_budget_spent_dollars{per=run}": 1, "hmz_alerts{kind=run_budget}": 0,
		"hmz_budget_dollars{per=day}": 10, "hmz_budget_spent_dollars{per=day}": 2, "hmz_alerts{kind=day_budget}": 0,
		"hmz_alerts{kind=loop}": 0,
	})
	g.Send(attrs{"hmz.run.id": "dear"}, work("coder", 40)...)
	g.scrape().has(t, scrape{"hmz_budget_spent_dollars{per=run}": 2, "hmz_alerts{kind=run_budget}": 1,
		"hmz_budget_spent_dollars{per=day}": 3})

	g.Write("data/config.toml", "")
	g.scrape().named("hmz_budget").is(t, scrape{})
}

func TestAnyNameIsALabelValue(t *testing.T) {
	g := newTarget(t)
	turn := hmztest.Turn("1", "a \"b\"\\\n} 1\x1b[31m", "s", 0, 10)
	g.Send(run, turn, turn.Tool(strings.Repeat("é", 5000), "", 1, 2),
		turn.Tool(strings.Repeat("é", 4000), "", 3, 4), turn.Tool("(other)", "", 5, 6))
	g.now.set(minute)
	g.scrape().has(t, scrape{
		`hmz_turns_total{agent=a "b"\ } 1 [31m}`:                                1,
		"hmz_tool_calls_total{result=ok,tool=" + strings.Repeat("é", 95) + "…}": 2,
		"hmz_tool_calls_total{result=ok,tool=(other)}":                          1,
	})
}

func TestMetricPointsCountUntilRequestsRestateThem(t *testing.T) {
	points := func(g *target) {
		g.Post("metrics", fmt.Sprintf(`{"resourceMetrics":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"team"}}]},
			"scopeMetrics":[{"metrics":[{"name":"gen_ai.client.token.usage","histogram":{"aggregationTemporality":1,"dataPoints":[
			{"startTimeUnixNano":"%d","timeUnixNano":"%d","count":"1","sum":800,"attributes":[
			{"key":"gen_ai.token.type","value":{"stringValue":"input"}},{"key":"gen_ai.request.model","value":{"stringValue":"priced"}}]}]}}]}]}]}`,
			hmztest.At(0).UnixNano(), hmztest.At(10).UnixNano()))
		g.now.set(minute)
	}
	alone := newTarget(t)
	both := newTarget(t)
	both.work("coder", 0)
	for _, g := range []*target{alone, both} {
		points(g)
		g.scrape().has(t, scrape{"hmz_tokens_total{kind=input,model=priced}": 800})
	}
}

// A spy counts what is read of a store, and can make it fail or hang.
type spy struct {
	storage.Store
	calls, trees, summaries, writes atomic.Int64
	down, full                      atomic.Bool
	cursorGate, blockGate           atomic.Pointer[chan struct{}]
}

func (g *target) spy() *spy {
	g.stop()
	s := &spy{Store: g.Store}
	g.UseStore(s)
	g.Now = g.now.read
	g.serve()
	return s
}

func (s *spy) Ping(ctx context.Context) error {
	s.calls.Add(1)
	if s.down.Load() {
		return errors.New("down")
	}
	return s.Store.Ping(ctx)
}

func (s *spy) Cursors(ctx context.Context, paths ...string) (map[string]storage.Cursor, error) {
	s.calls.Add(1)
	if s.cursorGate.Load() != nil {
		<-*s.cursorGate.Load()
	}
	return s.Store.Cursors(ctx, paths...)
}

func (s *spy) Changed(ctx context.Context, recipe storage.IndexVersion) ([]storage.ID, int64, error) {
	s.calls.Add(1)
	return s.Store.Changed(ctx, recipe)
}

func (s *spy) Append(ctx context.Context, blocks []storage.Block, cursors []storage.Cursor) error {
	if len(blocks) > 0 && s.blockGate.Load() != nil {
		<-*s.blockGate.Load()
	}
	s.writes.Add(1)
	if s.full.Load() {
		return errors.New("full")
	}
	return s.Store.Append(ctx, blocks, cursors)
}

func (s *spy) Trees(ctx context.Context, streams []storage.ID, depth storage.Depth) iter.Seq2[storage.Tree, error] {
	return counting(s.Store.Trees(ctx, streams, depth), &s.trees)
}

func (s *spy) Summaries(ctx context.Context, recipe storage.IndexVersion, filter storage.Filter) iter.Seq2[storage.Summary, error] {
	return counting(s.Store.Summaries(ctx, recipe, filter), &s.summaries)
}

func counting[T any](all iter.Seq2[T, error], count *atomic.Int64) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		all(func(item T, err error) bool { count.Add(1); return yield(item, err) })
	}
}

func TestAScrapeReadsOnlyWhatIsNew(t *testing.T) {
	g := newTarget(t)
	var history []hmztest.Span
	for i := range 200 {
		history = append(history, work("coder", -day-float64(i)*hour)...)
	}
	g.Send(attrs{"hmz.run.id": "old"}, history...)
	s := g.spy()
	g.work("coder", 0)
	g.now.set(minute)
	if s.calls.Load() != 0 {
		t.Errorf("the store was read %d times before any scrape", s.calls.Load())
	}
	g.scrape()

	s = g.spy() // A new process.
	g.scrape().has(t, scrape{"hmz_turns_total{agent=coder}": 201})
	if s.trees.Load() != 1 || s.summaries.Load() > 10 {
		t.Errorf("read %d trees and %d summaries for one recent session", s.trees.Load(), s.summaries.Load())
	}
	g.scrape()
	if s.trees.Load() != 1 || s.writes.Load() != 0 {
		t.Errorf("with nothing new, read %d trees in all and wrote %d times", s.trees.Load(), s.writes.Load())
	}
}

func TestHealth(t *testing.T) {
	g := newTarget(t)
	s := g.spy()
	post := func(body string) {
		response, err := http.Post(g.url+"/v1/traces", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	g.work("coder", 0)
	post("{not JSON")
	g.Import(g.Write(".claude/projects/shop/s.jsonl", prompt, "{torn"))
	s.full.Store(true)
	post(hmztest.Traces(run, work("coder", 20)...))
	got := g.scrape()
	got.has(t, scrape{
		"hmz_ingest_accepted_records_total": 2, "hmz_ingest_refused_requests_total": 1,
		"hmz_ingest_deferred_requests_total": 1,
		"hmz_ingest_skipped_lines_total":     1, "hmz_commit_failures_total": 1, "hmz_commit_duration_seconds_count": 3,
		"hmz_ingest_queue_bytes": 0, "hmz_store_up": 1,
	})
	// Counters that could not be saved are not shown, since a restart might lower them.
	got.counters().is(t, scrape{})

	s.full.Store(false)
	s.down.Store(true)
	got = g.scrape()
	got.has(t, scrape{"hmz_store_up": 0})
	got.counters().is(t, scrape{})

	s.down.Store(false)
	g.scrape().has(t, scrape{"hmz_store_up": 1, "hmz_turns_total{agent=coder}": 1})
}

func TestASlowStoreGivesHealthAndNothingStale(t *testing.T) {
	g := newTarget(t)
	s := g.spy()
	g.work("coder", 0)
	g.scrape()
	g.work("coder", 20)
	gate := make(chan struct{})
	s.cursorGate.Store(&gate)
	slow := flatten(g.families("0.3"))
	slow.has(t, scrape{"hmz_store_up": 1})
	slow.counters().is(t, scrape{})
	close(gate)
	g.scrape().has(t, scrape{"hmz_turns_total{agent=coder}": 2})
}

func TestOnlyHealthIsShown(t *testing.T) {
	for name, equip := range map[string]func(*target, *server.Server){
		"by a collector that only ingests": func(g *target, s *server.Server) {
			s.Mux.Handle("GET /metrics", metrics.New(metrics.Config{Store: g.Store, Collector: g.Collector,
				Log: g.Logger()}))
		},
		"while it catches up": func(g *target, s *server.Server) {
			s.Tail()
			g.export(s)
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newTarget(t)
			g.work("coder", 0)
			g.Write(".claude/projects/shop/s.jsonl", prompt)
			s := g.spy()
			gate := make(chan struct{})
			defer close(gate)
			g.stop()
			s.blockGate.Store(&gate)
			served, _ := g.Serve(func(s *server.Server) { equip(g, s) })
			g.url = served.URL
			got := g.scrape().named("hmz_")
			got.has(t, scrape{"hmz_store_up": 1})
			got.only(func(series string) bool { return strings.Contains(series, "{") }).is(t, scrape{})
		})
	}
}

func TestACostThatLeavesSomethingOutIsMarked(t *testing.T) {
	for name, lose := range map[string]func(g *target){
		"a model with no price": func(g *target) {
			turn := hmztest.Turn("other", "coder", "other", 20, 30)
			g.Send(run, turn, turn.Chat("home-made", 21, 23, 800, 100))
		},
		"usage that is not understood": func(g *target) {
			g.Import(g.Write(".claude/projects/shop/new.jsonl", `{"type":"reply","sessionId":"new","cwd":"/shop",`+
				`"timestamp":"`+hmztest.Stamp(20)+`","usage":{"input_tokens":800,"output_tokens":100}}`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newTarget(t, "[alerts]", "day_budget = 0.5")
			g.work("coder", 0)
			g.now.set(minute)
			g.scrape().has(t, scrape{"hmz_cost_is_floor": 0})

			lose(g)
			g.scrape().has(t, scrape{"hmz_cost_is_floor": 1, "hmz_budget_spent_dollars{per=day}": 1})
			if alerts := g.Status().Alerts; len(alerts) != 1 || !strings.Contains(alerts[0].Text, "cost ≥$1") {
				t.Errorf("the alerts are %+v", alerts)
			}
		})
	}
}
