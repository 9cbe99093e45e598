package timeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
	"github.com/hmz/hmz/internal/timeline"
)

// A drawing is a timeline as lines of text.
type drawing struct{ slices, arrows, samples []string }

func draw(t *testing.T, v *model.Result) (d drawing) {
	t.Helper()
	tails := map[uint64]string{}
	heads := map[uint64]string{}
	for sheet, err := range timeline.Sheets(v, model.MetadataOnly) {
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range sheet.Slices {
			where := s.Track.Process.Name + "/" + s.Track.Name
			d.slices = append(d.slices, fmt.Sprintf("%s %s%s %.4g-%.4g", where, strings.Repeat(".", s.Depth),
				s.Name, scene.Seconds(s.Start), scene.Seconds(s.End)))
			for _, a := range s.Out {
				tails[a.ID] = fmt.Sprintf("%s: %s %s", a.Kind, where, s.Name)
			}
			for _, a := range s.In {
				heads[a.ID] = where + " " + s.Name
			}
		}
		for _, s := range sheet.Samples {
			d.samples = append(d.samples, fmt.Sprintf("%s at %v: %v", s.Track.Name, scene.Seconds(s.At), s.Value))
		}
	}
	for id, tail := range tails {
		d.arrows = append(d.arrows, tail+" -> "+heads[id])
	}
	if len(heads) != len(tails) {
		t.Errorf("%d heads for %d tails", len(heads), len(tails))
	}
	slices.Sort(d.arrows)
	return d
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestParallelCallsGetLanes(t *testing.T) {
	var s scene.Scene
	turn := s.Turn("a", "s", 0, 10)
	turn.Tool("Bash", "build", 0, 5)
	turn.Tool("Bash", "test", 3, 7)
	turn.Tool("Read", "merely during the build", 1, 2)
	turn.Item(fact.Fact{Kind: fact.Wait, Name: "Bash"}, 0, 0.5)
	expect(t, draw(t, s.Result(t, 20)).slices,
		"a/main session: s 0-10", "a/main .turn 0-10", "a/main ..Bash: build 0-5",
		"a/main ...waiting on a person: Bash 0-0.5",
		"a/main (lane 2) Read: merely during the build 1-2", "a/main (lane 2) Bash: test 3-7")
}

func TestSkewedCallsKeepTheirTimesAndTheTurnItsPlace(t *testing.T) {
	var s scene.Scene
	turn := s.Turn("a", "s", 10, 20)
	turn.Tool("Bash", "early", 5, 12)
	turn.Tool("Bash", "late", 25, 30)
	expect(t, draw(t, s.Result(t, 40)).slices,
		"a/main session: s 5-30", "a/main .turn 10-20", "a/main .Bash: late 25-30", "a/main (lane 2) Bash: early 5-12")
}

func TestSessionsShareATrackUnlessTheyOverlap(t *testing.T) {
	var s scene.Scene
	s.Turn("a", "one", 0, 10)
	s.Turn("a", "two", 5, 15)
	turn := s.Turn("a", "three", 12, 20)
	turn.Subagent(turn.Tool("Agent", "look", 13, 19), "scout", 14, 18)
	d := draw(t, s.Result(t, 30))
	expect(t, d.slices,
		"a/main session: one 0-10", "a/main .turn 0-10", "a/main 2 session: two 5-15", "a/main 2 .turn 5-15",
		"a/main session: three 12-20", "a/main .turn 12-20", "a/main ..Agent: look 13-19",
		"a/subagent scout: look 14-18", "a/subagent .turn 14-18")
	expect(t, d.arrows, "spawn: a/main Agent: look -> a/subagent scout: look")
}

func TestASessionFitsBetweenTwoOfAnotherTree(t *testing.T) {
	var s scene.Scene
	s.Turn("a", "one", 0, 10)
	s.Turn("a", "one", 40, 50).Session = "its fork"
	s.Turn("a", "two", 20, 30)
	for _, slice := range draw(t, s.Result(t, 60)).slices {
		if strings.HasPrefix(slice, "a/main 2") {
			t.Errorf("%s has a track of its own", slice)
		}
	}
}

func TestOpenWorkIsClosedAndMarked(t *testing.T) {
	var s scene.Scene
	s.Turn("a", "s", 0, scene.Open).Tool("Bash", "serve", 5, scene.Open)
	expect(t, draw(t, s.Result(t, 60)).slices, "a/main session: s 0-60", "a/main .turn (unfinished) 0-60",
		"a/main ..Bash: serve (unfinished) 5-60")
	expect(t, draw(t, s.Result(t, 6000)).slices, "a/main session: s 0-5", "a/main .turn (unfinished) 0-5",
		"a/main ..Bash: serve (unfinished) 5-5")
}

func TestAPastMomentKnowsNothingLater(t *testing.T) {
	s := scene.Scene{Range: model.TimeRange{AsOf: scene.At(6)}}
	turn := s.Turn("a", "s", 0, 10)
	call := turn.Tool("Bash", "test", 5, 8)
	call.Flags = fact.Failed
	call.Content.Output = "FAIL"
	turn.Tool("Bash", "later", 9, 10)
	v := s.Result(t, 6)
	expect(t, draw(t, v).slices, "a/main session: s 0-6", "a/main .turn (unfinished) 0-6",
		"a/main ..Bash: test (unfinished) 5-6")
	expect(t, detailsOf(t, v, timeline.Ref{Session: "s", Key: call.Key}), "tool=Bash", "input=test",
		"unfinished=true", "session=s")
}

func TestArrowsJoinTrees(t *testing.T) {
	var s scene.Scene
	first := s.Turn("a", "sa", 0, 10)
	first.Title = "write"
	first.Item(fact.Fact{Kind: fact.Message, To: "b", Title: "soon"}, 2, 2)
	first.Item(fact.Fact{Kind: fact.Message, To: "b", Title: "now"}, 7, 7)
	first.Item(fact.Fact{Kind: fact.Message, To: "b", Title: "lost", Flags: fact.Failed}, 8, 8)
	s.Turn("b", "sb", 5, 20).Title = "review"
	s.Turn("a", "sa", 21, 30).Title = "mend"
	expect(t, draw(t, s.Result(t, 40)).arrows,
		"handover: a/main turn: write -> b/main turn: review", "handover: b/main turn: review -> a/main turn: mend",
		"message: a/main to b: now -> b/main from a: now", "message: a/main to b: soon -> b/main turn: review")
}

func TestCountersSumAnAgentsOverlappingSessions(t *testing.T) {
	var s scene.Scene
	s.Turn("a", "one", 0, 10).Request(model.Tokens{Input: 1000, Output: 100}, 0, 10)
	s.Turn("a", "two", 2, 4).Request(model.Tokens{Input: 2000, Output: 100}, 2, 4)
	samples := draw(t, s.Result(t, 20)).samples
	slices.SortStableFunc(samples, func(a, b string) int { return strings.Compare(a[:3], b[:3]) })
	expect(t, samples, "context tokens at 0: 1000", "context tokens 2 at 2: 2000", "cost ($) at 4: 0.03",
		"cost ($) at 10: 0.05",
		"output tokens/s at 0: 10", "output tokens/s at 2: 60", "output tokens/s at 4: 10", "output tokens/s at 10: 0")
}

func TestFlowsAndProgramsHaveProcessesOfTheirOwn(t *testing.T) {
	var s scene.Scene
	run := model.Labels{Run: scene.Run}
	outer := s.Add("run", fact.Fact{Kind: fact.Flow, Name: "chat", Labels: run}, 0, 10)
	s.Add("run", fact.Fact{Kind: fact.Flow, Name: "review", ParentKey: outer.Key, Labels: run}, 2, 8)
	s.Add("run", fact.Fact{Kind: fact.Program, Name: "go", Series: "42", Labels: run}, 3, 6)
	s.Add("run", fact.Fact{Kind: fact.Program, Name: "go", Series: "42", Detail: "43", Labels: run}, 4, 5)
	expect(t, draw(t, s.Result(t, 20)).slices,
		"run/flows flow chat 0-10", "run/flows .flow review 2-8", "go · 42/main go · 42 3-6",
		"go · 42/thread 43 thread 43 4-5")
}

func detailsOf(t *testing.T, v *model.Result, ref timeline.Ref) (details []string) {
	t.Helper()
	s, err := timeline.Find(v, ref)
	if s == nil {
		t.Fatalf("%v was not found: %v", ref, err)
	}
	for _, d := range s.AppendDetails(nil) {
		details = append(details, d.String())
	}
	return details
}

func TestDetailsAreFoundAgain(t *testing.T) {
	var s scene.Scene
	request := s.Turn("a", "s", 0, 10).Request(model.Tokens{Input: 1000, Output: 100}, 0, 10)
	request.Content = fact.Content{Reasoning: "a\x00b", Output: strings.Repeat("é", 10)}
	v := s.Result(t, 20)
	expect(t, detailsOf(t, v, timeline.Ref{Session: "s", Key: request.Key}),
		"model=test-model", "sources=span", "reasoning=a␀b", "output=éééééééééé", "input_tokens=1000",
		"output_tokens=100", "cost_usd=0.02", "session=s")
	if found, err := timeline.Find(v, timeline.Ref{Session: "s", Key: "none"}); found != nil || err != nil {
		t.Errorf("found %v, %v", found, err)
	}
}

func TestAnyWorkIsDrawnOnceAndNests(t *testing.T) {
	for seed := range uint64(500) {
		v := scene.Random(seed).Result(t, 100)
		outermost := map[*timeline.Track][]*timeline.Slice{}
		stacks := map[*timeline.Track][]*timeline.Slice{}
		refs := map[timeline.Ref]bool{}
		drawn := map[string]int64{}
		for sheet := range timeline.Sheets(v, model.MetadataOnly) {
			for _, s := range sheet.Slices {
				stack := stacks[s.Track]
				switch {
				case s.Depth > len(stack) || s.End < s.Start || s.Start < sheet.From:
					t.Fatalf("seed %d: %+v is out of place", seed, s)
				case s.Depth > 0 && (s.Start < stack[s.Depth-1].Start || s.End > stack[s.Depth-1].End):
					t.Fatalf("seed %d: %+v sticks out of %+v", seed, s, stack[s.Depth-1])
				case s.Depth > 0 && s.Depth < len(stack) && s.Start < stack[s.Depth].End,
					s.Depth == 0 && slices.ContainsFunc(outermost[s.Track],
						func(o *timeline.Slice) bool { return o.Start < s.End && s.Start < o.End }):
					t.Fatalf("seed %d: %+v overlaps another", seed, s)
				case refs[s.Ref()]:
					t.Fatalf("seed %d: two slices are %v", seed, s.Ref())
				}
				stacks[s.Track] = append(stack[:s.Depth], s)
				refs[s.Ref()] = true
				drawn[s.Category]++
				if s.Depth == 0 {
					outermost[s.Track] = append(outermost[s.Track], s)
				}
			}
		}
		var turns, calls int64
		for _, share := range v.Sessions {
			turns += int64(len(share.Turns))
			for _, tool := range share.Tools {
				calls += tool.Calls
			}
		}
		if drawn[timeline.Turn] != turns || drawn[timeline.Tool] != calls {
			t.Fatalf("seed %d: drew %v for %d turns and %d calls", seed, drawn, turns, calls)
		}
	}
}

func TestASpanAroundARequestIsNamedForItsModel(t *testing.T) {
	var s scene.Scene
	turn := s.Turn("a", "s", 0, 9)
	outer := turn.Request(model.Tokens{Output: 1}, 1, 8)
	turn.Request(model.Tokens{Output: 1}, 2, 7).ParentKey = outer.Key
	expect(t, draw(t, s.Result(t, 9)).slices[2:], "a/main ..call to test-model 1-8", "a/main ...think 2-7")
}
