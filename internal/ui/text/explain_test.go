package text_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/testutil/scene"
	"github.com/hmz/hmz/internal/ui/text"
)

func TestAnyExplanationIsOneHarmlessScreen(t *testing.T) {
	e, err := report.ExplanationOf(scene.Troubled().Result(t, 3000))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := text.Explain(&out, e); err != nil {
		t.Fatal(err)
	}

	lines := strings.Split(out.String(), "\n")
	for _, line := range lines {
		if strings.Contains(line, "\x1b") || ansi.StringWidth(line) > 100 {
			t.Errorf("line %q", line)
		}
	}
	for _, want := range []string{"Findings (6 of 24)", "  loop ", "  cache_miss ", "  collision ", "  stall ", "its cache expired: 50,000 tokens, $0.9500"} {
		if !strings.Contains(out.String(), want) || len(lines) > 50 {
			t.Fatalf("want %q in at most 50 lines:\n%s", want, &out)
		}
	}
}
