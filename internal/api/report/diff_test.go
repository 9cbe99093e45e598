package report_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/testutil/scene"
)

func sideOf(t *testing.T, s *scene.Scene) *report.Side {
	t.Helper()
	side, err := report.SideOf(s.Result(t, 5000), report.SideRun)
	if err != nil {
		t.Fatal(err)
	}
	return side
}

// A batch is some equal requests, each a second long.
type batch struct {
	requests int
	tokens   model.Tokens
	model    string
}

func batches(all ...batch) *scene.Scene {
	s := new(scene.Scene)
	var at float64
	for _, b := range all {
		turn := s.Turn("a", "s", at, at+float64(b.requests))
		for range b.requests {
			request := turn.Request(b.tokens, at, at+1)
			if b.model != "" {
				request.Model = b.model
			}
			at++
		}
	}
	return s
}

func causesOf(d *report.Diff) map[string]float64 {
	causes := map[string]float64{}
	for _, cause := range d.Causes {
		if cause.Cost != 0 {
			causes[cause.Cause] = cause.Cost.Dollars()
		}
	}
	return causes
}

func TestEachChangeHasItsOwnCause(t *testing.T) {
	const haiku = "claude-haiku-4-5"                                 // $1 in, $0.10 from the cache, $5 out.
	usual := model.Tokens{Input: 1000, CacheRead: 9000, Output: 100} // $0.029, or $0.0024 with haiku.
	type dollars = map[string]float64
	for name, c := range map[string]struct {
		after []batch
		want  dollars
	}{
		"nothing":        {[]batch{{10, usual, ""}}, dollars{}},
		"more requests":  {[]batch{{15, usual, ""}}, dollars{"requests": 0.145}},
		"no requests":    {nil, dollars{"requests": -0.29}},
		"longer prompts": {[]batch{{10, model.Tokens{Input: 2000, CacheRead: 18_000, Output: 100}, ""}}, dollars{"prompt_size": 0.19}},
		"no cache":       {[]batch{{10, model.Tokens{Input: 10_000, Output: 100}, ""}}, dollars{"cache_misses": 0.81}},
		"a cache that is written anew": {
			[]batch{{10, model.Tokens{Input: 1000, CacheWrite: 9000, Output: 100}, ""}}, dollars{"cache_misses": 1.71},
		},
		"more output":              {[]batch{{10, model.Tokens{Input: 1000, CacheRead: 9000, Output: 300}, ""}}, dollars{"output": 0.2}},
		"another model":            {[]batch{{10, usual, haiku}}, dollars{"model": -0.266}},
		"half to another model":    {[]batch{{5, usual, ""}, {5, usual, haiku}}, dollars{"model": -0.133}},
		"more, to a second model":  {[]batch{{10, usual, ""}, {10, usual, haiku}}, dollars{"requests": 0.024}},
		"more, all to another one": {[]batch{{12, usual, haiku}}, dollars{"model": -0.266, "requests": 0.0048}},
	} {
		t.Run(name, func(t *testing.T) {
			d := report.DiffOf(sideOf(t, batches(batch{10, usual, ""})), sideOf(t, batches(c.after...)))
			if diff := cmp.Diff(c.want, causesOf(d)); diff != "" {
				t.Error(diff)
			}
			hmztest.HoldToSchema(t, "diff", d)
		})
	}
}

func TestFeesAreACauseOfTheirOwn(t *testing.T) {
	searches := func(n int64) *report.Side {
		var s scene.Scene
		request := s.Turn("a", "s", 0, 1).Request(few, 0, 1)
		request.Model = "claude-haiku-4-5"
		request.WebSearches = n
		return sideOf(t, &s)
	}
	if diff := cmp.Diff(map[string]float64{"other": 0.03}, causesOf(report.DiffOf(searches(0), searches(3)))); diff != "" {
		t.Error(diff)
	}
}

