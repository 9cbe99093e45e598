package assemble

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

const forever = int64(model.Forever)

// justAfter is the moment after one, or forever if that is not known.
func justAfter(at int64) int64 {
	if at == 0 {
		return forever
	}
	return at + 1
}

// A Cut is a gap in a tree's work: nothing on one side of it overlaps or depends on anything on the other.
type Cut struct {
	from, to int64 // The earlier work has ended by from, and the later begins at to.
}

// An interval is some time that no cut may divide. It excludes its end.
type interval struct {
	from, to int64
	facts    int // How many it holds.
}

// extentOf is the earliest and the latest time that a fact names, or zeros.
func extentOf(f *fact.Fact) (from, to int64) {
	for _, at := range [...]int64{f.Start, f.End, f.At, f.Seen} {
		if at != 0 {
			from = min(cmp.Or(from, at), at)
			to = max(to, at)
		}
	}
	return from, to
}

// itemOf is the item that a fact, which is not about a session, has ended up in.
func (a *assembler) itemOf(factIndex int) *item {
	it := &a.buffers.items[a.keys.groupOf[factIndex]]
	for it.mergedInto != nil {
		it = it.mergedInto
	}
	return it
}

// pinnedSessions are those that stand for launched commands. Like flows and programs, they last
// as long as all the work within them, so they are never sealed and hold up no cut.
func (a *assembler) pinnedSessions() map[*session]bool {
	pinned := map[*session]bool{}
	for t := range a.turns {
		if t.Is(fact.Launcher) {
			pinned[t.session] = true
		}
	}
	return pinned
}

func (it *item) isRunItem() bool {
	return it.Kind == fact.Flow || it.Kind == fact.Program || it.Kind == fact.Quota
}

func (it *item) isPinned(sessions map[*session]bool) bool {
	return it.isRunItem() || sessions[it.session]
}

// Cuts lists, latest first, the cuts that have at least keep facts after them.
func (x *Assembly) Cuts(keep int) []Cut {
	a := x.assembler
	pinned := a.pinnedSessions()
	for _, s := range a.ordered {
		if s.parent != nil && (pinned[s] || pinned[s.parent]) {
			return nil // A command's turn is part of other work.
		}
	}

	intervals := a.turnIntervals(pinned)
	for i := range a.facts {
		if f := &a.facts[i]; f.Kind != fact.Session {
			if it := a.itemOf(i); it.Start != 0 && !it.isPinned(pinned) {
				intervals = append(intervals, it.interval(f))
			}
		}
	}
	if a.tieBreakUntil != 0 {
		intervals = append(intervals, interval{from: 1, to: justAfter(a.tieBreakUntil)})
	}
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.from, b.from) })

	var minGap int64
	if a.seal.needsPairing(a.facts) {
		minGap = int64(pairingSlack) + 1
	}
	after := 0
	for _, next := range intervals {
		after += next.facts
	}

	var cuts []Cut
	var reached int64
	for _, next := range intervals {
		if reached != 0 && next.from-reached >= minGap && after >= keep {
			cuts = append(cuts, Cut{from: reached, to: next.from})
		}
		reached = max(reached, next.to)
		after -= next.facts
	}
	slices.Reverse(cuts)
	return cuts
}

// interval is the time that ties one of an item's facts to the item, and the item to what it depends on.
func (it *item) interval(f *fact.Fact) interval {
	from, to := extentOf(f)
	own := interval{from: cmp.Or(from, it.Start), to: max(to, it.reach), facts: 1}
	own.include(it.Start)

	if parent := it.parent; parent != nil && (!parent.isRunItem() || parent.Start > it.Start) {
		own.include(parent.Start)
	}
	if t := it.turn; t != nil {
		own.include(t.Start)
		if t.End != 0 && it.Start > t.End { // A turn that began a moment later would take it.
			own.include(it.Start + int64(clockSlack))
		}
	}
	if it.Kind == fact.Request && it.Is(fact.Failed) {
		own.include(max(it.Start, it.End) + int64(model.RetryWindow))
	}
	if f.Is(fact.IssuedAlias) && isTelemetry(f) { // A later record may be of the same use of its id.
		own.include(max(it.Start, it.End, to) + int64(clockSlack))
	}
	if it.Kind == fact.Request && it.Purpose != "" { // A transcript may yet note its outcome.
		own.include(max(it.Start, it.End) + int64(pairingSlack))
	}
	return own
}

// include widens an interval to hold a moment.
func (i *interval) include(at int64) {
	i.from = min(i.from, at)
	i.to = max(i.to, at+1)
}

// turnIntervals is the time of each turn. That of a subagent's goes back to the turn that started the subagent.
func (a *assembler) turnIntervals(pinned map[*session]bool) []interval {
	var intervals []interval
	for t := range a.turns {
		s := t.session
		if pinned[s] {
			continue
		}
		own := interval{from: t.Start, to: max(cmp.Or(t.End, forever), t.last)}
		if t.endedWithCommand {
			own.to = forever
		}
		own.include(t.Start)

		if s.parent != nil {
			own.include(s.turns[0].Start)
			own.include(t.Start + int64(clockSlack))
			if parent := t.parentTurn(); parent != nil {
				own.include(parent.Start)
			}
			if s.parentCall != nil {
				own.include(s.parentCall.Start)
			}
		} else if t.implied && len(t.items) > 0 { // Later work may continue it.
			last := t.items[len(t.items)-1]
			own.include(max(t.last, last.Start, last.End) + int64(impliedTurnGap))
		}
		intervals = append(intervals, own)
	}
	return intervals
}
