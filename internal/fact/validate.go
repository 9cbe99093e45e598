package fact

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// Limits on what one fact holds.
const (
	MaxContent = 16 << 10 // Bytes of each prompt, input, output or reasoning.
	maxText    = 4 << 10  // Bytes of any other text but a list of todos.
)

// Validate masks secrets, truncates what is too long, makes all text but the Content valid UTF-8, and
// returns an error for a fact that is absurd.
func (f *Fact) Validate() error {
	for i, n := range f.numbers() {
		if i < timeFields && !model.Time(*n).InRange() {
			return errors.New("a time is not between 1970 and 2200")
		}
	}
	if err := f.Tokens.Validate(); err != nil {
		return err
	}
	f.fingerprint()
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
