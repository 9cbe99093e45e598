package assemble

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/fact"
)

// followParents follows parent links, to give each item a session and, where its
// ancestors tell, a turn.
func (a *assembler) followParents() {
	ordered := a.parentsFirst()
	sessionOfTrace := map[string]string{}
	for _, it := range slices.Backward(ordered) {
		it.informParent()
		if it.Session != "" && a.session(it.Session).ParentSession == "" && it.Trace != "" {
			sessionOfTrace[it.Trace] = it.Session
		}
	}

	for _, it := range ordered {
		if it.Kind == fact.Message {
			a.nameAddressee(it)
		}
		it.inherit()

		switch {
		case it.discarded:
		case it.isRunItem():
			a.runItems = append(a.runItems, it)
		case it.Kind == fact.Turn:
			a.openTurn(it)
		case a.belongsToInheritedTurn(it):
			it.session = it.turn.session
			it.turn.items = append(it.turn.items, it)
		case it.Kind == fact.Step && it.Session == "" && sessionOfTrace[it.Trace] == "":
			it.byTrace = true // It is a span of a trace that no agent is in.
		default:
			it.turn = nil
			it.byTrace = it.Session == "" && it.Trace != ""
			it.session = a.session(cmp.Or(it.Session, sessionOfTrace[it.Trace], it.Launch, it.Stream()))
			it.session.unplaced = append(it.session.unplaced, it)
		}
	}
	slices.SortFunc(a.runItems, compareItems)
}

// belongsToInheritedTurn reports whether an item has a turn above it, and does not name some other subagent.
func (a *assembler) belongsToInheritedTurn(it *item) bool {
	t := it.turn
	if t == nil {
		return false
	}
	return it.Session == t.declared || it.Session == t.session.id || a.session(it.Session).ParentSession == ""
}

// nameAddressee names the subagent that a message is for, as it is named when it sends.
func (a *assembler) nameAddressee(message *item) {
	if to := a.sessions[message.To]; to != nil && to.ParentSession != "" {
		message.To = cmp.Or(to.Title, to.Name, message.To)
	}
}

// A visit is how far parentsFirst has got with an item.
type visit uint8

const (
	unvisited visit = iota
	entered         // It is on the chain of parents that is being followed.
	listed
)

// parentsFirst links items to their parents, breaking cycles, and lists each after its parent.
func (a *assembler) parentsFirst() []*item {
	ordered := make([]*item, 0, len(a.items))
	var parent *item // Most items have the same one as the item before.
	for _, it := range a.items {
		from := len(ordered)
		for ; it != nil && it.visit == unvisited; it = it.parent {
			it.visit = entered
			ordered = append(ordered, it)
			if it.ParentKey == "" {
				continue
			}
			if parent == nil || parent.Key != it.ParentKey {
				parent = a.byKey(it.ParentKey)
			}
			it.orphaned = parent == nil
			if !it.orphaned && parent.visit != entered {
				it.parent = parent
			}
		}

		chain := ordered[from:]
		slices.Reverse(chain)
		for _, it := range chain {
			it.visit = listed
		}
	}
	return ordered
}

// informParent passes up what an item says of the thing that it sits in.
func (it *item) informParent() {
	parent := it.parent
	if parent == nil {
		return
	}
	if it.Kind != fact.Turn && parent.Kind != fact.Flow {
		parent.Session = cmp.Or(parent.Session, it.Session)
	}
	if parent.Kind == fact.Flow || parent.Kind == fact.Step {
		parent.Run = cmp.Or(parent.Run, it.Run)
		parent.Workspace = cmp.Or(parent.Workspace, it.Workspace)
	}

	hasUsage := it.Kind == fact.Request && it.Is(fact.HasUsage)
	switch {
	case parent.Kind == fact.Request && it.Kind == fact.Tool:
		// Some libraries keep a request's span open until its tools have run.
		if it.Start > parent.Start && it.Start < parent.End {
			parent.End = it.Start
		}
	case parent.Kind == fact.Request && hasUsage && it.Source == fact.FromLog:
		// A log of the request whose span it sits in.
		it.discarded = true
		if !parent.Is(fact.HasUsage) {
			parent.SetUsage(it.Tokens)
		}
	case it.Kind == fact.Tool || it.Kind == fact.Turn && parent.Kind == fact.Request:
		// What these spend is no part of their caller's usage.
	case parent.Kind == fact.Request && it.Kind == fact.Request && !hasUsage && !parent.Is(fact.HasUsage):
		parent.Kind = fact.Step // It only holds attempts.
	case hasUsage || it.repeated || it.Kind == fact.Turn && it.Is(fact.HasUsage):
		parent.repeated = true
		if parent.Kind == fact.Request {
			parent.Kind = fact.Step // One instrumentation around another.
		}
	}
}

