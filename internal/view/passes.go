package view

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/hmz/hmz/internal/fold"
)

// A Pass is one handover.
type Pass struct {
	At       int64
	From, To Side
}

// A Side is an agent, and its turn if one is known: the one in Session that
// began at Start. End is zero while that is open.
type Side struct {
	Agent, Session string
	Start, End     int64
}

type placedTurn struct {
	Side
	service string
}

type stated struct {
	fold.Note
	service string
}

// Passes lists the handovers in order of time.
func (v *View) Passes() (passes []Pass) {
	turns, handoffs := map[Group][]placedTurn{}, map[Group][]stated{}
	for _, s := range v.Shares {
		if len(s.Lineage) > 0 || s.Person || s.Advisor {
			continue
		}
		group := GroupOf(&s.Labels)
		for _, t := range s.Turns {
			if t.Standing != fold.Prelude {
				turns[group] = append(turns[group], placedTurn{Side{s.Agent, s.Session, t.Start, t.End}, s.Service})
			}
		}
		for _, note := range s.Handoffs {
			handoffs[group] = append(handoffs[group], stated{note, s.Service})
		}
	}
	for group, ordered := range turns {
		slices.SortFunc(ordered, func(a, b placedTurn) int { return compareSides(a.Side, b.Side) })
		passes = appendPasses(passes, ordered, handoffs[group])
	}
	passes = slices.DeleteFunc(passes, func(p Pass) bool { return !v.Cut.Holds(p.At) })
	slices.SortFunc(passes, func(a, b Pass) int {
		return cmp.Or(cmp.Compare(a.At, b.At), compareSides(a.From, b.From), compareSides(a.To, b.To))
	})
	return passes
}

func compareSides(a, b Side) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), strings.Compare(a.Agent, b.Agent), strings.Compare(a.Session, b.Session))
}

// appendPasses adds one group's handovers. Among the turns of a service that
// states its handoffs, a change of agent is not one by itself.
func appendPasses(passes []Pass, turns []placedTurn, handoffs []stated) []Pass {
	states := map[string]bool{}
	byAgent := map[string][]Side{}
	for _, h := range handoffs {
		states[h.service] = true
	}
	for i, t := range turns {
		if len(handoffs) > 0 {
			byAgent[t.Agent] = append(byAgent[t.Agent], t.Side)
		}
		if i == 0 {
			continue
		}
		if before := turns[i-1]; before.Agent != t.Agent && (before.service != t.service || !states[t.service]) {
			passes = append(passes, Pass{t.Start, before.Side, t.Side})
		}
	}
	for _, h := range handoffs {
		pass := Pass{h.At, Side{Agent: h.From}, Side{Agent: h.To}}
		from, to := byAgent[h.From], byAgent[h.To]
		if i := sort.Search(len(from), func(i int) bool { return from[i].Start > h.At }); i > 0 {
			pass.From = from[i-1]
		}
		if i := sort.Search(len(to), func(i int) bool { return to[i].Start >= cmp.Or(pass.From.Start, h.At) }); i < len(to) {
			pass.To = to[i]
		}
		if h.To != "" && h.To != h.From {
			passes = append(passes, pass)
		}
	}
	return passes
}
