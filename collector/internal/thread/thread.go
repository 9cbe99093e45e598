// Package thread keeps a reader's place in a log that holds one conversation.
package thread

import (
	"cmp"
	"iter"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/records"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
)

// Compaction is the purpose of a request that summarises the context.
const Compaction = "compaction"

// A Thread is where a conversation stands. A reader embeds it, and so saves it.
type Thread struct {
	Session string `json:"Session"`
	Turn    string `json:"Turn"`  // The key of the latest turn, until the log states its end.
	Clock   int64  `json:"Clock"` // The time of the latest record that had one.

	out *emit.Out // Nil while copies are passed over.
}

// Advance moves on to a record. With a nil out, its facts are dropped.
func (t *Thread) Advance(at int64, out *emit.Out) {
	t.Clock = cmp.Or(at, t.Clock)
	t.out = out
}

// Fact starts a fact that begins now, within the current turn.
func (t *Thread) Fact(kind fact.Kind, key string) fact.Fact {
	return fact.Fact{Kind: kind, Confidence: fact.Stated, Key: key, ParentKey: t.Turn, Session: t.Session, Start: t.Clock}
}

// Ending starts a fact that says only that a thing ends now.
func (t *Thread) Ending(kind fact.Kind, key string) fact.Fact {
	return fact.Fact{Kind: kind, Confidence: fact.Stated, Key: key, Session: t.Session, End: t.Clock}
}

// Add states a fact.
func (t *Thread) Add(f *fact.Fact) {
	if t.out != nil {
		t.out.Add(f)
	}
}

// Describe states something of a session: this one, unless f names another.
func (t *Thread) Describe(f fact.Fact) {
	f.Kind = fact.Session
	f.Session = cmp.Or(f.Session, t.Session)
	t.Add(&f)
}

// Begin makes a turn the current one, and returns its fact for the caller to add.
func (t *Thread) Begin(key, prompt string) fact.Fact {
	f := t.Fact(fact.Turn, key)
	emit.Prompt(&f, prompt)
	f.ParentKey = ""
	t.Turn = key
	return f
}

// End ends the current turn, if there is one.
func (t *Thread) End(at int64, status string) {
	if t.Turn != "" {
		f := t.Ending(fact.Turn, t.Turn)
		f.End = at
		f.Status = status
		f.Flags = fact.Provisional // Whether it is a turn is for its start to say.
		t.Add(&f)
	}
	t.Turn = ""
}

// ChangeTask states a change of background work, of which f holds the details.
func (t *Thread) ChangeTask(key, id, status string, f fact.Fact) {
	f.Kind = fact.Task
	f.Confidence = fact.Stated
	f.Key = key
	f.Session = t.Session
	f.Start = t.Clock
	f.Series = id
	f.Status = status
	t.Add(&f)
}

// Compacted marks the moment at which a summary replaced the context.
func (t *Thread) Compacted(key, summary string) {
	f := t.Fact(fact.Event, key)
	f.Name = "compacted"
	f.Title = mask.Title(summary)
	f.End = t.Clock
	f.Content.Output = summary
	t.Add(&f)
}

// Conclude states how a side request ended when the log has no usage for it.
func (t *Thread) Conclude(key, purpose, outcome string) {
	f := t.Fact(fact.Outcome, key)
	f.Purpose = purpose
	f.Status = outcome
	f.End = t.Clock
	t.Add(&f)
}

// Scan yields the readable records of a file, for a reader that must look ahead
// or at a neighbour. A file that cannot be opened has none.
func Scan(path string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		f, err := records.Open(path, records.Position{})
		if err != nil {
			return
		}
		defer f.Close()
		for {
			record, err := f.Next()
			if err != nil || record.Fault == nil && !yield(gjson.Parse(record.JSON())) {
				return
			}
		}
	}
}

// First is the first record of a file that has a field with a given value.
func First(path, field, value string) gjson.Result {
	for record := range Scan(path) {
		if record.Get(field).Str == value {
			return record
		}
	}
	return gjson.Result{}
}
