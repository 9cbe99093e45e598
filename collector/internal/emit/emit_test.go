package emit

import (
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// merged is what some writes about one thing add up to.
func merged(t *testing.T, write func(Writer)) fact.Fact {
	t.Helper()
	var batch Batch
	write(batch.Writer(fact.FromTranscript).In("s"))
	if batch.Rejection != nil {
		t.Fatal(batch.Rejection)
	}
	var facts []*fact.Fact
	for i := range batch.Facts {
		facts = append(facts, &batch.Facts[i])
	}
	return fact.Merge(facts)
}

func TestATimedWriteOutranksAPlainOneAndAHintOnlyFillsGaps(t *testing.T) {
	got := merged(t, func(w Writer) {
		w.RequestHint(Request{ID: "r", Start: 1, Model: "hinted", Effort: "hinted", Tier: "hinted"})
		w.Request(Request{ID: "r", Start: 2, Model: "stated", Effort: "stated"})
		w.TimedRequest(Request{ID: "r", Start: 3, Model: "timed"})
	})
	if got.Start != 3 || got.Model != "timed" || got.Effort != "stated" || got.Tier != "hinted" {
		t.Errorf("got %+v", got)
	}
}

func TestEndingATurnDoesNotDecideWhetherItIsOne(t *testing.T) {
	for _, provisional := range []bool{false, true} {
		got := merged(t, func(w Writer) {
			w.Turn(Turn{ID: "t", Start: 1, Provisional: provisional})
			w.EndTurn("t", 2, "")
		})
		if got.Is(fact.Provisional) != provisional || got.End != 2 {
			t.Errorf("provisional %v: got %+v", provisional, got)
		}
	}
}

func TestACallIsTitledByItsMostTellingArgument(t *testing.T) {
	for input, want := range map[string][2]string{
		`{"command":"make","description":"Build"}`: {"Build", "make"},
		`{"command":["sh","-c","make"]}`:           {"make", ""},
		`{"description":" ","path":"a.go"}`:        {"a.go", ""},
		"not\nJSON":                                {"not JSON", ""},
	} {
		got := merged(t, func(w Writer) { w.ToolCall(ToolCall{ID: "c", Input: input}) })
		if got.Title != want[0] || got.Detail != want[1] {
			t.Errorf("%s: got %q and %q, want %q", input, got.Title, got.Detail, want)
		}
	}
}

func TestTextIsMaskedAndCut(t *testing.T) {
	text := "https://me:zebras@example.com/ " + strings.Repeat("word ", mask.MaxProse)
	got := merged(t, func(w Writer) { w.Turn(Turn{ID: "t", Prompt: text}) })
	if strings.Contains(got.Title+got.Content.Input, "zebras") {
		t.Errorf("the password is kept: %q", got.Title)
	}
	if len(got.Title) > 100 || len(got.Content.Input) > mask.MaxProse+64 {
		t.Errorf("%d bytes of title and %d of prompt", len(got.Title), len(got.Content.Input))
	}
}

func TestWhatACallBringsAboutKeepsTheLabelsButNotTheTrace(t *testing.T) {
	origin := &Origin{Trace: "trace", Labels: model.Labels{Run: "nightly"}}
	got := merged(t, func(w Writer) { w.From(origin).Untraced().Wait(Wait{Cause: "c", Start: 1}) })
	if got.Key != "c wait" || got.Run != "nightly" || got.Trace != "" {
		t.Errorf("got %+v", got)
	}
}

func TestUsageWithNoTimeIsRejected(t *testing.T) {
	var batch Batch
	batch.Writer(fact.FromLog).Request(Request{ID: "r", Usage: ExclusiveUsage(model.Tokens{Input: 1})})
	if batch.Rejection == nil || len(batch.Facts) != 0 {
		t.Errorf("%d facts, and the rejection %v", len(batch.Facts), batch.Rejection)
	}
}
