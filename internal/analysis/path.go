package analysis

import (
	"math"
	"slices"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/timeline"
	"github.com/hmz/hmz/internal/view"
)

// A Path finds the critical path of a view: the chain of things that its end
// waited for. Its legs cover the view's whole time, and never overlap.
type Path struct {
	at, last int64 // Up to when legs were given, and when the work is known to have lasted.
	until    int64
	pending  []*course
	busy     int64 // When the last of pending ends.
}

// NewPath begins a path, to be given each sheet of the view's timeline.
func NewPath(v *view.Result) *Path {
	first, last := v.Span()
	return &Path{at: max(first, v.Range.From), last: last, until: v.Range.Until()}
}

// Add takes the next sheet, and returns the legs that no later one can change.
func (p *Path) Add(sheet *timeline.Sheet) (legs []Leg) {
	end := p.busy
	if sheet.From == math.MaxInt64 {
		end = max(end, p.last)
	}
	end = min(end, p.until)
	if sheet.From > p.busy && end > p.at {
		legs = through(Leg{Kind: Idle, Start: p.at, End: end}, p.pending).legs
		p.at = end
		p.pending = nil
	}
	for _, c := range coursesOf(sheet) {
		p.pending = append(p.pending, c)
		p.busy = max(p.busy, c.end)
	}
	return legs
}

// A family indexes the slices of one sheet.
type family struct {
	turns     map[*assemble.Turn]*timeline.Slice
	items     map[*assemble.Turn][]*timeline.Slice
	delegated map[*assemble.Session][]*timeline.Slice // The turns of a session's subagents.
	wrappers  map[*assemble.Item]bool
	courses   map[*timeline.Slice]*course
}

// coursesOf lists what the run itself may have waited for: turns, the subagents
// that outlive theirs, and calls made outside of any.
func coursesOf(sheet *timeline.Sheet) (top []*course) {
	f := family{
		map[*assemble.Turn]*timeline.Slice{}, map[*assemble.Turn][]*timeline.Slice{}, map[*assemble.Session][]*timeline.Slice{},
		map[*assemble.Item]bool{}, map[*timeline.Slice]*course{},
	}
	work := slices.DeleteFunc(slices.Clone(sheet.Slices), func(s *timeline.Slice) bool {
		return s.Turn == nil || s.Turn.In.Is(fact.Advisor) || s.Item == nil && s.Category != timeline.Turn
	})
	for _, s := range work {
		if s.Item != nil {
			f.items[s.Turn] = append(f.items[s.Turn], s)
			f.wrappers[s.Item.Parent] = true
		} else if f.turns[s.Turn] = s; s.Turn.In.Starter != nil {
			f.delegated[s.Turn.In.Starter] = append(f.delegated[s.Turn.In.Starter], s)
		}
	}
	for _, s := range work {
		if s.Item == nil {
			if outer := f.turns[s.Turn.Starter()]; outer == nil || s.End > outer.End {
				top = append(top, f.turn(s))
			}
		} else if outer := f.turns[s.Turn]; f.kindOf(s) != "" && (outer == nil || s.Start >= outer.End) {
			top = append(top, f.item(s, nil))
		}
	}
	return top
}

// kindOf is empty for what the path does not go through.
func (f *family) kindOf(s *timeline.Slice) string {
	switch kind := s.Item.Kind; {
	case s.Start == s.End:
	case kind == fact.Request:
		return Model
	case kind == fact.Tool:
		return Tool
	case kind == fact.Wait:
		return Person
	case kind == fact.Step && !f.wrappers[s.Item]:
		return Other
	}
	return ""
}

func legOf(s *timeline.Slice, kind string) Leg {
	return Leg{kind, s.Start, s.End, s.Track.Process.Agent, s.Name}
}

func (f *family) turn(s *timeline.Slice) *course {
	if c := f.courses[s]; c != nil {
		return c
	}
	var inner []*course
	// A tool call is looked into for waits and for the requests that it makes.
	within := slices.DeleteFunc(slices.Clone(f.items[s.Turn]), func(it *timeline.Slice) bool {
		return it.Item.Kind != fact.Wait && (it.Item.Kind != fact.Request || callAbove(it.Item) == nil)
	})
	for _, it := range f.items[s.Turn] {
		if f.kindOf(it) != "" && (it.Item.Kind != fact.Step || callAbove(it.Item) == nil) {
			inner = append(inner, f.item(it, within))
		}
	}
	for _, sub := range f.delegated[s.Turn.In] {
		if sub.Start < s.End && sub.End > s.Start {
			inner = append(inner, f.turn(sub))
		}
	}
	own := legOf(s, Idle)
	if s.Turn.Is(fact.Person) {
		own.Kind = Person
	} else if len(inner) == 0 {
		own.Kind = Other
	}
	f.courses[s] = through(own, inner)
	return f.courses[s]
}

// item goes through a tool call to the subagents that it started or waited for.
func (f *family) item(s *timeline.Slice, within []*timeline.Slice) *course {
	var inner []*course
	if s.Item.Kind == fact.Tool {
		for _, it := range within {
			above := callAbove(it.Item)
			asks := above == nil && (it.Item.Name == "" || it.Item.Name == s.Item.Name)
			if (above == s.Item || asks) && it.Start < s.End && it.End > s.Start {
				inner = append(inner, f.item(it, nil))
			}
		}
		for _, sub := range f.delegated[s.Turn.In] {
			awaited := sub.End <= s.End && s.End-sub.End < slack
			if (sub.Turn.In.Launch == s.Item || awaited) && sub.Start < s.End && sub.End > s.Start {
				inner = append(inner, f.turn(sub))
			}
		}
	}
	if len(inner) > 0 {
		return through(legOf(s, Tool), inner)
	}
	return &course{s.Start, s.End, []Leg{legOf(s, f.kindOf(s))}, s.Item.Kind == fact.Request && s.Item.Purpose == ""}
}

// callAbove is the nearest tool call of its own turn that an item sits in, or nil.
func callAbove(it *assemble.Item) *assemble.Item {
	const farthest = 64
	for up, i := it.Parent, 0; up != nil && up.Turn == it.Turn && i < farthest; up, i = up.Parent, i+1 {
		if up.Kind == fact.Tool {
			return up
		}
	}
	return nil
}
