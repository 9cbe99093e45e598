// Package assemble turns the facts of one family into an account of its work. It
// does no I/O and has no clock, and its result depends only on the set of facts.
package assemble

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/pricing"
)

// Version changes whenever the same facts would give another Digest.
const Version = 2

// A SessionTree is related sessions, with all that was done in them.
type SessionTree struct {
	Sessions []*Session // Each after the one that started it.
	Around   []*Item    // Flows and programs, which belong to no session.
	prices   *pricing.Catalog
}

// Turns yields every turn, session by session.
func (f *SessionTree) Turns(yield func(*Turn) bool) {
	for _, s := range f.Sessions {
		for _, t := range s.Turns {
			if !yield(t) {
				return
			}
		}
	}
}

// A Session is one conversation.
type Session struct {
	fact.Fact
	ID       string
	Starter  *Session // Nil unless this is a subagent.
	Launch   *Item    // The call that started it, if known.
	Depth    int
	Turns    []*Turn // By start.
	unplaced []*Item
	nested   bool // Only the place of its span makes it a subagent.
}

// Root is the top-level session that s descends from, or s.
func (s *Session) Root() *Session {
	for s.Starter != nil {
		s = s.Starter
	}
	return s
}

// A TurnKind says in what sense something is a turn.
type TurnKind uint8

// The standings.
const (
	Normal    TurnKind = iota // A turn, or the first part of one.
	Continued                 // The part of a turn after a handoff.
	Startup                   // A launched command, before its first turn.
	Synthetic                 // Not a turn: it only gives an owner to work outside of turns.
)

// A Turn holds items. Its Labels are complete, and its End is zero while open.
type Turn struct {
	*fact.Fact
	In       *Session
	TurnKind TurnKind
	Items    []*Item  // By start.
	Last     int64    // Its latest sign of life.
	Failure  *Failure // Set if the turn stands for a command that failed.
	Skew     int64    // How far the clocks that timed it are seen to disagree.
	parts    []*Turn
	declared string // The session that its span named.
	implied  bool   // No source reported it.
}

// An Item is all that is known of one thing.
type Item struct {
	*fact.Fact
	Parent *Item // What it sits in, if that has arrived.
	Turn   *Turn
	Price  pricing.Price

	session  *Session
	call     *Item // The nearest tool call above it, within its turn.
	orphaned bool  // It or an ancestor names a parent that has not arrived.
	repeated bool  // Its usage is the sum of its descendants'.
	visit    uint8
	gone     bool
	became   *Item // The item that this one was found to be.
}

// Assemble resolves facts, which it changes and keeps pointers into.
func Assemble(facts []fact.Fact, prices *pricing.Catalog) *SessionTree {
	f := &folding{SessionTree: SessionTree{prices: prices}, sessions: map[string]*Session{}}
	f.identify(facts)
	f.dropReplays()
	f.pair()
	f.descend()
	f.orderSessions()
	for _, s := range f.Sessions {
		s.place()
	}
	f.noteSkews()
	f.closeTurns()
	f.nameOwners()
	f.bill(prices)
	return &f.SessionTree
}

type folding struct {
	SessionTree
	sessions map[string]*Session
	latest   *Session // The one asked for last.
	items    []*Item
	byKey    func(key string) *Item
}

func (f *folding) session(id string) *Session {
	if f.latest != nil && f.latest.ID == id {
		return f.latest
	}
	f.latest = f.sessions[id]
	if f.latest == nil {
		f.latest = &Session{ID: id}
		f.sessions[id] = f.latest
	}
	return f.latest
}

// sweep removes the items that are gone, and sorts the rest.
func (f *folding) sweep() {
	f.items = slices.DeleteFunc(f.items, func(it *Item) bool { return it.gone })
	slices.SortFunc(f.items, compareItems)
}

func compareItems(a, b *Item) int { return compareFacts(a.Fact, b.Fact) }

func compareTurns(a, b *Turn) int { return compareFacts(a.Fact, b.Fact) }

func compareFacts(a, b *fact.Fact) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.End, b.End), strings.Compare(a.Key, b.Key))
}

// isWork reports whether the item is a turn's own request or tool call.
func (it *Item) isWork() bool {
	return it.Kind == fact.Tool || it.Kind == fact.Request && it.Purpose == ""
}

// Counts reports whether the item is a request or metric point that is billed.
func (it *Item) Counts() bool {
	return (it.Kind == fact.Request || it.Kind == fact.MetricPoint) && it.Is(fact.HasUsage) && (it.Tokens.Total() > 0 || !it.Is(fact.Failed))
}

// When is the moment that places the item in a day or a range of time.
func (it *Item) When() int64 { return cmp.Or(it.At, it.Start) }
