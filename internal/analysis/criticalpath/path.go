// Package criticalpath finds, in a timeline, the chain of things that the end of some work waited for.
package criticalpath

import (
	"slices"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// The kinds of Leg.
const (
	Model  = "model"
	Tool   = "tool"
	Person = "person"
	Other  = "other" // A span with no meaning of its own, or a turn that reports no calls.
	Idle   = "idle"
)

// A Leg is a part of the critical path.
type Leg struct {
	Kind       string
	Start, End model.Time
	Agent      string       // Empty between turns.
	Name       string       // Of the slice that the run was waiting for.
	Ref        timeline.Ref // That slice's. Zero between turns.
}

// A Path finds the critical path of a Result. Its legs cover the whole time, and never overlap.
type Path struct {
	at   model.Time // Up to when legs were given.
	last model.Time // When the work is known to have lasted until.

	pending    []*chain
	pendingEnd model.Time // When the last of them ends.
}

// New begins a path, to be given each sheet of the work's timeline.
func New(work *model.Result) *Path {
	first, last := work.Span()
	return &Path{at: first, last: last}
}

// Add takes the next sheet, and returns the legs that no later one can change.
func (p *Path) Add(sheet *timeline.Sheet) []Leg {
	end := p.pendingEnd
	if sheet.From == model.Forever {
		end = max(end, p.last)
	}
	end = min(end, p.last)

	var legs []Leg
	if sheet.From > p.pendingEnd && end > p.at {
		legs = chainThrough(Leg{Kind: Idle, Start: p.at, End: end}, p.pending).legs
		p.at = end
		p.pending = nil
	}

	for _, c := range chainsOf(sheet) {
		p.pending = append(p.pending, c)
		p.pendingEnd = max(p.pendingEnd, c.end)
	}
	return legs
}

// A sheetIndex holds the slices of one sheet that the path can go through.
type sheetIndex struct {
	turns         map[*model.Turn]*timeline.Slice
	items         map[*model.Turn][]*timeline.Slice
	subagentTurns map[*model.Session][]*timeline.Slice // By the parent session.
	hasChildren   map[*model.Item]bool
	turnChains    map[*timeline.Slice]*chain // Those that have been worked out.
}

// chainsOf lists what the run itself may have waited for: turns, the subagents
// that outlive theirs, and calls made outside of any.
func chainsOf(sheet *timeline.Sheet) []*chain {
	work := slices.DeleteFunc(slices.Clone(sheet.Slices), func(s *timeline.Slice) bool {
		return s.Turn == nil || s.Turn.Session.Advisor || s.Item == nil && s.Category != timeline.Turn
	})
	index := newSheetIndex(work)

	var chains []*chain
	for _, s := range work {
		if s.Item == nil {
			if outer := index.turns[s.Turn.Parent]; outer == nil || s.End > outer.End {
				chains = append(chains, index.turnChain(s))
			}
		} else if outer := index.turns[s.Turn]; index.kindOf(s) != "" && (outer == nil || s.Start >= outer.End) {
			chains = append(chains, index.itemChain(s, nil))
		}
	}
	return chains
}

func newSheetIndex(work []*timeline.Slice) *sheetIndex {
	index := &sheetIndex{
		turns:         map[*model.Turn]*timeline.Slice{},
		items:         map[*model.Turn][]*timeline.Slice{},
		subagentTurns: map[*model.Session][]*timeline.Slice{},
		hasChildren:   map[*model.Item]bool{},
		turnChains:    map[*timeline.Slice]*chain{},
	}
	for _, s := range work {
		if s.Item != nil {
			index.items[s.Turn] = append(index.items[s.Turn], s)
			index.hasChildren[s.Item.Parent] = true
			continue
		}
		index.turns[s.Turn] = s
		if parent := s.Turn.Session.Parent; parent != nil {
			index.subagentTurns[parent] = append(index.subagentTurns[parent], s)
		}
	}
	return index
}

// kindOf is the kind of an item's leg. It is empty for what the path does not go through.
func (index *sheetIndex) kindOf(s *timeline.Slice) string {
	switch kind := s.Item.Kind; {
	case s.Start == s.End:
	case kind == model.KindRequest:
		return Model
	case kind == model.KindToolCall:
		return Tool
	case kind == model.KindWait:
		return Person
	case kind == model.KindStep && !index.hasChildren[s.Item]:
		return Other
	}
	return ""
}

func legOf(s *timeline.Slice, kind string) Leg {
	return Leg{Kind: kind, Start: s.Start, End: s.End, Agent: s.Track.Process.Agent, Name: s.Name, Ref: s.Ref()}
}

func overlap(a, b *timeline.Slice) bool { return a.Start < b.End && a.End > b.Start }

// turnChain goes through a turn's items and subagents.
func (index *sheetIndex) turnChain(s *timeline.Slice) *chain {
	if c := index.turnChains[s]; c != nil {
		return c
	}

	// A tool call is looked into for waits and for the requests that it makes.
	inCalls := slices.DeleteFunc(slices.Clone(index.items[s.Turn]), func(it *timeline.Slice) bool {
		return it.Item.Kind != model.KindWait && (it.Item.Kind != model.KindRequest || analysis.CallAbove(it.Item) == nil)
	})
	var inner []*chain
	for _, it := range index.items[s.Turn] {
		if index.kindOf(it) != "" && (it.Item.Kind != model.KindStep || analysis.CallAbove(it.Item) == nil) {
			inner = append(inner, index.itemChain(it, inCalls))
		}
	}
	for _, subagent := range index.subagentTurns[s.Turn.Session] {
		if overlap(subagent, s) {
			inner = append(inner, index.turnChain(subagent))
		}
	}

	own := legOf(s, Idle)
	if s.Turn.Person {
		own.Kind = Person
	} else if len(inner) == 0 {
		own.Kind = Other
	}
	index.turnChains[s] = chainThrough(own, inner)
	return index.turnChains[s]
}

// itemChain is an item's one leg or, for a tool call, goes through what that waited for.
func (index *sheetIndex) itemChain(s *timeline.Slice, inCalls []*timeline.Slice) *chain {
	if s.Item.Kind == model.KindToolCall {
		if inner := index.awaitedBy(s, inCalls); len(inner) > 0 {
			return chainThrough(legOf(s, Tool), inner)
		}
	}
	return &chain{
		start:   s.Start,
		end:     s.End,
		legs:    []Leg{legOf(s, index.kindOf(s))},
		streams: s.Item.Kind == model.KindRequest && s.Item.Purpose == "",
	}
}

// awaitedBy lists a call's own requests and waits, and the subagents that it started or that ended with it.
func (index *sheetIndex) awaitedBy(call *timeline.Slice, inCalls []*timeline.Slice) []*chain {
	var awaited []*chain
	for _, it := range inCalls {
		above := analysis.CallAbove(it.Item)
		isPermission := above == nil && (it.Item.Name == "" || it.Item.Name == call.Item.Name)
		if (above == call.Item || isPermission) && overlap(it, call) {
			awaited = append(awaited, index.itemChain(it, nil))
		}
	}
	for _, subagent := range index.subagentTurns[call.Turn.Session] {
		endedWithCall := subagent.End <= call.End && call.End.Sub(subagent.End) < clockSlack
		if (subagent.Turn.Session.ParentCall == call.Item || endedWithCall) && overlap(subagent, call) {
			awaited = append(awaited, index.turnChain(subagent))
		}
	}
	return awaited
}
