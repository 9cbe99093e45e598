package timeline

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/internal/model"
)

// A lane is slices that nest or follow each other.
type lane struct {
	slices   []*Slice
	stack    []*Slice // Those that may still hold another, outermost first.
	reserved []*Slice // The turns to come.
}

// intoLanes spreads slices so that none partly overlaps another in its lane, nor
// seems to be inside one that merely ran beside it. Turns choose first, so that
// a call which crosses the edge of its turn moves, and the turn does not.
func intoLanes(all []*Slice) (lanes []*lane) {
	slices.SortStableFunc(all, func(a, b *Slice) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End), cmp.Compare(a.level(), b.level()))
	})
	first := func(fits func(*lane) bool) *lane {
		i := slices.IndexFunc(lanes, fits)
		if i < 0 {
			i = len(lanes)
			lanes = append(lanes, &lane{})
		}
		return lanes[i]
	}

	turnLanes := map[*model.Turn]*lane{}
	for _, s := range all {
		if s.isTurn() {
			l := first(func(l *lane) bool { return len(l.reserved) == 0 || l.reserved[len(l.reserved)-1].End <= s.Start })
			l.reserved = append(l.reserved, s)
			turnLanes[s.Turn] = l
		}
	}

	// An item tries the lane of its parent if that is not the first, and else that of its turn.
	itemLanes := map[*model.Item]*lane{}
	for _, s := range all {
		var l *lane
		if s.Item != nil {
			l = itemLanes[s.Item.Parent]
		}
		if l == nil && s.Category != Session {
			l = turnLanes[s.Turn]
		}

		if s.isTurn() {
			l.reserved = l.reserved[1:]
			l.advance(s)
		} else if l == nil || !l.fits(s) {
			l = first(func(l *lane) bool { return l.fits(s) })
		}

		s.Depth = len(l.stack)
		l.slices = append(l.slices, s)
		l.stack = append(l.stack, s)
		if s.Item != nil && l != lanes[0] {
			itemLanes[s.Item] = l
		}
	}
	return lanes
}

func (s *Slice) isTurn() bool { return s.Item == nil && s.Category != Session }

// level orders slices of equal times, outermost first.
func (s *Slice) level() int {
	switch {
	case s.Category == Session:
		return 0
	case s.Item == nil:
		return 1
	case s.Item.Kind == model.KindWait:
		return maxNesting
	}
	level := 2
	for up := s.Item.Parent; up != nil && level < maxNesting; up = up.Parent {
		level++
	}
	return level
}

// maxNesting bounds how far up a chain of spans is followed.
const maxNesting = 64

// advance drops from the stack what is over by the time that s starts. An
// instant at the very end of a turn is still inside it.
func (l *lane) advance(s *Slice) {
	for n := len(l.stack); n > 0; n-- {
		top := l.stack[n-1]
		if top.End > s.Start || top.Category == Session || top.isTurn() && s.Item != nil && top.End == s.End {
			return
		}
		l.stack = l.stack[:n-1]
	}
}

func (l *lane) fits(s *Slice) bool {
	if s.Category == Session {
		return true
	}
	l.advance(s)
	if len(l.reserved) > 0 && l.reserved[0].Start < s.End {
		return false
	}
	return len(l.stack) == 0 || l.stack[len(l.stack)-1].holds(s)
}

// holds reports whether an item that starts within s belongs inside it.
func (s *Slice) holds(inner *Slice) bool {
	switch {
	case inner.End > s.End:
		return false
	case s.Category == Session || inner.Start == inner.End:
		return true
	case s.Item == nil:
		return s.Turn == inner.Turn
	case s.Item.Kind == model.KindFlow:
		return inner.Item.Parent == nil || descends(inner.Item, s.Item)
	}
	return inner.Item.Kind == model.KindWait && s.Item.Kind == model.KindToolCall || descends(inner.Item, s.Item)
}

func descends(it, from *model.Item) bool {
	for range maxNesting {
		it = it.Parent
		if it == nil || it == from {
			break
		}
	}
	return it == from
}
