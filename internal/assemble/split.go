package assemble

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A Split is an assembly divided at a cut.
type Split struct {
	Seal   *Seal              // It includes the one that the assembly had.
	Sealed *model.SessionTree // The turns that it newly seals. It is valid as long as the assembly.
	Open   []fact.Fact        // The facts that are left.
}

// A splitter holds the state of one call of Assembly.Split.
type splitter struct {
	*assembler
	Split
	pinned     map[*session]bool
	open       map[*session]bool  // The sessions whose own facts stay open.
	lastSealed map[*session]*turn // Of those that have both sealed and open turns.
	names      Names
}

// Split seals the work before a cut. It returns nil if a session's work cannot be divided there.
// The seal may still refuse the open facts, which the caller has to try.
func (x *Assembly) Split(cut Cut) *Split {
	earlier := x.assembler.seal
	sp := &splitter{
		assembler:  x.assembler,
		pinned:     x.assembler.pinnedSessions(),
		open:       map[*session]bool{},
		lastSealed: map[*session]*turn{},
	}
	sp.Sealed = &model.SessionTree{Reprice: x.Tree.Reprice}
	sp.Seal = &Seal{
		Cut:        cut.to,
		Boundary:   cut.from,
		Sessions:   map[string]*SealedTurns{},
		FirstTurns: map[string]int64{},
		Highest:    map[string]runningTotal{},
		Reports:    earlier.Reports,
		Paired:     earlier.needsPairing(x.assembler.facts),
		HasReused:  earlier.HasReused || len(x.assembler.reused) > 0,
	}
	maps.Copy(sp.Seal.FirstTurns, earlier.FirstTurns)
	maps.Copy(sp.Seal.Highest, earlier.Highest)

	if !sp.splitSessions() {
		return nil
	}
	sp.sealBilling()
	sp.splitFacts(x.given)

	slices.Sort(sp.names)
	sp.Seal.Names = earlier.Names.union(sp.names)
	sp.Seal.Signature = sp.Seal.signatureOf(sp.assembler, func(s *session) *turn { return sp.lastSealed[s] })
	return &sp.Split
}

// sealedTurns are those of a session's turns that the cut seals.
func (sp *splitter) sealedTurns(s *session) []*turn {
	if sp.pinned[s] {
		return nil
	}
	return s.turns[:sort.Search(len(s.turns), func(i int) bool { return s.turns[i].Start >= sp.Seal.Cut })]
}

// splitSessions sorts the sessions into the sealed, the open, and those that are partly both.
func (sp *splitter) splitSessions() bool {
	hasSealedWork := map[*session]bool{} // By root.
	for _, s := range sp.ordered {
		sealed := sp.sealedTurns(s)
		if len(sealed) > 0 || s.before != nil {
			hasSealedWork[s.root()] = true
		}
		for above := s; above != nil && len(sealed) < len(s.turns); above = above.parent {
			sp.open[above] = true
		}
	}

	for _, s := range sp.ordered {
		sealed := sp.sealedTurns(s)
		var exported *model.Session
		if len(sealed) > 0 || s.before != nil {
			exported = new(*s.exported)
			exported.Turns = exported.Turns[:len(sealed)]
			sp.Sealed.Sessions = append(sp.Sealed.Sessions, exported)
		}

		switch {
		case !sp.open[s]:
			sp.sealSession(s)
		case exported != nil && s.parent == nil && len(sealed) < len(s.turns):
			sp.carryOver(s, sealed, exported)
		case exported != nil || hasSealedWork[s]:
			return false // Only a top-level session can be partly sealed, and only between two of its own turns.
		}
	}
	return true
}

func (sp *splitter) sealSession(s *session) {
	sp.names.add(sessionName, s.id)
	if s.ParentSession != "" {
		sp.names.add(subagentName, s.id)
	}
	if sp.sessions[s.ForkedFrom] == nil { // Its origin would take back what it replayed.
		sp.names.add(sessionName, s.ForkedFrom)
	}
}

