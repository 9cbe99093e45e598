package fact

import (
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hmz/hmz/internal/mask"
)

// Limits on what one fact holds.
const (
	MaxContent = 16 << 10 // Bytes of each prompt, input, output or reasoning.
	maxText    = 4 << 10  // Bytes of any other text but a list of todos.
	maxTokens  = 1e10
)

// maxTime is in the year 2200, well within what int64 nanoseconds can add up to.
const maxTime = int64(230 * 365 * 24 * time.Hour)

// Validate masks secrets, truncates what is too long, makes all text but the Content valid UTF-8, and
// returns an error for a fact that is absurd.
func (f *Fact) Validate() error {
	for i, n := range f.numbers() {
		if i < timeFields && (*n < 0 || *n > maxTime) {
			return errors.New("a time is not between 1970 and 2200")
		}
	}
	t := f.Tokens
	if min(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h, t.Reasoning) < 0 ||
		max(t.Input, t.Output, t.CacheRead, t.CacheWrite) > maxTokens {
		return errors.New("a token count is negative or above ten billion")
	}
	f.fingerprint()
	f.Tokens.CacheWrite1h = min(t.CacheWrite1h, t.CacheWrite)
	f.Tokens.Reasoning = min(t.Reasoning, t.Output)
	// Keys are not masked, since facts are joined by them.
	for _, text := range [...]*string{&f.Name, &f.Title, &f.Detail, &f.From, &f.To, &f.Account} {
		*text = mask.Text(*text)
	}
	for _, text := range f.texts() {
		if len(*text) > maxText && (f.Kind != Todos || text != &f.Detail) {
			*text = mask.Truncate(*text, maxText)
		}
		if *text != "" && !utf8.ValidString(*text) {
			*text = strings.ToValidUTF8(*text, "\ufffd")
		}
	}
	for _, text := range f.Content.texts() {
		*text = mask.Truncate(*text, MaxContent)
	}
	return nil
}
