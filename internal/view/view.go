// Package view holds the work that a selection picked. Every reading and every
// trace is a function of one View.
package view

import (
	"cmp"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// Window is the usual one of a View.
const Window = 300 * time.Second

// A Result is some work, as it was known at one moment. It is read-only, since
// its shares are cached, and safe for concurrent use.
type Result struct {
	Name  string   // What was selected: a run's id, a workspace, or "everything".
	Group Group    // Set if that is one run or stretch.
	Notes []string // What the user should know of how it was picked.
	// Warnings say why it may mislead, and Gaps what could not be read into it.
	Warnings, Gaps []string
	Now            int64 // The moment that was asked about, in Unix nanoseconds.
	// Until is Now, or the end that the user asked for if that is earlier. The Cut of a stretch may end sooner.
	Until int64
	Range assemble.TimeRange
	// Window is the time, back from Now, that rates are taken over.
	Window int64
	// Sessions are the cached sums, by their first activity.
	Sessions []*assemble.SessionSummary
	// Trees folds afresh, one at a time and earliest first, each family that
	// has a share. A family may hold more than was selected: ask HoldsTurn.
	Trees func(storage.Depth) iter.Seq2[*assemble.SessionTree, error]

	indexing sync.Once
	held     map[owner]bool
}

type owner struct {
	model.Labels
	session string
	person  bool
}

// HoldsTurn reports whether a turn's owner was selected. Its time is for the
// Cut to judge: Meets for the turn, and Holds for the When of each item.
func (v *Result) HoldsTurn(t *assemble.Turn) bool {
	return v.holds(owner{t.Labels, t.In.ID, t.Is(fact.Person)})
}

// HoldsAround is HoldsTurn for a flow or a program.
func (v *Result) HoldsAround(it *assemble.Item) bool { return v.holds(owner{Labels: it.Labels}) }

func (v *Result) holds(o owner) bool {
	v.indexing.Do(func() {
		v.held = make(map[owner]bool, len(v.Sessions))
		for _, s := range v.Sessions {
			v.held[owner{s.Labels, s.Session, s.Person}] = true
		}
	})
	return v.held[o]
}

// IsIncomplete reports whether some of the work could not be read, so that any total is a floor.
func (v *Result) IsIncomplete() bool {
	return len(v.Gaps) > 0 || slices.ContainsFunc(v.Sessions, func(s *assemble.SessionSummary) bool { return s.Unread > 0 })
}

// ClockTolerance is how far ahead of this machine's clock an agent's may be with nothing said.
const ClockTolerance = int64(time.Minute)

// IsFuture reports whether a moment cannot have come yet, so that only a wrong clock can name it.
func IsFuture(at, now int64) bool { return at-now > ClockTolerance }

// IdleFor is how long ago a sign of life was. One in the future is no fresher for
// being far off, or its session would be at work until that day.
func IdleFor(last, now int64) int64 { return max(now-last, last-now) }

// Span is when the selected work began, and its latest sign of life.
func (v *Result) Span() (first, last int64) {
	for _, s := range v.Sessions {
		first = min(cmp.Or(first, s.First), s.First)
		last = max(last, s.Last)
	}
	return first, last
}

// A Group is a run, or the work with no run that is read as one.
type Group struct{ Kind, Name string }

// The kinds of Group.
const (
	Run       = "run"
	Workspace = "workspace"
	Service   = "service"
)

// GroupOf says what some work belongs to.
func GroupOf(l *model.Labels) Group {
	switch {
	case l.Run != "":
		return Group{Run, l.Run}
	case l.Workspace != "":
		return Group{Workspace, l.Workspace}
	}
	return Group{Service, cmp.Or(l.CLI, l.Service, "unknown")}
}
