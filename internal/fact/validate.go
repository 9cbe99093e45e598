package fact

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// maxText is the bytes of any text but the Content and a list of todos.
const maxText = 4 << 10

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
	for _, text := range [...]*string{&f.Name, &f.Title, &f.Detail, &f.From, &f.To, &f.Account, &f.Project} {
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
	f.clipContent()
	return nil
}

func (f *Fact) clipContent() {
	size := mask.MaxProse
	if f.Kind == Tool || f.Kind == Step || f.Kind == Outcome || f.Kind == Program {
		size = mask.MaxToolText
	}
	c := &f.Content
	c.Input = mask.Clip(c.Input, size)
	c.Output = mask.Clip(c.Output, size)
	c.Reasoning = mask.Clip(c.Reasoning, size)
	if c.Parts == "" {
		return
	}

	parts := make([]ResponsePart, 0, 4)
	changed := false
	for p := range c.Parts.all {
		if p.Kind != CallPart {
			clipped := mask.Clip(p.Text, size)
			changed = changed || clipped != p.Text
			p.Text = clipped
		}
		parts = append(parts, p)
	}
	if changed {
		c.Parts = NewParts(parts)
	}
}
