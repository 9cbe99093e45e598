package storage

import (
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A session has moved if the record that opens it names another folder than it did: its project was
// renamed, and its transcript rewritten to match. The old fact stays, as all do. The new one is dated
// just after all that is stored of the session, and so wins when they are merged.

// moves is what is stored of the folders of one session.
type moves struct {
	seen     int64 // The latest time of any fact about the session.
	openings []opening
}

// An opening is a stored fact that gives a session its start and its folder.
type opening struct {
	workspace   string
	start, seen int64
	generation  model.Time // Of its block.
}

func isOpening(f *fact.Fact) bool { return f.Start != 0 && f.Workspace != "" }

func (s *storedStream) noteOpening(f *fact.Fact, generation model.Time) {
	if f.Kind != fact.Session || f.Source != fact.FromTranscript {
		return
	}
	m := s.moves[f.Session]
	m.seen = max(m.seen, f.Start, f.Seen)
	if isOpening(f) {
		m.openings = append(m.openings, opening{strings.Clone(f.Workspace), f.Start, f.Seen, generation})
	}
	if s.moves == nil {
		s.moves = map[string]moves{}
	}
	s.moves[strings.Clone(f.Session)] = m
}

// followMove dates a fact that shows a move, and gives one that is read again the date that it has.
// Where a transcript was copied and not moved, reading either copy again changes nothing.
func (s *storedStream) followMove(f *fact.Fact, generation model.Time) {
	if f.Kind != fact.Session || f.Source != fact.FromTranscript || f.Seen != 0 || !isOpening(f) {
		return
	}
	m := s.moves[f.Session]
	var own, other *opening // The latest of this folder, and of any other.
	for i := range m.openings {
		switch o := &m.openings[i]; {
		case o.start != f.Start:
		case o.workspace == f.Workspace && (own == nil || o.seen > own.seen):
			own = o
		case o.workspace != f.Workspace && (other == nil || o.seen > other.seen):
			other = o
		}
	}

	switch {
	case other == nil:
	case own == nil || own.seen < other.seen && generation > other.generation: // It may have moved back.
		f.Seen = m.seen + 1
	default:
		f.Seen = own.seen
	}
}
