package assemble_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/assemble"
	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
)

func factsOf(builders Facts) []fact.Fact {
	facts := make([]fact.Fact, len(builders))
	for i, b := range builders {
		facts[i] = b.Fact
	}
	return facts
}

func TestAssemblyLeavesItsInputUnchanged(t *testing.T) {
	for seed := range uint64(300) {
		facts := factsOf(randomTree(rand.New(rand.NewPCG(seed, 0))))
		before := slices.Clone(facts)

		assemble.Assemble(facts, Prices)
		assemble.Borrow(facts, Prices, nil, func(*assemble.Assembly) {})
		if !slices.Equal(before, facts) {
			t.Fatalf("seed %d:\n%s", seed, cmp.Diff(before, facts))
		}
	}
}

func TestATreeOutlastsItsFactsAndLaterAssemblies(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		builders := randomTree(random)
		want := everything(t, ResultOf(builders, Range{}))

		facts := factsOf(builders)
		tree := assemble.Assemble(facts, Prices)
		copy(facts, factsOf(randomTree(random)))
		assemble.Borrow(facts, Prices, nil, func(*assemble.Assembly) {})

		if got := everything(t, Result{Tree: tree, Summary: scene.Summarize(tree, model.TimeRange{})}); got != want {
			t.Fatalf("seed %d:\n%s\n\nwant:\n%s", seed, got, want)
		}
	}
}

func TestTheSummaryOfABorrowedTreeOutlastsIt(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		builders := randomTree(random)

		var got *model.Summary
		assemble.Borrow(factsOf(builders), Prices, nil, func(assembly *assemble.Assembly) {
			tree := assembly.Tree
			got = scene.Summarize(tree, model.TimeRange{})
		})
		assemble.Borrow(factsOf(randomTree(random)), Prices, nil, func(*assemble.Assembly) {})

		if diff := cmp.Diff(ResultOf(builders, Range{}).Summary, got); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
	}
}

func TestEachKindOfFactBecomesItsKindOfItem(t *testing.T) {
	for kind, want := range map[fact.Kind]struct {
		kind  model.ItemKind
		parts string
	}{
		fact.Flow:        {model.KindFlow, "Labels"},
		fact.Request:     {model.KindRequest, "Request"},
		fact.Tool:        {model.KindToolCall, "ToolCall"},
		fact.Step:        {model.KindStep, "none"},
		fact.Event:       {model.KindEvent, "none"},
		fact.Outcome:     {model.KindOutcome, "none"},
		fact.Handoff:     {model.KindHandoff, "Message"},
		fact.Message:     {model.KindMessage, "Message"},
		fact.Todos:       {model.KindTodos, "TodoChange"},
		fact.Task:        {model.KindTask, "TaskChange"},
		fact.Wait:        {model.KindWait, "none"},
		fact.MetricPoint: {model.KindMetricPoint, "Request"},
		fact.Program:     {model.KindProgram, "Labels, Program"},
		fact.UnreadLine:  {model.KindUnreadLine, "none"},
	} {
		r := ResultOf(Facts{Turn("t", 1, 9), Moment(kind, 2).In("t")}, Range{})
		it := append(itemsOf(r), r.Tree.RunItems...)[0]

		var parts List
		parts.Add(When(it.Labels != nil, "Labels"))
		parts.Add(When(it.Request != nil, "Request"))
		parts.Add(When(it.ToolCall != nil, "ToolCall"))
		parts.Add(When(it.Message != nil, "Message"))
		parts.Add(When(it.TodoChange != nil, "TodoChange"))
		parts.Add(When(it.TaskChange != nil, "TaskChange"))
		parts.Add(When(it.Program != nil, "Program"))
		if it.Kind != want.kind || parts.String() != want.parts || it.Parent.Kind != model.KindTurn {
			t.Errorf("fact of kind %d: got kind %d with %s in kind %d, want %+v", kind, it.Kind, parts, it.Parent.Kind, want)
		}
	}
}

func TestEachSourceKeepsItsName(t *testing.T) {
	for source, want := range map[fact.Source]string{
		fact.FromTranscript: "transcript", fact.FromSpan: "span", fact.FromLog: "log",
		fact.FromMetric: "metric", fact.FromHook: "hook",
	} {
		if got := sightings(ResultOf(Facts{Turn("t", 1, 2).From(source)}, Range{})); got != "turn 1-2 "+want {
			t.Errorf("got %q, want the source %s", got, want)
		}
	}
}
