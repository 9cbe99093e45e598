// Package timeline lays a view out in time, for any format to draw: a process
// per agent, tracks for its sessions, a slice per thing done, arrows between
// slices, and counters.
package timeline

import (
	"iter"
	"strconv"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/view"
)

// A Process groups tracks: those of an agent, of a program, or of the run itself.
type Process struct {
	ID    int // From 1, in order of appearance.
	Name  string
	Agent string // Empty unless it is an agent.

	rows  map[string][]*row
	count int // Of its rows.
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

// A Slice is one thing done. Times are Unix nanoseconds, and never moved to fit.
type Slice struct {
	Track      *Track
	Depth      int // How many slices of its track it sits in.
	Category   string
	Name       string
	Start, End int64
	Open       bool // It has not ended: End is now, or its last sign of life.
	Failed     bool
	Out, In    []Arrow

	Turn *assemble.Turn // What it is or sits in. For a session its first; nil for a flow or a program.
	Item *assemble.Item // Nil for a session or a turn.
	Sum  assemble.Sum   // What a request used; for a turn or a session, all of its own requests.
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
	At   int64
}

// A Sample is a counter's value from a moment on.
type Sample struct {
	Track *Track
	At    int64
	Value float64
}

// A Sheet is the layout of one family. Processes and Tracks list those that no
// earlier sheet has. Slices come track by track, each before those that it holds.
type Sheet struct {
	Processes []*Process
	Tracks    []*Track
	Slices    []*Slice
	Samples   []Sample
	From      int64 // No slice of this sheet or a later one starts earlier.
}

// Sheets lays out a view, holding one family in memory at a time. The layout is
// the same at either depth, but only bodies give slices their long Details.
func Sheets(v *view.Result, depth storage.Depth) iter.Seq2[*Sheet, error] {
	return func(yield func(*Sheet, error) bool) {
		l := newLayout(v)
		for family, err := range v.Trees(depth) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(l.draw(family), nil) {
				return
			}
		}
		yield(l.finish(), nil)
	}
}

// A Ref identifies a slice, in any view that holds it.
type Ref struct {
	Session string `json:"session"` // Empty for a flow or a program.
	Key     string `json:"key"`
}

// Ref is the slice's identity.
func (s *Slice) Ref() (ref Ref) {
	if s.Turn != nil {
		ref.Session = s.Turn.In.ID
	}
	if s.Category == Session {
		ref.Key = "session of " + s.Turn.Agent
	} else if f := s.fact(); f.Key != "" {
		ref.Key = f.Key
	} else {
		ref.Key = f.Name + " " + strconv.Itoa(int(f.Kind)) + " at " + strconv.FormatInt(f.Start, 10)
	}
	return ref
}

func (s *Slice) fact() *fact.Fact {
	switch {
	case s.Item != nil:
		return s.Item.Fact
	case s.Category == Session:
		return &s.Turn.In.Fact
	}
	return s.Turn.Fact
}

// Find returns a slice with its bodies, or nil. It reads the view until it finds
// the slice, so a view of just its session is quickest.
func Find(v *view.Result, ref Ref) (*Slice, error) {
	for sheet, err := range Sheets(v, storage.WithContent) {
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
