package model

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// A Group is a run or, for work that has no run, its workspace or its service.
type Group struct {
	Kind, Name string
	Owner      string // On a team's server, the user and the machine. A run has none.
}

// The kinds of Group.
const (
	GroupRun       = "run"
	GroupWorkspace = "workspace"
	GroupService   = "service"
)

// GroupOf says what some work belongs to.
func GroupOf(l *Labels) Group {
	if l.Run != "" {
		return Group{Kind: GroupRun, Name: l.Run}
	}
	group := Group{Kind: GroupWorkspace, Name: l.Workspace}
	if l.Workspace == "" {
		group = Group{Kind: GroupService, Name: cmp.Or(l.CLI, l.Service, "unknown")}
	}
	if l.User != "" {
		group.Owner = l.Qualify(l.Host)
	}
	return group
}

// IdleGap is the time without work that separates two stretches.
const IdleGap = 2 * time.Hour

// A Stretch is a whole run, or the work of another group between two idle gaps.
type Stretch struct {
	Group
	First, Last Time
}

// Range holds the stretch and nothing else of its group.
func (s Stretch) Range() TimeRange {
	if s.Kind == GroupRun {
		return TimeRange{}
	}
	return TimeRange{From: max(s.First.Add(-IdleGap/2), 0), To: s.Last.Add(IdleGap / 2)}
}

// Stretches lists the stretches of each group, earliest first.
func Stretches(sessions []*SessionSummary) map[Group][]Stretch {
	return StretchesBy(sessions, Forever)
}

// StretchesBy is Stretches without what is dated after now.
func StretchesBy(sessions []*SessionSummary, now Time) map[Group][]Stretch {
	groups := map[Group][]Stretch{}
	for _, s := range sessions {
		group := GroupOf(&s.Labels)
		groups[group] = appendActivity(groups[group], group, s)
	}

	for group, busy := range groups {
		groups[group] = joinStretches(withoutFuture(busy, now))
		if len(groups[group]) == 0 {
			delete(groups, group)
		}
	}
	return groups
}

// appendActivity adds the times at which a session was at work. One that was only opened has none.
func appendActivity(busy []Stretch, group Group, s *SessionSummary) []Stretch {
	from := len(busy)
	for i, t := range s.Turns {
		if t.End == 0 && i == len(s.Turns)-1 {
			t.End = s.Last
		}
		busy = append(busy, Stretch{Group: group, First: t.Start, Last: max(t.Start, t.End)})
	}

	// Usage outside of turns is known only by its bucket.
	turns := busy[from:]
	for _, u := range s.Usage {
		first := max(u.Bucket, s.First)
		last := min(u.Bucket.Add(UsageBucket-1), s.Last)
		next := sort.Search(len(turns), func(i int) bool { return turns[i].First > last })
		if next == 0 || turns[next-1].Last < first {
			busy = append(busy, Stretch{Group: group, First: first, Last: max(first, last)})
		}
	}

	didOtherWork := s.Session == "" || len(s.Tools)+len(s.Outcomes)+len(s.Messages)+len(s.Todos)+len(s.Tasks) > 0
	if len(busy) == from && didOtherWork {
		busy = append(busy, Stretch{Group: group, First: s.First, Last: s.Last})
	}
	return busy
}

// withoutFuture drops what begins in the future, and shortens to an instant what ends there.
func withoutFuture(busy []Stretch, now Time) []Stretch {
	busy = slices.DeleteFunc(busy, func(s Stretch) bool { return IsFuture(s.First, now) })
	for i := range busy {
		if IsFuture(busy[i].Last, now) {
			busy[i].Last = busy[i].First
		}
	}
	return busy
}

// joinStretches merges the times of one group that no idle gap separates. Nothing separates a run.
func joinStretches(busy []Stretch) []Stretch {
	slices.SortFunc(busy, func(a, b Stretch) int { return cmp.Compare(a.First, b.First) })

	var joined []Stretch
	for _, next := range busy {
		last := len(joined) - 1
		if last >= 0 && (next.Kind == GroupRun || next.First.Sub(joined[last].Last) < IdleGap) {
			joined[last].Last = max(joined[last].Last, next.Last)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

// An Extent is when some work began, and its latest sign of life.
type Extent struct{ First, Last Time }

// Widen makes an extent hold the start and the end of a session, each if it is within a range.
// A run thus lasts from the first to the last thing that its selection holds, be it outside any turn.
func (e *Extent) Widen(s *SessionSummary, within TimeRange) {
	for _, at := range []Time{s.First, s.Last} {
		if within.Holds(at) {
			e.First = min(e.First, at)
			e.Last = max(e.Last, at)
		}
	}
}

// Within cuts off what lies outside a range.
func (e Extent) Within(r TimeRange) Extent {
	last := min(e.Last, r.Until())
	return Extent{First: min(max(e.First, r.From), last), Last: last}
}

// ExtentAmong is the start and the end that every report gives a stretch, given the sessions around it.
func (s Stretch) ExtentAmong(sessions []*SessionSummary) Extent {
	extent := Extent{First: s.First, Last: s.Last}
	for _, session := range sessions {
		if GroupOf(&session.Labels) == s.Group {
			extent.Widen(session, s.Range())
		}
	}
	return extent
}