func TestCausesAddUpExactly(t *testing.T) {
	var sides []*report.Side
	for seed := range uint64(400) {
		s := scene.Conversation(seed)
		if seed%5 == 0 {
			s.Range.To = scene.At(float64(seed % 30))
		}
		sides = append(sides, sideOf(t, s))
	}
	for i := 7; i < len(sides); i++ {
		there := report.DiffOf(sides[i-1], sides[i])
		for _, d := range []*report.Diff{there, report.DiffFromMedian("r", sides[i-1-i%7:i], sides[i])} {
			var sum model.Money
			for _, cause := range d.Causes {
				sum += cause.Cost
			}
			if sum != d.After.Cost-d.Before.Cost || sum != d.Change {
				t.Fatalf("seed %d: %+v do not lead from %d to %d", i, d.Causes, d.Before.Cost, d.After.Cost)
			}
		}

		// No cause is a remainder in disguise: the way back has the opposite of each, and the same work has none.
		back := causesOf(report.DiffOf(sides[i], sides[i-1]))
		for cause, dollars := range causesOf(there) {
			if math.Abs(dollars+back[cause]) > 1e-8 {
				t.Fatalf("seed %d: %s is %v one way and %v the other", i, cause, dollars, back[cause])
			}
		}
		if same := causesOf(report.DiffOf(sides[i], sides[i])); len(same) > 0 {
			t.Fatalf("seed %d: it differs from itself by %v", i, same)
		}
	}
}

func TestASideCountsItsTimeAndItsFailures(t *testing.T) {
	var s scene.Scene
	turn := s.Turn("a", "s", 0, 10)
	turn.Flags = fact.Failed
	turn.Request(few, 0, 3)
	turn.Tool("Bash", "test", 3, 9).Flags = fact.Failed
	turn.Item(fact.Fact{Kind: fact.Request, Flags: fact.Failed}, 9, 10)
	s.Turn("a", "s", 15, 16).Tool("Read", "a", 15, 16)

	want := &report.Side{
		Name: scene.Run, Kind: report.SideRun, Started: scene.At(0).UTC(), Price: report.Price{Cost: model.Dollars(0.002)},
		Tokens: few, Wall: 16_000, CriticalPath: report.PathTimes{Model: 4000, Tool: 7000, Idle: 5000},
		Turns: 2, Requests: 1, ToolCalls: 2, FailedRequests: 1, FailedCalls: 1, FailedTurns: 1,
		Models: []report.ModelUse{{Name: scene.Model, Requests: 1, Price: report.Price{Cost: model.Dollars(0.002)}}}, CLIs: []report.CLIVersion{},
	}
	if diff := cmp.Diff(want, sideOf(t, &s), cmpopts.IgnoreUnexported(report.Side{})); diff != "" {
		t.Error(diff)
	}
}

func TestGate(t *testing.T) {
	run := func(requests int) *report.Side { return sideOf(t, batches(batch{requests, few, ""})) }
	floor := sideOf(t, batches(batch{1, few, ""}, batch{1, few, "unpriced"}))
	usual := []*report.Side{run(9), run(100), run(11), run(1)} // Their median is 10.
	cost := report.Increases{Cost: new(20.0)}
	wall := report.Increases{Wall: new(20.0)}
	for name, c := range map[string]struct {
		earlier []*report.Side
		after   *report.Side
		limits  report.Increases
		want    string
	}{
		"at the limit":        {usual, run(12), cost, ""},
		"above it":            {usual, run(13), cost, "r1 cost $0.0260, more than 20% above the $0.0200 of the median of 4 runs"},
		"an odd number":       {usual[:3], run(13), cost, ""},
		"no limit":            {usual, run(99), report.Increases{}, ""},
		"a floor":             {usual, floor, cost, "the cost of r1 is only a lower bound: see the warnings"},
		"a floor before":      {append(usual, floor), run(1), cost, "the cost of the median of 5 runs is only a lower bound: see the warnings"},
		"no request":          {usual, run(0), cost, "r1 has no request on record, so its cost is not known"},
		"as slow as allowed":  {usual, run(12), wall, ""},
		"slower":              {usual, run(13), wall, "r1 took 13s, more than 20% above the 10s of the median of 4 runs"},
		"time needs no price": {usual, floor, wall, ""},
		"but it needs work":   {usual, sideOf(t, batches()), wall, "r1 has no work on record, so its time is not known"},
	} {
		t.Run(name, func(t *testing.T) {
			d := report.DiffFromMedian("r", c.earlier, c.after)
			d.Judge(c.limits)
			var got string
			if err := d.Check(); err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			hmztest.HoldToSchema(t, "diff", d)
		})
	}
}
