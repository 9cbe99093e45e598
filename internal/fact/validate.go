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
	if err := f.checkNumbers(); err != nil {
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

func (f *Fact) checkNumbers() error {
	for i, n := range f.numbers() {
		if i < timeFields && !model.Time(*n).InRange() {
			return errors.New("a time is not between 1970 and 2200")
		}
	}
	return f.Tokens.Validate()
}

// Check returns an error for a fact that cannot have passed Validate.
func (f *Fact) Check() error {
	const maxValidated = 4 * maxText // With the note of what was cut, and each invalid byte replaced.
	for _, text := range f.texts() {
		if len(*text) > maxValidated && (f.Kind != Todos || text != &f.Detail) || !utf8.ValidString(*text) {
			return errors.New("a text is too long, or is not UTF-8")
		}
	}
	return f.checkNumbers()
}

// Size is the bytes of all of the fact's texts.
func (f *Fact) Size() (size int) {
	for _, text := range f.texts() {
		size += len(*text)
	}
	for _, text := range f.Content.texts() {
		size += len(*text)
	}
	if f.Unknown != nil {
		for _, texts := range []map[int]string{f.Unknown.Texts, f.Unknown.Content} {
			for _, text := range texts {
				size += len(text)
			}
		}
	}
	return size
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
