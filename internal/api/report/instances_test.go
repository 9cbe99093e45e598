package report_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/analysis/criticalpath"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
	"github.com/hmz/hmz/internal/timeline"
)

// requireSlices fails unless every reference of an explanation leads to a slice of the timeline.
func requireSlices(t *testing.T, work *model.Result, e *report.Explanation) {
	t.Helper()
	drawn := map[timeline.Ref]bool{}
	for sheet := range timeline.Sheets(work, model.MetadataOnly) {
		for _, s := range sheet.Slices {
			drawn[s.Ref()] = true
		}
	}
	for _, leg := range e.Legs {
		if !drawn[leg.Ref] && (leg.Kind != criticalpath.Idle || leg.Agent != "") {
			t.Errorf("no slice for %+v", leg)
		}
	}
	for _, f := range e.Findings {
		isLost := func(at report.Instance) bool { return !drawn[at.Ref] }
		if len(f.Instances) == 0 || slices.ContainsFunc(f.Instances, isLost) {
			t.Errorf("no slices for %s: %+v", f.Text, f.Instances)
		}
		isCounted := slices.Contains([]string{analysis.Loop, analysis.RetryBurst, analysis.CacheMiss, analysis.FailingTool}, f.Kind)
		if isCounted && int64(len(f.Instances)) != f.Evidence.Count {
			t.Errorf("%d instances of %s", len(f.Instances), f.Text)
		}
	}
}

func TestEveryReferenceLeadsToASlice(t *testing.T) {
	scenes := []*scene.Scene{scene.Troubled()}
	for seed := range uint64(100) {
		scenes = append(scenes, scene.Random(seed), scene.Conversation(seed))
	}
	for _, s := range scenes {
		requireSlices(t, s.Result(t, 3000), explained(t, s, 3000))
	}
}

// calls makes calls to a tool, of which the first few fail.
func calls(tool string, times, failures int, input func(int) string) func(*scene.Scene) {
	return func(s *scene.Scene) {
		turn := s.Turn("a", "s", 0, 100)
		for i := range times {
			turn.Tool(tool, input(i), float64(i), float64(i+1)).Set(fact.Failed, i < failures)
		}
	}
}

func TestFindingsOfTheTrees(t *testing.T) {
	same := func(int) string { return "test" }
	rereads := func(times int, output int64) func(*scene.Scene) {
		return func(s *scene.Scene) {
			turn := bigRead(s)
			for i := range times {
				turn.Request(model.Tokens{CacheRead: 11_100, Output: output}, float64(3+i), float64(4+i))
			}
		}
	}
	for name, c := range map[string]trial{
		"mostly fails": {calls("mcp__db__query", 7, 4, strconv.Itoa),
			"failing_tool ×4: mcp__db__query failed in 4 of its 7 calls, on the MCP server db"},
		"half fail":             {calls("Edit", 8, 4, strconv.Itoa), ""},
		"too few calls":         {calls("Edit", 3, 3, strconv.Itoa), ""},
		"one command in a loop": {calls("Bash", 5, 5, same), "loop ×5: a made the same call 5 times in 5s: Bash: test"},
		"a result read again": {rereads(2, 0),
			"costly_result ×1: a carried one result of about 10,000 tokens through 3 requests, for $0.2200 (87% of the cost): Read: big.log"},
		"read twice":             {rereads(1, 0), ""},
		"little beside the rest": {rereads(2, 20_000), ""},
	} {
		t.Run(name, func(t *testing.T) {
			var s scene.Scene
			c.work(&s)
			var got []string
			for _, f := range explained(t, &s, 3000).Findings {
				got = append(got, fmt.Sprintf("%s ×%d: %s", f.Kind, len(f.Instances), f.Text))
			}
			if got := strings.Join(got, "\n"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTheSlowestCallIsNamedBehindSlowerRequests(t *testing.T) {
	var s scene.Scene
	turn := s.Turn("a", "s", 0, 100)
	for i, command := range []string{"vet", "test", "test", "build", "lint", "fmt"} {
		at := float64(10 * i)
		turn.Request(model.Tokens{Input: 1000, Output: int64(100 - i)}, at, at+8)
		turn.Tool("Bash", command, at+8, at+8.5+float64(i)/10)
	}
	turn.Tool("Read", "go.mod", 8.25, 8.5)

	e := explained(t, &s, 200)
	if e.SlowestCalls[0].Name != "Bash: fmt" || len(e.SlowestRequests) != 5 {
		t.Errorf("got %+v and %+v", e.SlowestCalls, e.SlowestRequests)
	}
	var names []string
	for _, request := range e.MostExpensive {
		names = append(names, request.Name)
	}
	want := []string{
		"think → Bash: vet and 1 more", "think → Bash: test (request 2)", "think → Bash: test (request 3)",
		"think → Bash: build", "think → Bash: lint",
	}
	if diff := cmp.Diff(want, names); diff != "" {
		t.Error(diff)
	}
	first := e.MostExpensive[0].Request
	fourth := e.MostExpensive[3].Request
	if !first.Prompted || len(first.Results) > 0 || fourth.Prompted || report.NameAll(fourth.Results) != "Bash: test" {
		t.Errorf("what went in: %+v and %+v", first, fourth)
	}
}

func TestALongPathListsItsLongestLegs(t *testing.T) {
	var s scene.Scene
	turn := s.Turn("a", "s", 0, 2510)
	turn.Tool("Bash", "build", 0, 10)
	for at := 10.0; at < 2510; at++ {
		turn.Request(few, at, at+1)
	}
	if e := explained(t, &s, 3000); len(e.Legs) != 500 || e.TotalLegs != 2501 || e.Legs[0].Name != "Bash: build" {
		t.Errorf("got %d of %d, from %+v", len(e.Legs), e.TotalLegs, e.Legs[0])
	}
}
