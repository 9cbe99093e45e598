package search

import (
	"encoding/json"
	"regexp"
	"slices"
	"testing"
	"unicode/utf8"
)

// A pattern finds what package regexp does, and no short cut rules that out.
func FuzzPattern(f *testing.F) {
	f.Add("Straße", "die STRAßE\n", false, false)
	f.Add(`(ab|é)+\s"k{2,}$`, "x ABÉ \"KK\nmore", true, false)
	f.Add(`a/b\.go|[語🎉]`, "in a/b.go <🎉>", true, true)
	f.Fuzz(func(t *testing.T, pattern, text string, isRegex, matchCase bool) {
		p, err := Compile(Query{Text: pattern, Regex: isRegex, MatchCase: matchCase})
		if err != nil {
			return
		}
		got, found := p.Find(text)
		if found {
			got.Snippet()
		}
		if text == "" || !utf8.ValidString(text) || hasEscapes(text) {
			return
		}

		if !isRegex {
			pattern = regexp.QuoteMeta(pattern)
		}
		if !matchCase {
			pattern = "(?i)" + pattern
		}
		want := regexp.MustCompile("(?m)" + pattern).FindStringIndex(text)
		if found != (want != nil) || found && (got.Start != want[0] || got.End != want[1]) {
			t.Fatalf("got %v %+v, want %v", found, got, want)
		}
		asGoWrites, _ := json.Marshal(text)
		for _, stored := range []string{text, escaped(text), string(asGoWrites)} {
			if found && (!p.MayMatch(stored) || !p.Passes(NewFilter(slices.Values([]string{stored}), 8<<10))) {
				t.Fatalf("it is ruled out of %s", stored)
			}
		}
	})
}
