package assemble

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A Seal stands in for the earlier part of a tree, so that an update need not assemble that again.
//
// Invariant: if a seal admits some facts, then assembling them alone gives the turns that assembling
// them together with the sealed facts would, and would leave the sealed turns as they were. A seal
// holds three things to that end:
//
//   - What later turns take from earlier ones: labels, the model, the session's state, running totals.
//   - The names by which a new fact could reach into sealed work: keys, parents, sessions, traces.
//   - A signature of all that sealed turns took from open work, such as a session's or a flow's labels.
//
// For example, a session has turns 1 to 900, and is sealed before turn 890. Turn 901 arrives. It is
// assembled with turns 890 to 900, takes its branch from them, and is added to the sealed summary.
// But the result of a tool call of turn 12 has a sealed key, a second source's report of turn 500 has
// a sealed time, and a new name for the agent changes the signature. The seal admits none of those,
// and the tree is assembled whole. A seal may refuse more than it must: that costs only time.
//
// The exported fields are what has to be stored. They change with Version.
type Seal struct {
	Cut      int64 // The work that began before this is sealed.
	Boundary int64 // No sealed work reaches past this, which is at most Cut.

	Sessions   map[string]*SealedTurns // Of the sessions that have both sealed and open turns.
	FirstTurns map[string]int64        // When each launched command's first turn began.
	Accounts   []SealedAccount         // Those of Sessions.
	Highest    map[string]runningTotal // By series.

	Reports   reports // What the sealed facts add to the need for pairing.
	Paired    bool    // The tree needed it when it was sealed.
	HasReused bool    // Names has ids that are reused.
	Names     Names   `json:"-"`
	Signature uint64
}

// noSeal is that of a tree which is assembled whole.
var noSeal Seal

// SealedTurns is what a session's open turns take from its sealed ones.
type SealedTurns struct {
	// These are of the latest sealed turn.
	Labels  turnLabels
	Last    int64
	Person  bool
	Implied bool

	// AwaitsTurn, unless zero, is when an open turn must begin at the earliest, for the sealed ones to have ended.
	AwaitsTurn int64

	ByRequests  modelChoice // The model and the effort that its first requests give the session.
	ByTurns     modelChoice // Those that its turns themselves name first.
	ReportsWork bool
	State       model.SessionState
}

// A SealedAccount is what the sealed work says of one account.
type SealedAccount struct {
	Account account
	Billing billing
}

type turnLabels struct {
	model.Labels
	Name string
}

type modelChoice struct{ Model, Effort string }

// asTurn makes a turn that has the same effect on completeLabels as all the sealed turns.
func (e *SealedTurns) asTurn(s *session) *turn {
	own := &fact.Fact{Labels: e.Labels.Labels, Name: e.Labels.Name, Model: e.ByTurns.Model, Effort: e.ByTurns.Effort}
	own.Set(fact.Person, e.Person)
	request := &item{Fact: fact.Fact{Kind: fact.Request, Model: e.ByRequests.Model, Effort: e.ByRequests.Effort}}
	return &turn{Fact: own, session: s, last: e.Last, implied: e.Implied, items: []*item{request}}
}

// reports says which sources have reported turns, calls and requests, and whether any lacks a stable id.
type reports struct {
	Sources     fact.Source
	HasUnstable bool
}

func (r *reports) add(f *fact.Fact) {
	if isPairable(f) {
		r.Sources |= f.Source
		r.HasUnstable = r.HasUnstable || f.Is(fact.NoStableID)
	}
}

// mayPair reports whether pair could join the items of two sources.
func (r reports) mayPair() bool { return r.HasUnstable && r.Sources != bestSource(r.Sources) }

// needsPairing reports whether pair could join the items of two sources among the sealed facts and some more.
func (seal *Seal) needsPairing(facts []fact.Fact) bool {
	all := seal.Reports
	for i := range facts {
		all.add(&facts[i])
	}
	return all.mayPair()
}

// admits reports whether the facts that have just been assembled leave the sealed work as it is.
func (seal *Seal) admits(a *assembler) bool {
	facts := a.facts
	paired := seal.needsPairing(facts)
	if a.sawCopies || paired && !seal.Paired {
		return false
	}

	earliest := seal.Boundary
	if paired {
		earliest += int64(pairingSlack) + 1
	}
	pinned := a.pinnedSessions()
	for i := range facts {
		f := &facts[i]
		if seal.isReachedBy(f) {
			return false
		}
		if f.Kind == fact.Session {
			continue
		}
		it := a.itemOf(i)
		from, _ := extentOf(f)
		if from != 0 && from < earliest && !it.isPinned(pinned) || it.byTrace && seal.Names.has(traceName, it.Trace) {
			return false
		}
	}

	for id, s := range a.sessions {
		isAddressee := s.ParentSession != "" && seal.Names.has(addresseeName, id)
		isEndedByTask := pinned[s] && seal.Names.has(taskName, id)
		if isAddressee || isEndedByTask || seal.Names.has(sessionName, id) {
			return false
		}
	}
	return a.opensWithReportedTurns() && seal.signatureOf(a, func(s *session) *turn { return s.before }) == seal.Signature
}

// opensWithReportedTurns reports whether the open work of each session that has sealed turns begins with
// a turn that a source reported. Anything earlier would have been placed in the last sealed turn. It must also
// still have the turn that shows the sealed ones to be over.
func (a *assembler) opensWithReportedTurns() bool {
	for id, sealed := range a.seal.Sessions {
		s := a.sessions[id]
		if s == nil || s.parent != nil || len(s.turns) == 0 || s.turns[0].implied {
			return false
		}
		supersedes := func(t *turn) bool { return t.beginsFrom(sealed.AwaitsTurn) }
		if sealed.AwaitsTurn != 0 && !slices.ContainsFunc(s.turns, supersedes) {
			return false
		}
	}
	for t := range a.turns {
		root := t.session.root()
		if root.before == nil {
			continue
		}
		opening := root.turns[0].Start
		if t.Start < opening || len(t.items) > 0 && t.items[0].Start < opening {
			return false
		}
	}
	return true
}

// signatureOf hashes all that the sealed turns have taken from work that is still open.
// lastSealed gives a session's latest sealed turn, or the turn that stands for it.
func (seal *Seal) signatureOf(a *assembler, lastSealed func(*session) *turn) uint64 {
	hash := xxhash.New()
	write := func(values ...any) { _, _ = fmt.Fprintf(hash, "%#v", values) } // A hash takes all that is written.

	for _, id := range slices.Sorted(maps.Keys(seal.Sessions)) {
		s := a.sessions[id]
		write(id, s.Labels, s.ParentSession, s.ForkedFrom, s.Name, s.Series, s.Flags, s.Start, s.Window)
		write(s.stated, s.Model, s.Effort, a.reportsWork(s), lastSealed(s).spread)
	}
	for _, it := range a.runItems {
		if it.Start < seal.Cut {
			write(it.Key, it.Alias, it.Kind, it.Labels, it.Session, it.Purpose, it.Start, it.Source, it.orphaned)
			write(min(cmp.Or(it.End, forever), seal.Cut))
		}
	}
	for _, sealed := range seal.Accounts {
		if sealed.Billing.HasPoints {
			write(sealed.Account, a.accounts[sealed.Account])
		}
	}
	return hash.Sum64()
}
