package fact

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hmz/hmz/internal/mask"
)

// Limits on what one fact holds.
const (
	MaxBody   = 16 << 10 // Bytes of each prompt, input, output or reasoning.
	maxText   = 4 << 10  // Bytes of any other text but a list of todos.
	maxTokens = 1e10
	titleSize = 96 // Characters.
)

// latest is in the year 2200, well within what int64 nanoseconds can add up to.
const latest = int64(230 * 365 * 24 * time.Hour)

// Admit masks secrets, clips what is too long, makes all text but the bodies valid UTF-8, and
// returns an error for a fact that is absurd.
func (f *Fact) Admit() error {
	for i, n := range f.numbers() {
		if i < timeFields && (*n < 0 || *n > latest) {
			return errors.New("a time is not between 1970 and 2200")
		}
	}
	t := f.Tokens
	if min(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h, t.Reasoning) < 0 ||
		max(t.Input, t.Output, t.CacheRead, t.CacheWrite) > maxTokens {
		return errors.New("a token count is negative or above ten billion")
	}
	f.fingerprint()
	f.Tokens.CacheWrite1h, f.Tokens.Reasoning = min(t.CacheWrite1h, t.CacheWrite), min(t.Reasoning, t.Output)
	// Keys are not masked, since facts are joined by them.
	for _, text := range [...]*string{&f.Name, &f.Title, &f.Detail, &f.From, &f.To, &f.Account} {
		*text = mask.Text(*text)
	}
	for _, text := range f.texts() {
		if len(*text) > maxText && (f.Kind != Todos || text != &f.Detail) {
			*text = Clip(*text, maxText)
		}
		if *text != "" && !utf8.ValidString(*text) {
			*text = strings.ToValidUTF8(*text, "\ufffd")
		}
	}
	for _, text := range f.Body.texts() {
		*text = Clip(*text, MaxBody)
	}
	return nil
}

// Clip masks text, cuts it to about size bytes, and says how much is missing. Masking
// comes first, since a cut can take away what shows that something is a secret.
func Clip(text string, size int) string {
	text = mask.Before(text, size)
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return fmt.Sprintf("%s… (+%d bytes)", text[:size], len(text)-size)
}

// Headline is the start of text, masked, as one short line with no control characters.
func Headline(text string) string {
	line, used := firstLine(text)
	if masked := mask.Before(text, used); masked != text {
		line, _ = firstLine(masked)
	}
	return line
}

// firstLine makes a headline, and says how many bytes of text went into it.
func firstLine(text string) (_ string, used int) {
	plain := plainStart(text[:min(len(text), titleSize-1)])
	count := plain
	if count == len(text) {
		return text, count
	}
	var line strings.Builder
	line.Grow(min(len(text), titleSize+len("…")))
	line.WriteString(text[:count])
	gap := false
	for i, r := range text[count:] {
		if r <= ' ' || r >= 0x7f && (unicode.IsSpace(r) || unicode.IsControl(r)) {
			gap = count > 0
			continue
		}
		if count >= titleSize-1 {
			line.WriteRune('…')
			return line.String(), plain + i
		}
		if gap {
			line.WriteByte(' ')
			count, gap = count+1, false
		}
		line.WriteRune(r)
		count++
	}
	return line.String(), len(text)
}

// plainStart is the length of the ASCII words, a space apart, that text begins with.
func plainStart(text string) (length int) {
	for i := range len(text) {
		if b := text[i]; b > ' ' && b < 0x7f {
			length = i + 1
		} else if b != ' ' || i == 0 || i > length {
			break
		}
	}
	return length
}
