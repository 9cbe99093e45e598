package criticalpath

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/hmz/hmz/internal/model"
)

const (
	// promptly is how soon after one thing ends another must begin to have waited for it.
	promptly = time.Second
	// clockSlack is how far two clocks may disagree about one moment.
	clockSlack = 250 * time.Millisecond
)

// A chain is the critical path through one slice: legs with no gaps, in order.
type chain struct {
	start, end model.Time
	legs       []Leg
	streams    bool // It is a response, which may start calls before it ends.
}

// chainThrough walks back from the end of own, each time to the inner chain that ended
// just before, or else to the one that had been running longest. Time that no inner
// chain covers is own's.
func chainThrough(own Leg, inner []*chain) *chain {
	slices.SortStableFunc(inner, func(a, b *chain) int {
		return cmp.Or(cmp.Compare(b.end, a.end), cmp.Compare(a.start, b.start))
	})

	w := walk{own: own, at: own.End}
	var running *chain // Of those that had not ended by w.at, the one that began first.
	for w.at > own.Start {
		for len(inner) > 0 && (inner[0].end.Sub(w.at) > clockSlack || inner[0].start >= w.at) {
			if running == nil || inner[0].start < running.start {
				running = inner[0]
			}
			inner = inner[1:]
		}
		if running != nil && running.start >= w.at {
			running = nil
		}

		switch {
		case len(inner) > 0 && (running == nil || !running.streams && w.at.Sub(inner[0].end) < promptly):
			ended := inner[0]
			if running != nil {
				w.follow(running, ended.end)
			}
			w.follow(nil, ended.end)
			w.follow(ended, ended.start)
		case running != nil:
			w.follow(running, running.start)
		default:
			w.follow(nil, own.Start)
		}
	}

	slices.Reverse(w.legs)
	return &chain{start: own.Start, end: own.End, legs: w.legs}
}

// A walk gathers legs backwards in time.
type walk struct {
	own  Leg
	at   model.Time
	legs []Leg
}

// follow goes back to a moment along a chain or, with none, along the walk's own leg.
func (w *walk) follow(c *chain, to model.Time) {
	legs := []Leg{w.own}
	if c != nil {
		begun := sort.Search(len(c.legs), func(i int) bool { return c.legs[i].Start >= w.at })
		legs = c.legs[:begun]
		to = max(to, c.start)
	}
	to = max(to, w.own.Start)

	for _, leg := range slices.Backward(legs) {
		if w.at <= to {
			return
		}
		leg.Start = max(leg.Start, to)
		leg.End = w.at
		w.add(leg)
	}
}

// add puts a leg before the others, as part of the next if that is about the same thing.
func (w *walk) add(leg Leg) {
	w.at = leg.Start
	if len(w.legs) > 0 {
		next := &w.legs[len(w.legs)-1]
		if next.Kind == leg.Kind && next.Ref == leg.Ref {
			next.Start = leg.Start
			return
		}
	}
	w.legs = append(w.legs, leg)
}
