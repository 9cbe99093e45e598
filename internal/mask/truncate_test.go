package mask

import (
	"strings"
	"testing"
)

func TestTitleIsOneShortPlainLine(t *testing.T) {
	for text, want := range map[string]string{
		"  run\n\tthe\x1b[2J tests\u0085 ": "run the [2J tests",
		"a b  c ":                          "a b c",
		strings.Repeat("a", 200):           strings.Repeat("a", titleSize-1) + "…",
		strings.Repeat("é", 200):           strings.Repeat("é", titleSize-1) + "…",
	} {
		if got := Title(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
