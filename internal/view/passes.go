package view

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/hmz/hmz/internal/assemble"
)

// A Handover is one handover.
type Handover struct {
	At       int64
	From, To Side
}

// A Side is an agent, and its turn if one is known: the one in Session that
// began at Start. End is zero while that is open.
type Side struct {
	Agent, Session string
	Start, End     int64
}

// A placedTurn is one of a share's.
type placedTurn struct {
	*assemble.SessionSummary
	start, end int64
}

func (t placedTurn) side() Side { return Side{t.Agent, t.Session, t.start, t.end} }

type stated struct {
	assemble.Note
	service string
}

// A relay is the turns and handoffs of one group.
type relay struct {
	turns    []placedTurn
	handoffs []stated
}

// Handovers lists the handovers in order of time.
func (v *Result) Handovers() []Handover {
	return slices.SortedFunc(v.UnorderedHandovers, func(a, b Handover) int {
		if a.At != b.At {
			return cmp.Compare(a.At, b.At)
		}
		return cmp.Or(compareSides(a.From, b.From), compareSides(a.To, b.To))
	})
}

// UnorderedHandovers yields the handovers, for those who only count them.
func (v *Result) UnorderedHandovers(yield func(Handover) bool) {
	relays := map[Group]*relay{}
	for _, s := range v.Sessions {
		if len(s.Lineage) > 0 || s.Person || s.Advisor {
			continue
		}
		r := relays[GroupOf(&s.Labels)]
		if r == nil {
			r = new(relay)
			relays[GroupOf(&s.Labels)] = r
		}
		for _, t := range s.Turns {
			if t.TurnKind != assemble.Startup {
				r.turns = append(r.turns, placedTurn{s, t.Start, t.End})
			}
		}
		for _, note := range s.Handoffs {
			r.handoffs = append(r.handoffs, stated{note, s.Service})
		}
	}
	for _, r := range relays {
		for pass := range r.passes {
			if v.Range.Holds(pass.At) && !yield(pass) {
				return
			}
		}
	}
}

func compareSides(a, b Side) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), strings.Compare(a.Agent, b.Agent), strings.Compare(a.Session, b.Session))
}

// passes yields the group's handovers. Among the turns of a service that states its
// handoffs, a change of agent is not one by itself.
func (r *relay) passes(yield func(Handover) bool) {
	if len(r.turns) == 0 {
		return
	}
	slices.SortFunc(r.turns, func(a, b placedTurn) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return compareSides(a.side(), b.side())
	})
	states := map[string]bool{}
	byAgent := map[string][]Side{}
	for _, h := range r.handoffs {
		states[h.service] = true
	}
	for i, t := range r.turns {
		if len(r.handoffs) > 0 {
			byAgent[t.Agent] = append(byAgent[t.Agent], t.side())
		}
		before := r.turns[max(i-1, 0)]
		if before.Agent != t.Agent && (!states[t.Service] || before.Service != t.Service) && !yield(Handover{t.start, before.side(), t.side()}) {
			return
		}
	}
	for _, h := range r.handoffs {
		pass := Handover{h.At, Side{Agent: h.From}, Side{Agent: h.To}}
		from := byAgent[h.From]
		to := byAgent[h.To]
		if i := sort.Search(len(from), func(i int) bool { return from[i].Start > h.At }); i > 0 {
			pass.From = from[i-1]
		}
		if i := sort.Search(len(to), func(i int) bool { return to[i].Start >= cmp.Or(pass.From.Start, h.At) }); i < len(to) {
			pass.To = to[i]
		}
		if h.To != "" && h.To != h.From && !yield(pass) {
			return
		}
	}
}