// inherit takes from the parent what the item leaves unsaid.
func (it *item) inherit() {
	parent := it.parent
	if parent == nil {
		return
	}
	it.turn = parent.turn
	it.call = parent.call
	it.orphaned = parent.orphaned
	switch parent.Kind {
	case fact.Tool:
		it.call = parent
	case fact.Turn:
		it.call = nil
	}

	it.Session = cmp.Or(it.Session, parent.Session)
	it.Purpose = cmp.Or(it.Purpose, parent.Purpose)
	if parent.Kind == fact.Flow || parent.Kind == fact.Step {
		it.Fill(&parent.Labels)
	}
}

// openTurn makes a turn, a part of one, or a subagent's turn.
func (a *assembler) openTurn(it *item) {
	outer := it.turn
	if outer != nil && outer.Is(fact.Person) {
		outer = nil
	}

	t := &turn{Fact: &it.Fact, declared: it.Session}
	switch {
	case it.Is(fact.Part) && it.call == nil && outer != nil && !outer.Is(fact.Part):
		t.session = outer.session
		outer.parts = append(outer.parts, t)
	case it.call != nil && it.call.session != nil:
		t.session = a.subagentOf(it.call.session, it, outer)
	case outer != nil:
		t.session = a.subagentOf(outer.session, it, outer)
	default:
		t.session = a.session(cmp.Or(it.Session, it.Stream()))
	}

	it.turn = t
	it.session = t.session
	t.session.turns = append(t.session.turns, t)
	if it.Is(fact.HasUsage) && !it.repeated {
		// The turn's span is the only report of its usage.
		a.addItem(t, fact.Fact{
			Kind: fact.Request, Source: it.Source, Key: it.Key + " usage", Start: it.Start, End: it.End,
			Model: it.Model, Provider: it.Provider, Tier: it.Tier, Tokens: it.Tokens, Cost: it.Cost,
			Flags: it.Flags&(fact.HasUsage|fact.Exclusive) | fact.IsSum,
		})
	}
}

// subagentOf returns the session of a turn whose span sits in another session's call, or in its
// outer turn. A span that names no session of its own gets one by its key.
func (a *assembler) subagentOf(parent *session, span *item, outer *turn) *session {
	id := span.Session
	if id == "" || id == parent.id || outer != nil && id == outer.declared {
		id = cmp.Or(span.Session, span.Trace) + "/" + span.Key
	}

	s := a.session(id)
	if s.ParentSession == "" {
		s.ParentSession = parent.id
		s.parentCall = span.call
		s.nested = true
	}
	s.Name = cmp.Or(s.Name, span.Name, span.Agent)
	s.Set(fact.Advisor, span.Is(fact.Advisor))
	return s
}

// orderSessions links subagents to their parents, breaking cycles, and lists each after its parent.
func (a *assembler) orderSessions() {
	delete(a.sessions, "")
	byID := func(a, b *session) int { return strings.Compare(a.id, b.id) }
	for _, s := range slices.SortedFunc(maps.Values(a.sessions), byID) {
		if s.ParentSession == "" {
			continue
		}
		if above := a.session(s.ParentSession); above.root() != s {
			s.parent = above
		}
		if call := a.byKey(s.ParentKey); s.parentCall == nil && call != nil && call.session == s.parent {
			s.parentCall = call
		}
	}

	a.ordered = slices.SortedFunc(maps.Values(a.sessions), byID)
	for _, s := range a.ordered {
		for parent := s.parent; parent != nil; parent = parent.parent {
			s.depth++
			if s.depth == maxDepth {
				s.parent = s.root()
				s.parentCall = nil
				break
			}
		}
	}
	slices.SortStableFunc(a.ordered, func(a, b *session) int { return cmp.Compare(a.depth, b.depth) })
}
