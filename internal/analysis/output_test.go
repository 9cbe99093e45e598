package analysis_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/testutil/scene"
)

// troubled has many agents, and findings of several kinds.
func troubled() *scene.Scene {
	s := slowReview(400, 0)
	greps(9, nil)(s)
	for i := range 20 {
		turn := s.Turn(strings.Repeat("\x1b[2J名", 30)+strconv.Itoa(i), strconv.Itoa(i), float64(500+i), scene.Open)
		turn.Tool("Write", `{"path": "cart.go"}`, 530, scene.Open)
		turn.Item(fact.Fact{Kind: fact.Request, Model: "unpriced", Flags: fact.HasUsage, Tokens: few}, 520, 521)
	}
	return s
}

func TestJSONFitsItsSchemaAndReadsBack(t *testing.T) {
	for _, s := range []*scene.Scene{new(scene.Scene), troubled(), scene.Random(1)} {
		report := explained(t, s, 3000)
		back := new(analysis.Report)
		hmztest.HoldToSchema(t, "explain", report)
		text, _ := json.Marshal(report)
		if err := json.Unmarshal(text, back); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(report, back, cmpopts.IgnoreFields(analysis.Finding{}, "Key")); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTextOfAnyRunIsOneHarmlessScreen(t *testing.T) {
	var text strings.Builder
	if err := analysis.Text(&text, explained(t, troubled(), 3000)); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(text.String(), "\n")
	for _, line := range lines {
		if strings.Contains(line, "\x1b") || ansi.StringWidth(line) > 100 {
			t.Errorf("line %q", line)
		}
	}
	for _, want := range []string{"Findings (6 of 24)", "  loop ", "  cache_miss ", "  collision ", "  stall ", "its cache expired: 50,000 tokens, $0.9500"} {
		if !strings.Contains(text.String(), want) || len(lines) > 50 {
			t.Fatalf("want %q in at most 50 lines:\n%s", want, &text)
		}
	}
}
