// Package timeline lays selected work out in time, for any format to draw: a process
// per agent, tracks for its sessions, a slice per thing done, arrows between
// slices, and counters.
package timeline

import (
	"fmt"
	"iter"

	"github.com/hmz/hmz/internal/model"
)

// A Process groups tracks: those of an agent, of a program, or of the run itself.
type Process struct {
	ID    int // From 1, in order of appearance.
	Name  string
	Agent string // Empty unless it is an agent.

	rows     map[string][]*row
	rowCount int
}

// A Track is one line of slices, which nest or follow each other, or of samples.
type Track struct {
	ID      int // From 1, unique among the tracks of all processes.
	Process *Process
	Name    string
	Row     int  // From 0, within the process.
	Lane    int  // From 0. Later lanes hold what overlaps the first.
	Counter bool // It holds samples.
}

// The categories of slices.
const (
	Session = "session"
	Turn    = "turn"
	LLM     = "llm"
	Tool    = "tool"
	Message = "message"
	Event   = "event"
	Program = "process"
)

// A Slice is one thing done. Its times are never moved to fit.
type Slice struct {
	Track      *Track
	Depth      int // How many slices of its track it sits in.
	Category   string
	Name       string
	Start, End model.Time
	Open       bool // It has not ended: End is now, or its last sign of life.
	Failed     bool
	Out, In    []Arrow

	Turn *model.Turn // What it is or sits in. For a session its first; nil for a flow or a program.
	Item *model.Item // Nil for a session or a turn.
	Sum  model.Sum   // What a request used; for a turn or a session, all of its own requests.
}

// The kinds of arrow.
const (
	Handover = "handover"
	Spawn    = "spawn"
	Sent     = "message"
)

// An Arrow is one end of an arrow. The other end has the same ID, and may be on
// another sheet. At is within the slice, and no earlier at the head than at the tail.
type Arrow struct {
	ID   uint64
	Kind string
	At   model.Time
}

// A Sample is a counter's value from a moment on.
type Sample struct {
	Track *Track
	At    model.Time
	Value float64
}

// A Sheet is the layout of one session tree. Processes and Tracks list those that no
// earlier sheet has. Slices come track by track, each before those that it holds.
type Sheet struct {
	Tree      *model.SessionTree // Nil for the last sheet, which has no slices.
	Processes []*Process
	Tracks    []*Track
	Slices    []*Slice
	Samples   []Sample
	From      model.Time // No slice of this sheet or a later one starts earlier.
}

// Sheets lays out some work, holding one session tree in memory at a time. The layout is
// the same at either depth, but only content gives slices their long details.
func Sheets(work *model.Result, depth model.Depth) iter.Seq2[*Sheet, error] {
	return func(yield func(*Sheet, error) bool) {
		l := newLayout(work)
		for tree, err := range work.Trees(depth) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(l.draw(tree), nil) {
				return
			}
		}
		yield(l.finish(), nil)
	}
}

// A Ref identifies a slice, in any selection that holds it.
type Ref struct {
	Session string `json:"session"` // Empty for a flow or a program.
	Key     string `json:"key"`
}

// Ref is the slice's identity.
func (s *Slice) Ref() Ref {
	var ref Ref
	if s.Turn != nil {
		ref.Session = s.Turn.Session.ID
	}

	switch {
	case s.Category == Session:
		ref.Key = "session of " + s.Turn.Agent
	case s.Item == nil:
		ref.Key = refKey(s.Turn.Key, s.Turn.Name, model.KindTurn, s.Turn.Start)
	default:
		ref.Key = refKey(s.Item.Key, s.Item.Name, s.Item.Kind, s.Item.Start)
	}
	return ref
}

// TurnRef is the Ref of a turn's slice.
func TurnRef(t *model.Turn) Ref { return (&Slice{Turn: t}).Ref() }

// ItemRef is the Ref of the slice of one of a turn's items.
func ItemRef(it *model.Item) Ref { return (&Slice{Turn: it.Turn, Item: it}).Ref() }

// refKey is a key, or one made up for something that has none.
func refKey(key, name string, kind model.ItemKind, start model.Time) string {
	if key != "" {
		return key
	}
	return fmt.Sprintf("%s %d at %d", name, kind, start)
}

// Find returns a slice with its content, or nil. It reads the work until it finds
// the slice, so a selection of just its session is quickest.
func Find(work *model.Result, ref Ref) (*Slice, error) {
	for sheet, err := range Sheets(work, model.WithContent) {
		if err != nil {
			return nil, err
		}
		for _, s := range sheet.Slices {
			if s.Ref() == ref {
				return s, nil
			}
		}
	}
	return nil, nil
}
