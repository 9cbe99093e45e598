package emit

import (
	"errors"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A Batch gathers the facts of one request, or of part of a file, until they are stored.
type Batch struct {
	Facts []fact.Fact
	// Reader and Version are those of the parser, and are recorded on each fact.
	Reader  string
	Version uint8
	// NoContent leaves out prompts, answers and the text of tool calls.
	NoContent bool
	// Rejection is why a record was left out, until the caller clears it.
	Rejection error

	regrouped []regroupedPoint
}

// Writer returns a writer of facts that come from a source.
func (b *Batch) Writer(source fact.Source) Writer { return Writer{batch: b, source: source} }

// Add takes a copy of a fact with its secrets masked, unless it is absurd.
func (b *Batch) Add(source fact.Source, f *fact.Fact) {
	f.Source = source
	f.Reader = b.Reader
	f.Version = b.Version
	err := f.Validate()
	if err == nil && f.Is(fact.HasUsage) && f.Start|f.End|f.At == 0 {
		err = errors.New("usage has no readable time")
	}
	if err != nil {
		b.Rejection = err
		return
	}

	b.Facts = append(b.Facts, *f)
	if b.NoContent {
		b.Facts[len(b.Facts)-1].Redact()
	}
}

// Latest returns the session and the time of the last fact, if that is a piece of work which has both.
func (b *Batch) Latest() (session string, at model.Time, ok bool) {
	if len(b.Facts) == 0 {
		return "", 0, false
	}
	f := &b.Facts[len(b.Facts)-1]
	at = model.Time(max(f.Start, f.End))
	return f.Session, at, f.Session != "" && f.Kind != fact.Session && at != 0
}

// SetHost names the machine of the sessions that transcripts have described.
func (b *Batch) SetHost(host string) {
	for i := range b.Facts {
		if f := &b.Facts[i]; f.Kind == fact.Session && f.Source == fact.FromTranscript {
			f.Host = host
		}
	}
}

// Meaningful counts the facts that are more than a plain step.
func (b *Batch) Meaningful() (count int64) {
	for i := range b.Facts {
		if b.Facts[i].Kind != fact.Step {
			count++
		}
	}
	return count
}

// Clear drops the facts and their text, and keeps the memory.
func (b *Batch) Clear() {
	clear(b.Facts)
	b.Facts = b.Facts[:0]
	b.regrouped = nil
}
