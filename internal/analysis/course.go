package analysis

import (
	"cmp"
	"slices"
	"sort"
	"time"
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
	Start, End int64
	Agent      string // Empty between turns.
	Name       string // Of the slice that the run was waiting for.
}

const (
	// promptly is how soon after one thing ends another must begin to have waited for it.
	promptly = int64(time.Second)
	// slack is how far two clocks may disagree about one moment.
	slack = int64(250 * time.Millisecond)
)

// A course is the critical path through one slice: legs with no gaps, in order.
type course struct {
	start, end int64
	legs       []Leg
	streams    bool // It is a response, which may start calls before it ends.
}

// through walks back from the end of own, each time to the course that ended
// just before, or else to the one that had been running longest. Time that no
// course covers is own's.
func through(own Leg, courses []*course) *course {
	slices.SortStableFunc(courses, func(a, b *course) int { return cmp.Or(cmp.Compare(b.end, a.end), cmp.Compare(a.start, b.start)) })
	w := walk{own: own, at: own.End}
	var running *course
	for w.at > own.Start {
		for len(courses) > 0 && (courses[0].end > w.at+slack || courses[0].start >= w.at) {
			if running == nil || courses[0].start < running.start {
				running = courses[0]
			}
			courses = courses[1:]
		}
		if running != nil && running.start >= w.at {
			running = nil
		}
		switch {
		case len(courses) > 0 && (running == nil || !running.streams && w.at-courses[0].end < promptly):
			if running != nil {
				w.follow(running, courses[0].end)
			}
			w.follow(nil, courses[0].end)
			w.follow(courses[0], courses[0].start)
		case running != nil:
			w.follow(running, running.start)
		default:
			w.follow(nil, own.Start)
		}
	}
	slices.Reverse(w.legs)
	return &course{start: own.Start, end: own.End, legs: w.legs}
}

// A walk gathers legs backwards in time.
type walk struct {
	own  Leg
	at   int64
	legs []Leg
}

// follow goes back to a moment along a course, or with none, along the walk's own leg.
func (w *walk) follow(c *course, to int64) {
	legs := []Leg{w.own}
	if c != nil {
		legs = c.legs[:sort.Search(len(c.legs), func(i int) bool { return c.legs[i].Start >= w.at })]
		to = max(to, c.start)
	}
	to = max(to, w.own.Start)
	for _, leg := range slices.Backward(legs) {
		if w.at <= to {
			return
		}
		leg.Start = max(leg.Start, to)
		leg.End = w.at
		if last := len(w.legs) - 1; last >= 0 && w.legs[last].Kind == leg.Kind && w.legs[last].Name == leg.Name && w.legs[last].Agent == leg.Agent {
			w.legs[last].Start = leg.Start
		} else {
			w.legs = append(w.legs, leg)
		}
		w.at = leg.Start
	}
}
