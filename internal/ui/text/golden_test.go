package text_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/ui/text"
)

var update = flag.Bool("update", false, "write the files in testdata anew")

func printed(t *testing.T, s text.Screen, lines []text.Line) string {
	t.Helper()
	var out strings.Builder
	if err := s.Print(&out, lines); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// pages are all that is printed of a Team, by name.
func pages(t *testing.T, mark string) map[string]func(text.Screen) []text.Line {
	m := New(t)
	m.Team(mark)
	m.SetClock(At(100))
	at := "at=" + Stamp(100)
	busy := m.Status(at)
	stats := m.Stats(at)
	feed := m.Feed(at, "bodies=true")
	m.SetClock(At(3 * 3600))
	over := m.Status()
	runs := m.Runs()
	cost := m.Cost("by=model")
	wide := m.Cost("by=day,agent,model,purpose", "requests=true", "agent=planner"+mark)
	later := func(s text.Screen) text.Screen {
		s.Now = m.Now()
		return s
	}
	return map[string]func(text.Screen) []text.Line{
		"status":   func(s text.Screen) []text.Line { return s.Status(busy) },
		"over":     func(s text.Screen) []text.Line { return later(s).Status(over) },
		"stats":    func(s text.Screen) []text.Line { return s.StatsPanel(&stats.Outcomes, text.Details) },
		"feed":     func(s text.Screen) []text.Line { return s.Feed(feed.Entries) },
		"runs":     func(s text.Screen) []text.Line { return later(s).Runs(runs.Runs) },
		"cost":     func(s text.Screen) []text.Line { return s.Cost(cost) },
		"requests": func(s text.Screen) []text.Line { return s.Cost(wide) },
	}
}

func TestPagesInAPipeAndAt80Columns(t *testing.T) {
	for name, page := range pages(t, "") {
		pipe := text.Screen{Host: "testbox", Now: At(100)}
		narrow := pipe
		narrow.Width = 80
		got := "-- pipe --\n" + printed(t, pipe, page(pipe)) + "-- 80 columns --\n" + printed(t, narrow, page(narrow))
		file := filepath.Join("testdata", name+".txt")
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(file)
		if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); err != nil || diff != "" {
			t.Errorf("%s (-want +got): %v\n%s", file, err, diff)
		}
	}
}

func TestHostileTextIsOnlyShownAtAnyWidth(t *testing.T) {
	drives := func(r rune) bool {
		return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	for name, page := range pages(t, Hostile) {
		for _, width := range []int{0, 1, 2, 3, 9, 20, 39, 40, 61, 79, 80, 81, 120} {
			s := text.Screen{Width: width, Now: At(100)}
			plain := printed(t, s, page(s))
			if strings.ContainsFunc(plain, drives) || width == 0 && !strings.Contains(plain, "�[2J") {
				t.Fatalf("%s at %d columns: %q", name, width, plain)
			}
			for line := range strings.Lines(plain) {
				if width > 0 && ansi.StringWidth(line) > width {
					t.Fatalf("%s is wider than %d columns: %q", name, width, line)
				}
			}
			s.Colour = true
			if coloured := printed(t, s, page(s)); coloured == plain ||
				strings.Join(strings.Fields(ansi.Strip(coloured)), " ") != strings.Join(strings.Fields(plain), " ") {
				t.Fatalf("%s at %d columns says something else in colour:\n%s\n%s", name, width, plain, coloured)
			}
		}
	}
}
