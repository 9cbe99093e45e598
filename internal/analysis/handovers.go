package analysis

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// A Handover is control passing from one agent of a group to another. It is either a handoff
// that a producer stated, or a turn that follows another agent's.
type Handover struct {
	At       model.Time
	From, To Side
}

// A Side is an agent and, if it is known, its turn: the one in Session that began at Start.
type Side struct {
	Agent, Session string
	Start          model.Time
	End            model.Time // Zero while the turn is open.
}

func compareSides(a, b Side) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), strings.Compare(a.Agent, b.Agent), strings.Compare(a.Session, b.Session))
}

// SortedHandovers lists the handovers of some work in order of time.
func SortedHandovers(work *model.Result) []Handover {
	return slices.SortedFunc(Handovers(work), func(a, b Handover) int {
		if a.At != b.At {
			return cmp.Compare(a.At, b.At)
		}
		return cmp.Or(compareSides(a.From, b.From), compareSides(a.To, b.To))
	})
}

// Handovers yields the handovers of some work in any order.
func Handovers(work *model.Result) iter.Seq[Handover] {
	return func(yield func(Handover) bool) {
		turns := TurnLog{}
		for _, s := range work.Sessions {
			turns.Add(s)
		}
		for h := range turns.Handovers {
			if work.Range.Holds(h.At) && !yield(h) {
				return
			}
		}
	}
}

// A TurnLog keeps of each session only what tells handovers, so that it can hold a long history.
type TurnLog map[model.Group]*groupTurns

// Add adds a session, unless it is one that takes no part in handovers.
func (l TurnLog) Add(s *model.SessionSummary) {
	if len(s.Lineage) > 0 || s.Person || s.Advisor {
		return
	}
	group := model.GroupOf(&s.Labels)
	g := l[group]
	if g == nil {
		g = &groupTurns{statesHandoffs: map[string]bool{}}
		l[group] = g
	}

	// A summary's texts share their memory with all of its row.
	owner := &party{agent: strings.Clone(s.Agent), session: strings.Clone(s.Session), service: strings.Clone(s.Service)}
	for _, t := range s.Turns {
		if t.Kind != model.Startup {
			g.turns = append(g.turns, sessionTurn{party: owner, start: t.Start, end: t.End})
		}
	}
	if len(s.Handoffs) > 0 {
		g.handoffs = append(g.handoffs, s.Handoffs...)
		g.statesHandoffs[owner.service] = true
	}
}

// Handovers yields them in any order.
func (l TurnLog) Handovers(yield func(Handover) bool) {
	for _, group := range l {
		for h := range group.handovers {
			if !yield(h) {
				return
			}
		}
	}
}

// groupTurns are the top-level turns and the stated handoffs of one group.
type groupTurns struct {
	turns          []sessionTurn
	handoffs       []model.Note
	statesHandoffs map[string]bool // By service.
}

type party struct{ agent, session, service string }

type sessionTurn struct {
	*party
	start, end model.Time
}

func (t sessionTurn) side() Side {
	return Side{Agent: t.agent, Session: t.session, Start: t.start, End: t.end}
}

func (g *groupTurns) handovers(yield func(Handover) bool) {
	if len(g.turns) == 0 {
		return
	}
	slices.SortFunc(g.turns, func(a, b sessionTurn) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return compareSides(a.side(), b.side())
	})

	for i := 1; i < len(g.turns); i++ {
		from := g.turns[i-1]
		to := g.turns[i]
		if g.impliesHandover(from.party, to.party) && !yield(Handover{At: to.start, From: from.side(), To: to.side()}) {
			return
		}
	}
	if len(g.handoffs) == 0 {
		return
	}

	byAgent := map[string][]Side{}
	for _, t := range g.turns {
		byAgent[t.agent] = append(byAgent[t.agent], t.side())
	}
	for _, handoff := range g.handoffs {
		if handoff.To != "" && handoff.To != handoff.From && !yield(statedHandover(handoff, byAgent)) {
			return
		}
	}
}

// impliesHandover reports whether a turn of one session after a turn of another is a handover.
// Within a service that states its handoffs, a change of agent is not one by itself.
func (g *groupTurns) impliesHandover(from, to *party) bool {
	return from.agent != to.agent && (from.service != to.service || !g.statesHandoffs[to.service])
}

// statedHandover joins a handoff to the turn that it was made in, and to the taker's next.
func statedHandover(handoff model.Note, byAgent map[string][]Side) Handover {
	h := Handover{At: handoff.At, From: Side{Agent: handoff.From}, To: Side{Agent: handoff.To}}

	from := byAgent[handoff.From]
	if i := sort.Search(len(from), func(i int) bool { return from[i].Start > h.At }); i > 0 {
		h.From = from[i-1]
	}

	to := byAgent[handoff.To]
	earliest := cmp.Or(h.From.Start, h.At)
	if i := sort.Search(len(to), func(i int) bool { return to[i].Start >= earliest }); i < len(to) {
		h.To = to[i]
	}
	return h
}
