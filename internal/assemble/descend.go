package assemble

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/fact"
)

// descend follows parent links, to give each item a session and, where its
// ancestors tell, a turn.
func (f *folding) descend() {
	ordered := f.parentsFirst()
	inTrace := map[string]string{}
	for _, it := range slices.Backward(ordered) {
		it.informParent()
		if it.Session != "" && f.session(it.Session).ParentSession == "" && it.Trace != "" {
			inTrace[it.Trace] = it.Session
		}
	}
	for _, it := range ordered {
		if it.Kind == fact.Message {
			f.address(it)
		}
		it.inherit()
		switch {
		case it.gone:
		case it.Kind == fact.Flow || it.Kind == fact.Program:
			f.Around = append(f.Around, it)
		case it.Kind == fact.Turn:
			f.openTurn(it)
		case it.Turn != nil && (it.Session == it.Turn.declared || it.Session == it.Turn.In.ID || f.session(it.Session).ParentSession == ""):
			it.session = it.Turn.In
			it.Turn.Items = append(it.Turn.Items, it)
		case it.Kind == fact.Step && it.Session == "" && inTrace[it.Trace] == "":
		default:
			it.Turn, it.session = nil, f.session(cmp.Or(it.Session, inTrace[it.Trace], it.Launch, it.Stream()))
			it.session.unplaced = append(it.session.unplaced, it)
		}
	}
	slices.SortFunc(f.Around, compareItems)
}

// address names the subagent that a message is for, as it is named when it sends.
func (f *folding) address(message *Item) {
	if to := f.sessions[message.To]; to != nil && to.ParentSession != "" {
		message.To = cmp.Or(to.Title, to.Name, message.To)
	}
}

// parentsFirst links items to their parents, cutting cycles, and orders them.
func (f *folding) parentsFirst() []*Item {
	const entered, listed = 1, 2
	ordered := make([]*Item, 0, len(f.items))
	var parent *Item // Most items have the same one as the item before.
	for _, it := range f.items {
		from := len(ordered)
		for ; it != nil && it.visit == 0; it = it.Parent {
			it.visit, ordered = entered, append(ordered, it)
			if it.ParentKey != "" {
				if parent == nil || parent.Key != it.ParentKey {
					parent = f.byKey(it.ParentKey)
				}
				it.orphaned = parent == nil
				if !it.orphaned && parent.visit != entered {
					it.Parent = parent
				}
			}
		}
		slices.Reverse(ordered[from:])
		for _, it := range ordered[from:] {
			it.visit = listed
		}
	}
	return ordered
}

// informParent passes up what an item says of the thing that it sits in.
func (it *Item) informParent() {
	up := it.Parent
	if up == nil {
		return
	}
	if it.Kind != fact.Turn && up.Kind != fact.Flow {
		up.Session = cmp.Or(up.Session, it.Session)
	}
	if up.Kind == fact.Flow || up.Kind == fact.Step {
		up.Run = cmp.Or(up.Run, it.Run)
		up.Workspace = cmp.Or(up.Workspace, it.Workspace)
	}
	used := it.Kind == fact.Request && it.Is(fact.HasUsage)
	switch {
	case up.Kind == fact.Request && it.Kind == fact.Tool:
		// Some libraries keep a request's span open until its tools have run.
		if it.Start > up.Start && it.Start < up.End {
			up.End = it.Start
		}
	case up.Kind == fact.Request && used && it.Source == fact.FromLog:
		it.gone = true
		if !up.Is(fact.HasUsage) {
			up.SetUsage(it.Tokens)
		}
	case it.Kind == fact.Tool || it.Kind == fact.Turn && up.Kind == fact.Request:
		// What these spend is no part of their caller's usage.
	case up.Kind == fact.Request && it.Kind == fact.Request && !used && !up.Is(fact.HasUsage):
		up.Kind = fact.Step
	case used || it.repeated || it.Kind == fact.Turn && it.Is(fact.HasUsage):
		up.repeated = true
		if up.Kind == fact.Request {
			up.Kind = fact.Step // One instrumentation around another.
		}
	}
}

// inherit takes from the parent what the item leaves unsaid.
func (it *Item) inherit() {
	up := it.Parent
	if up == nil {
		return
	}
	it.Turn = up.Turn
	it.call = up.call
	it.orphaned = up.orphaned
	switch up.Kind {
	case fact.Tool:
		it.call = up
	case fact.Turn:
		it.call = nil
	}
	it.Session = cmp.Or(it.Session, up.Session)
	it.Purpose = cmp.Or(it.Purpose, up.Purpose)
	if up.Kind == fact.Flow || up.Kind == fact.Step {
		it.Fill(&up.Labels)
	}
}

// openTurn makes a turn, a part of one, or a subagent's turn.
func (f *folding) openTurn(it *Item) {
	outer := it.Turn
	if outer != nil && outer.Is(fact.Person) {
		outer = nil
	}
	t := &Turn{Fact: it.Fact, declared: it.Session}
	var starter *Session
	switch {
	case it.Is(fact.Part) && it.call == nil && outer != nil && !outer.Is(fact.Part):
		t.In, outer.parts = outer.In, append(outer.parts, t)
	case it.call != nil && it.call.session != nil:
		starter = it.call.session
	case outer != nil:
		starter = outer.In
	default:
		t.In = f.session(cmp.Or(it.Session, it.Stream()))
	}
	if starter != nil {
		id := it.Session
		if id == "" || id == starter.ID || outer != nil && id == outer.declared {
			id = cmp.Or(it.Session, it.Trace) + "/" + it.Key
		}
		t.In = f.session(id)
		if t.In.ParentSession == "" {
			t.In.ParentSession = starter.ID
			t.In.Launch = it.call
			t.In.nested = true
		}
		t.In.Name = cmp.Or(t.In.Name, it.Name, it.Agent)
		t.In.Set(fact.Advisor, it.Is(fact.Advisor))
	}
	it.Turn = t
	it.session = t.In
	t.In.Turns = append(t.In.Turns, t)
	if it.Is(fact.HasUsage) && !it.repeated {
		t.Items = append(t.Items, &Item{Turn: t, Fact: &fact.Fact{
			Kind: fact.Request, Source: it.Source, Flags: it.Flags & (fact.HasUsage | fact.Exclusive), Key: it.Key + " usage",
			Start: it.Start, End: it.End, Model: it.Model, Provider: it.Provider, Tier: it.Tier, Tokens: it.Tokens, Cost: it.Cost,
		}})
	}
}

// orderSessions links subagents to their starters, cutting cycles.
func (f *folding) orderSessions() {
	delete(f.sessions, "")
	byID := func(a, b *Session) int { return strings.Compare(a.ID, b.ID) }
	for _, s := range slices.SortedFunc(maps.Values(f.sessions), byID) {
		if s.ParentSession == "" {
			continue
		}
		if above := f.session(s.ParentSession); above.Root() != s {
			s.Starter = above
		}
		if call := f.byKey(s.ParentKey); s.Launch == nil && call != nil && call.session == s.Starter {
			s.Launch = call
		}
	}
	f.Sessions = slices.SortedFunc(maps.Values(f.sessions), byID)
	for _, s := range f.Sessions {
		for up := s.Starter; up != nil; up = up.Starter {
			s.Depth++
			if s.Depth == maxDepth {
				s.Starter = s.Root()
				s.Launch = nil
				s.Depth = maxDepth
				break
			}
		}
	}
	slices.SortStableFunc(f.Sessions, func(a, b *Session) int { return cmp.Compare(a.Depth, b.Depth) })
}
