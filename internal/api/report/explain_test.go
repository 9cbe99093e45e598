package report_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmz/hmz/internal/testutil/hmztest"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
)

var few = model.Tokens{Input: 100, Output: 10}

func explained(t *testing.T, s *scene.Scene, now float64) *report.Explanation {
	t.Helper()
	r, err := report.ExplanationOf(s.Result(t, now))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCriticalPath(t *testing.T) {
	for name, c := range map[string]struct {
		work func(s *scene.Scene)
		want report.PathTimes // In milliseconds.
	}{
		"parallel calls count once": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 40)
			turn.Request(few, 0, 10)
			turn.Tool("Bash", "a", 10, 30)
			turn.Tool("Bash", "b", 10, 15)
			turn.Tool("Bash", "c", 12, 28)
			turn.Request(few, 30, 40)
			s.Turn("me", "p", 40, 55).Flags = fact.Person
			s.Turn("b", "t", 60, 61).Request(few, 60, 61)
		}, report.PathTimes{Model: 21000, Tool: 20000, Person: 15000, Idle: 5000}},
		"a call that starts during a response waited for it": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 10)
			turn.Request(few, 0, 6)
			turn.Tool("Read", "a", 3, 4.5)
			turn.Tool("Bash", "b", 5, 10)
		}, report.PathTimes{Model: 5000, Tool: 5000}},
		"through the slower of two subagents": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 20)
			turn.Subagent(turn.Tool("Agent", "quick", 0, 10), "quick", 0, 10).Tool("Bash", "a", 0, 10)
			turn.Subagent(turn.Tool("Agent", "slow", 0, 20), "slow", 1, 20).Request(few, 1, 20)
		}, report.PathTimes{Model: 19000, Tool: 1000}},
		"through a subagent that outlives its turn": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 5)
			turn.Request(few, 0, 2)
			turn.Subagent(turn.Tool("Agent", "bg", 2, 2), "bg", 2, 20).Tool("Bash", "a", 2, 20)
			turn.Request(few, 2, 5)
			s.Turn("a", "s", 20, 22).Request(few, 20, 22)
		}, report.PathTimes{Model: 4000, Tool: 18000}},
		"through a call that waits for a subagent": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 20)
			turn.Subagent(turn.Tool("spawn", "bg", 0, 1), "bg", 1, 19.875).Request(few, 1, 19.875)
			turn.Tool("wait", "bg", 1, 20)
		}, report.PathTimes{Model: 18875, Tool: 1125}},
		"not through background work that nothing waited for": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 20)
			turn.Tool("Bash", "serve", 0, 15)
			turn.Request(few, 0, 10)
			turn.Request(few, 10, 20)
		}, report.PathTimes{Model: 20000}},
		"a permission is the person's time": {func(s *scene.Scene) {
			turn := s.Turn("a", "s", 0, 20)
			turn.Tool("Bash", "rm", 0, 20)
			turn.Item(fact.Fact{Kind: fact.Wait, Name: "Bash"}, 1, 16)
		}, report.PathTimes{Tool: 5000, Person: 15000}},
		"an agent that was running fills the time before another": {func(s *scene.Scene) {
			s.Turn("a", "s", 0, 30).Tool("Bash", "a", 0, 30)
			s.Turn("b", "t", 20, 40).Request(few, 20, 40)
		}, report.PathTimes{Model: 20000, Tool: 20000}},
		"a turn that reports no calls is not idle": {func(s *scene.Scene) { s.Turn("a", "s", 0, 30) }, report.PathTimes{Other: 30000}},
		"live work lasts until its latest sign of life": {func(s *scene.Scene) {
			s.Turn("a", "s", 0, scene.Open).Tool("Bash", "a", 10, scene.Open).Seen = int64(scene.At(70))
		}, report.PathTimes{Idle: 10000, Tool: 60000}},
		"a range of time clips it": {func(s *scene.Scene) {
			s.Range = model.TimeRange{From: scene.At(8), To: scene.At(15)}
			s.Turn("a", "s", 0, 30).Tool("Bash", "a", 10, 30)
		}, report.PathTimes{Idle: 2000, Tool: 5000}},
		"nothing": {func(*scene.Scene) {}, report.PathTimes{}},
	} {
		t.Run(name, func(t *testing.T) {
			var s scene.Scene
			c.work(&s)
			if got := explained(t, &s, 100).CriticalPath; got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestAHandoverIsChargedTheCacheThatExpired(t *testing.T) {
	for name, c := range map[string]struct {
		work *scene.Scene
		want report.HandoverCost
	}{
		"expired": {scene.SlowReview(400, 0),
			report.HandoverCost{Away: 400_000, RewrittenTokens: 50_000, RewriteCost: model.Dollars(0.95)}},
		"still cached":      {scene.SlowReview(400, 50_000), report.HandoverCost{Away: 400_000}},
		"lost, but not old": {scene.SlowReview(100, 0), report.HandoverCost{Away: 100_000}},
	} {
		c.want.From = "reviewer"
		c.want.To = "actor"
		c.want.Count = 1
		c.want.Wait = 10_000
		want := []report.HandoverCost{{From: "actor", To: "reviewer", Count: 1, Wait: 2000}, c.want}
		if diff := cmp.Diff(want, explained(t, c.work, 1000).Handovers); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestSlowestAndMostExpensive(t *testing.T) {
	var s scene.Scene
	turn := s.Turn("a", "s", 0, 100)
	for i, seconds := range []float64{3, 7, 1, 6, 2, 5, 4} {
		turn.Request(model.Tokens{Output: 10_000 * int64(8-seconds)}, float64(10*i), float64(10*i)+seconds)
	}
	r := explained(t, &s, 200)
	var got []float64
	for i := range r.Slowest {
		got = append(got, float64(r.Slowest[i].Seconds)/1e3, r.MostExpensive[i].Cost.Dollars())
	}
	if diff := cmp.Diff([]float64{7, 7, 6, 6, 5, 5, 4, 4, 3, 3}, got); diff != "" {
		t.Error(diff)
	}
}

func TestLimits(t *testing.T) {
	r := explained(t, scene.SlowReview(400, 0), 1000)
	if err := r.Check(report.Limits{Cost: new(model.Dollars(2.02)), Duration: new(7 * time.Minute)}); err != nil {
		t.Errorf("at the limits: %v", err)
	}
	err := r.Check(report.Limits{Cost: new(model.Dollars(2.01)), Duration: new(419 * time.Second)})
	if err == nil || !strings.Contains(err.Error(), "cost $2.02, more than the limit of $2.01, and took 7m0s") {
		t.Errorf("past them: %v", err)
	}
}

func TestAnExplanationFitsItsSchemaAndReadsBack(t *testing.T) {
	for _, s := range []*scene.Scene{new(scene.Scene), scene.Troubled(), scene.Random(1)} {
		e := explained(t, s, 3000)
		back := new(report.Explanation)
		hmztest.HoldToSchema(t, "explain", e)
		text, _ := json.Marshal(e)
		if err := json.Unmarshal(text, back); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(e, back, cmpopts.IgnoreFields(report.Finding{}, "Key")); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAnAgentWithUnpricedWorkHasOnlyAFloor(t *testing.T) {
	var s scene.Scene
	s.Turn("priced", "a", 0, 20).Request(model.Tokens{Input: 1000}, 0, 20)
	s.Turn("unpriced", "b", 20, 30).Request(model.Tokens{Input: 1000}, 20, 30).Model = "home-made"

	explanation := explained(t, &s, 5000)
	hmztest.HoldToSchema(t, "explain", explanation)
	if agents := explanation.Agents; len(agents) != 2 || agents[0].IsFloor || !agents[1].IsFloor {
		t.Errorf("got %+v", agents)
	}
}
