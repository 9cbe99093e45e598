package analysis

import (
	"strings"

	"github.com/hmz/hmz/internal/lazy"
)

var (
	idWord = lazy.Regexp(`[\pL\pN]+`)
	// serialWord is a word that differs from run to run: a number, a date or a commit.
	serialWord = lazy.Regexp(`^(\d.*|[a-f0-9]{7,})$`)
)

// SeriesOf is the prefix that a run's id shares with other runs of its job, or empty if it shows none.
// That is what comes before the first number or hash, else before the last word, else before the last digits:
// "nightly-" of nightly-2026-12-24, "e2e-" of e2e-monday, and "build" of build42.
func SeriesOf(id string) string {
	words := idWord().FindAllStringIndex(id, -1)
	for _, word := range words {
		if serialWord().MatchString(id[word[0]:word[1]]) {
			return id[:word[0]]
		}
	}
	if len(words) > 1 {
		return id[:words[len(words)-1][0]]
	}
	if stem := strings.TrimRight(id, "0123456789"); stem != id {
		return stem
	}
	return ""
}
