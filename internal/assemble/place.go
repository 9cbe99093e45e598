package assemble

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/hmz/hmz/internal/fact"
)

const (
	// skew is how much earlier than its turn another source may place an item.
	skew = int64(time.Second)
	// pause is the silence that ends a stretch of work outside of any turn.
	pause = int64(10 * time.Minute)
)

// place puts into turns the items whose ancestors name none.
func (s *Session) place() {
	slices.SortFunc(s.Turns, compareTurns)
	s.splitIntoParts()
	slices.SortFunc(s.unplaced, compareItems)
	reported := slices.Clone(s.Turns)
	var latest *Turn
	byTrace := map[string]*Turn{}
	for _, it := range s.unplaced {
		t := turnAt(reported, it.Start)
		if t == nil || !t.accepts(it) {
			if it.Kind == fact.Step {
				continue
			}
			t = latest
			if it.orphaned {
				t = byTrace[it.Trace]
			}
			if t == nil || !it.orphaned && !t.extends(it) {
				t = s.imply(it)
			}
			latest = t
			if it.orphaned {
				byTrace[it.Trace] = t
			}
		}
		it.Turn, t.Items = t, append(t.Items, it)
	}
	s.unplaced = nil
	for _, t := range s.Turns {
		slices.SortFunc(t.Items, compareItems)
		if (t.implied || t.Is(fact.Provisional)) && !slices.ContainsFunc(t.Items, (*Item).isWork) {
			t.TurnKind = Synthetic
		}
	}
	s.Turns = slices.DeleteFunc(s.Turns, func(t *Turn) bool { return t.TurnKind == Synthetic && len(t.Items) == 0 })
	slices.SortFunc(s.Turns, compareTurns)
}

// turnAt is the latest turn that had begun by a given time.
func turnAt(turns []*Turn, at int64) *Turn {
	after := sort.Search(len(turns), func(i int) bool { return turns[i].Start > at })
	if after < len(turns) && turns[after].Start-at < skew && (after == 0 || turns[after-1].End != 0 && turns[after-1].End < at) {
		return turns[after]
	}
	if after == 0 {
		return nil
	}
	return turns[after-1]
}

func (t *Turn) accepts(it *Item) bool {
	if it.Agent != "" && t.Agent != "" && it.Agent != t.Agent || it.orphaned && t.Trace != "" && t.Trace != it.Trace {
		return false
	}
	return t.End == 0 || it.Start <= t.End || !it.isWork() && it.Kind != fact.Step
}

// extends reports whether an item continues the work of an implied turn.
func (t *Turn) extends(it *Item) bool {
	last := t.Items[len(t.Items)-1]
	if it.Agent != last.Agent || it.Run != last.Run || it.Start-max(last.Start, last.End) > pause || last.orphaned {
		return false
	}
	return it.Kind != fact.Request || !it.isWork() || !last.Is(fact.Final)
}

// imply makes a turn for an item that no source has given one: a pending one if
// its parent is still to come or it is a subagent's, else an aside.
func (s *Session) imply(it *Item) *Turn {
	t := &Turn{In: s, implied: true, Fact: &fact.Fact{Kind: fact.Turn, Key: "before " + it.Key, Start: it.Start, Trace: it.Trace}}
	if !it.orphaned && s.Starter == nil {
		t.TurnKind = Synthetic
	}
	s.Turns = append(s.Turns, t)
	return t
}

// splitIntoParts replaces each turn that passed between agents by its parts.
func (s *Session) splitIntoParts() {
	begun := map[string]bool{}
	s.Turns = slices.DeleteFunc(s.Turns, func(t *Turn) bool {
		if t.Is(fact.Part) && t.ParentKey != "" {
			if begun[t.ParentKey] {
				t.TurnKind = Continued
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
		for _, it := range t.Items {
			it.Turn = cmp.Or(turnAt(t.parts, it.Start), first)
			it.Turn.Items = append(it.Turn.Items, it)
		}
		return true
	})
}
