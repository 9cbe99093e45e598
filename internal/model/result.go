package model

import (
	"cmp"
	"iter"
	"slices"
	"sync"
	"time"
)

// DefaultWindow is the usual Window of a Result.
const DefaultWindow = 5 * time.Minute

// DefaultStaleAfter is the default of the setting, and what IsStale takes for a Result that states none.
const DefaultStaleAfter = 10 * time.Minute

// Depth says how much of a session tree to load.
type Depth uint8

// The depths.
const (
	MetadataOnly Depth = iota // Every Content is empty.
	WithContent
)

// A Result is the work that a query selected, as it was known at one moment. Every report
// and every trace is a function of one Result. It is safe for concurrent use, except
// that reading its Trees may add to its Gaps.
type Result struct {
	Name        string   // What was selected: a run's id, a workspace, or "everything".
	Group       Group    // Set if that is one run or stretch.
	Notes       []string // What the user should know of how it was picked.
	Warnings    []string // Why it may mislead.
	PriceFaults []string // What is wrong with the user's prices, or with the downloaded ones.
	Gaps        []string // What could not be read into it.
	// LateUsers have a laptop that may hold more of the work. LateGaps say so.
	LateUsers map[string]bool
	LateGaps  []string
	Damaged   []int64 // The ids of the trees that could not be read whole.

	Now    Time          // The moment that was asked about.
	Until  Time          // Now, or the end that was asked for if that is earlier.
	Range  TimeRange     // That of a stretch may end before Until.
	Window time.Duration // The time, back from Now, that rates are taken over.
	// StaleAfter is the silence after which an open turn is no longer taken to be at work.
	StaleAfter time.Duration

	// Extent is set for a stretch that is selected whole. It is taken from the summaries
	// that the list of runs is made of, and not from Sessions, which are cut to Range.
	Extent Extent
	// Relatives are set for a selection of sessions: the top-level sessions of all their trees.
	Relatives []string

	// Sessions are the selected summaries, by their first activity.
	Sessions []*SessionSummary

	// Deliverers are set only for a cost by pull request: all the summaries that have one, selected or not.
	Deliverers []*SessionSummary
	// Unknown stand for the files and tables that are not understood, and may hold more of the work.
	Unknown []*SessionSummary

	// Trees loads and assembles the session trees of Sessions, one at a time and earliest
	// first. A tree may hold more than was selected: ask HoldsTurn and HoldsRunItem.
	Trees func(Depth) iter.Seq2[*SessionTree, error]

	indexOnce sync.Once
	owners    map[owner]bool
}

// An owner identifies a SessionSummary.
type owner struct {
	labels  Labels
	session string
	person  bool
}

// HoldsTurn reports whether a turn's owner was selected. It does not look at times: use
// Range.Meets for the turn, and Range.Holds for the When of each item.
func (r *Result) HoldsTurn(t *Turn) bool {
	return r.holds(owner{labels: t.Labels, session: t.Session.ID, person: t.Person})
}

// HoldsRunItem is HoldsTurn for a flow or a program.
func (r *Result) HoldsRunItem(it *Item) bool { return r.holds(owner{labels: *it.Labels}) }

func (r *Result) holds(o owner) bool {
	r.indexOnce.Do(func() {
		r.owners = make(map[owner]bool, len(r.Sessions))
		for _, s := range r.Sessions {
			r.owners[owner{labels: s.Labels, session: s.Session, person: s.Person}] = true
		}
	})
	return r.owners[o]
}

const damageGap = "some stored work is damaged, so the totals leave out what is there: hmz doctor checks the store"

// NoteDamage says that part of a tree could not be read.
func (r *Result) NoteDamage(tree int64) {
	if len(r.Damaged) == 0 {
		r.Gaps = append(r.Gaps, damageGap)
	}
	if !slices.Contains(r.Damaged, tree) {
		r.Damaged = append(r.Damaged, tree)
	}
}

// HasGaps reports whether something could not be read that may belong to any of the sessions.
func (r *Result) HasGaps() bool { return len(r.Gaps) > 0 || len(r.Unknown) > 0 }

// LacksSomeOf reports whether some of a session could not be read, or may be on a laptop that has yet to send it.
func (r *Result) LacksSomeOf(s *SessionSummary) bool { return s.Unread > 0 || r.LateUsers[s.User] }

// IsIncomplete reports whether some of the work could not be read, so that any total is a floor.
func (r *Result) IsIncomplete() bool {
	return r.HasGaps() || len(r.LateUsers) > 0 || slices.ContainsFunc(r.Sessions, func(s *SessionSummary) bool { return s.Unread > 0 })
}

// Span is when the selected work began, and its latest sign of life. Every report and trace goes by it.
func (r *Result) Span() (first, last Time) {
	extent := r.Extent
	if extent == (Extent{}) {
		for _, s := range r.Sessions {
			extent.First = min(cmp.Or(extent.First, s.First), s.First)
			extent.Last = max(extent.Last, s.Last)
		}
	}
	extent = extent.Within(r.Range)
	return extent.First, extent.Last
}

// IsStale reports whether open work that was last heard from at a moment has been silent for too long.
func (r *Result) IsStale(last Time) bool {
	return IdleFor(last, r.Now) > cmp.Or(r.StaleAfter, DefaultStaleAfter)
}