// carryOver notes what a session's open turns take from those that are sealed.
func (sp *splitter) carryOver(s *session, sealed []*turn, exported *model.Session) {
	carried := new(SealedTurns)
	last := s.before
	if earlier := sp.seal.Sessions[s.id]; earlier != nil {
		*carried = *earlier
	}
	for _, t := range sealed {
		last = t
		if t.beginsFrom(carried.AwaitsTurn) {
			carried.AwaitsTurn = 0
		}
		if t.superseded {
			carried.AwaitsTurn = max(carried.AwaitsTurn, t.supersededFrom())
		}
		carried.ReportsWork = carried.ReportsWork || t.hasWork()
		carried.ByTurns.Model = cmp.Or(carried.ByTurns.Model, t.Model)
		carried.ByTurns.Effort = cmp.Or(carried.ByTurns.Effort, t.Effort)
		for _, it := range t.items {
			if it.Kind == fact.Request && it.isWork() && carried.ByRequests.Model == "" {
				carried.ByRequests = modelChoice{Model: it.Model, Effort: cmp.Or(it.Effort, carried.ByRequests.Effort)}
			}
		}
	}

	carried.Labels = last.forward
	carried.Last = last.last
	carried.Person = last.Is(fact.Person)
	carried.Implied = last.implied
	carried.State = stateOf(exported, model.TimeRange{})
	sp.Seal.Sessions[s.id] = carried
	sp.lastSealed[s] = last
}

// sealBilling notes what the sealed turns mean for later metric points, and for their commands' startup.
func (sp *splitter) sealBilling() {
	accounts := map[account]billing{}
	for _, earlier := range sp.seal.Accounts {
		accounts[earlier.Account] = earlier.Billing
	}
	for _, s := range sp.ordered {
		for _, t := range sp.sealedTurns(s) {
			if t.kind == model.Normal && t.launch != "" {
				sp.Seal.FirstTurns[t.launch] = min(cmp.Or(sp.Seal.FirstTurns[t.launch], t.Start), t.Start)
			}
			for _, it := range t.items {
				if it.Kind == fact.Request || it.Kind == fact.MetricPoint {
					accounts[it.account()] = accounts[it.account()].with(it)
				}
				if it.Kind == fact.MetricPoint && it.Is(fact.Cumulative) { // By now it holds only its own growth.
					total := sp.Seal.Highest[it.Series]
					total.Tokens.Add(it.Tokens)
					total.Cost += it.Cost
					sp.Seal.Highest[it.Series] = total
				}
			}
		}
	}

	for own, state := range accounts {
		if sp.Seal.Sessions[own.Root] != nil {
			sp.Seal.Accounts = append(sp.Seal.Accounts, SealedAccount{Account: own, Billing: state})
		}
	}
	slices.SortFunc(sp.Seal.Accounts, func(a, b SealedAccount) int {
		return cmp.Or(strings.Compare(a.Account.Root, b.Account.Root), strings.Compare(a.Account.Model, b.Account.Model))
	})
}

// splitFacts turns the sealed facts into names, and keeps the others as they were given.
func (sp *splitter) splitFacts(facts []fact.Fact) {
	// Sessions are described, and flows and commands send heartbeats, for as long as the tree grows.
	type subject struct {
		kind       fact.Kind
		key, alias string
	}
	var subjects []subject
	lasting := map[subject][]*fact.Fact{}
	keep := func(about subject, f *fact.Fact) {
		if lasting[about] == nil {
			subjects = append(subjects, about)
		}
		lasting[about] = append(lasting[about], f)
	}

	for i := range facts {
		f := &facts[i]
		if f.Kind == fact.Session {
			if sp.open[sp.sessions[f.Session]] {
				keep(subject{kind: f.Kind, key: f.Session}, f)
			} else {
				sp.names.addFact(sp.assembler, f, false)
			}
			continue
		}

		switch it := sp.itemOf(i); {
		case it.isPinned(sp.pinned) && f.Key != "":
			keep(subject{kind: f.Kind, key: f.Key, alias: f.Alias}, f)
		case it.isPinned(sp.pinned) || it.Start == 0 || it.Start >= sp.Seal.Cut:
			sp.Open = append(sp.Open, *f)
		default:
			sp.sealFact(&sp.facts[i], it)
		}
	}
	for _, about := range subjects {
		sp.Open = appendTelling(sp.Open, lasting[about])
	}
}

func (sp *splitter) sealFact(f *fact.Fact, it *item) {
	sp.names.addFact(sp.assembler, f, sp.Seal.Paired)
	sp.Seal.Reports.add(f)
	if it.byTrace {
		sp.names.add(usedTraceName, it.Trace)
	}
	if it.byTrace || it.Trace != "" { // Orphans that have no trace share a turn too.
		sp.names = append(sp.names, hashName(traceName, it.Trace))
	}
}

// appendTelling appends those of the facts about one thing that their merge cannot do without.
// A merge only ever replaces a field by a better one, so a fact that tells nothing now never will.
func appendTelling(kept []fact.Fact, group []*fact.Fact) []fact.Fact {
	fact.Merge(group) // It puts the best first.
	var telling []*fact.Fact
	var merged fact.Fact
	for _, f := range group {
		with := fact.Merge(append(slices.Clone(telling), f))
		if with != merged {
			merged = with
			telling = append(telling, f)
			kept = append(kept, *f)
		}
	}
	return kept
}
