package assemble

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

const (
	// clockSlack is how much earlier than its turn another source may place an item.
	clockSlack = time.Second
	// impliedTurnGap is the silence that ends a stretch of work outside of any turn.
	impliedTurnGap = 10 * time.Minute
)

// place puts into turns the items whose ancestors name none, and drops the turns that never were.
func (s *session) place() {
	slices.SortFunc(s.turns, compareTurns)
	s.splitIntoParts()
	s.placeByTime()

	for _, t := range s.turns {
		slices.SortFunc(t.items, compareItems)
		if (t.implied || t.Is(fact.Provisional)) && !slices.ContainsFunc(t.items, (*item).isWork) {
			t.kind = model.Synthetic
		}
	}
	s.turns = slices.DeleteFunc(s.turns, func(t *turn) bool { return t.kind == model.Synthetic && len(t.items) == 0 })
	slices.SortFunc(s.turns, compareTurns)
}

// placeByTime gives each unplaced item the reported turn that was running, or else an implied one.
func (s *session) placeByTime() {
	slices.SortFunc(s.unplaced, compareItems)
	reported := slices.Clone(s.turns)
	var latestImplied *turn
	impliedByTrace := map[string]*turn{} // For the items whose parents have not arrived.

	for _, it := range s.unplaced {
		t := turnAt(reported, it.Start)
		switch {
		case t != nil && t.accepts(it):
		case it.Kind == fact.Step:
			continue
		case it.orphaned:
			it.byTrace = true
			if impliedByTrace[it.Trace] == nil {
				impliedByTrace[it.Trace] = s.imply(it)
			}
			t = impliedByTrace[it.Trace]
			latestImplied = t
		default:
			if latestImplied == nil || !latestImplied.continuesWith(it) {
				latestImplied = s.imply(it)
			}
			t = latestImplied
		}
		it.turn = t
		t.items = append(t.items, it)
	}
	s.unplaced = nil
}

// turnAt is the latest turn that had begun by a given time or, between turns, one that is just about to.
func turnAt(turns []*turn, at int64) *turn {
	next := sort.Search(len(turns), func(i int) bool { return turns[i].Start > at })
	var current *turn
	if next > 0 {
		current = turns[next-1]
	}

	isBetweenTurns := current == nil || current.End != 0 && current.End < at
	if isBetweenTurns && next < len(turns) && elapsed(at, turns[next].Start) < clockSlack {
		return turns[next]
	}
	return current
}

// accepts reports whether an item that began during or after a reported turn can be part of it.
func (t *turn) accepts(it *item) bool {
	isOtherAgent := it.Agent != "" && t.Agent != "" && it.Agent != t.Agent
	isOtherTrace := it.orphaned && t.Trace != "" && t.Trace != it.Trace
	if isOtherAgent || isOtherTrace {
		return false
	}
	return t.End == 0 || it.Start <= t.End || !it.isWork() && it.Kind != fact.Step
}

// continuesWith reports whether an item continues the work of an implied turn.
func (t *turn) continuesWith(it *item) bool {
	last := t.items[len(t.items)-1]
	gap := elapsed(max(last.Start, last.End), it.Start)
	if it.Agent != last.Agent || it.Run != last.Run || gap > impliedTurnGap || last.orphaned {
		return false
	}
	return it.Kind != fact.Request || !it.isWork() || !last.Is(fact.Final)
}

// imply makes a turn for an item that no source has given one: a real one if
// its parent is still to come or it is a subagent's, else a synthetic one.
func (s *session) imply(it *item) *turn {
	t := &turn{
		Fact:    &fact.Fact{Kind: fact.Turn, Key: "before " + it.Key, Start: it.Start, Trace: it.Trace},
		session: s,
		implied: true,
	}
	if !it.orphaned && s.parent == nil {
		t.kind = model.Synthetic
	}
	s.turns = append(s.turns, t)
	return t
}

// splitIntoParts replaces each turn that passed between agents by its parts.
func (s *session) splitIntoParts() {
	begun := map[string]bool{}
	s.turns = slices.DeleteFunc(s.turns, func(t *turn) bool {
		if t.Is(fact.Part) && t.ParentKey != "" {
			if begun[t.ParentKey] {
				t.kind = model.Continued
			}
			begun[t.ParentKey] = true
		}
		if len(t.parts) == 0 {
			return false
		}
		slices.SortFunc(t.parts, compareTurns)
		for _, part := range t.parts {
			part.Fill(&t.Labels)
		}
		first := t.parts[0]
		first.Title = cmp.Or(first.Title, t.Title)
		first.Content.Input = cmp.Or(first.Content.Input, t.Content.Input)
		for _, it := range t.items {
			it.turn = cmp.Or(turnAt(t.parts, it.Start), first)
			it.turn.items = append(it.turn.items, it)
		}
		return true
	})
}
