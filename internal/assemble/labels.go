package assemble

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

// completeLabels gives every turn all the labels that can be known, and an agent.
func (a *assembler) completeLabels() {
	for _, s := range a.ordered {
		s.stated = modelChoice{Model: s.Model, Effort: s.Effort}
		// What stands for the sealed turns passes on their labels and their model, as they would.
		if earlier := a.seal.Sessions[s.id]; earlier != nil {
			s.before = earlier.asTurn(s)
			s.turns = slices.Insert(s.turns, 0, s.before)
		}

		s.collectLabels()
		s.spreadLabels()
		if s.parentCall != nil {
			s.Name = cmp.Or(s.Name, s.parentCall.Provider) // Such a call's Provider is the type of its subagent.
		}

		for _, t := range s.turns {
			s.Model = cmp.Or(s.Model, t.Model)
			s.Effort = cmp.Or(s.Effort, t.Effort)
			t.inheritLabels()
			t.Project = cmp.Or(t.Project, t.Workspace) // Outside git, or gone before it was seen.
		}
		if s.before != nil {
			s.turns = s.turns[1:]
		}
	}
}

// collectLabels fills each turn's labels from its items and its session, and gives the
// session the model of its first request.
func (s *session) collectLabels() {
	for _, t := range s.turns {
		for _, it := range t.items {
			t.Fill(&it.Labels)
			if it.Kind == fact.Request && it.isWork() && s.Model == "" {
				s.Model = it.Model
				s.Effort = cmp.Or(it.Effort, s.Effort)
			}
		}
		t.Fill(&s.Labels)
	}
}

// inheritLabels makes a subagent's turn the work of whoever started it, and names the agent of any other.
func (t *turn) inheritLabels() {
	if parent := t.parentTurn(); parent != nil {
		own := t.Labels
		t.Labels = parent.Labels
		t.Fill(&own)
		t.CLI = cmp.Or(own.CLI, t.CLI)
		return
	}

	s := t.session
	t.Fill(&s.root().Labels)
	t.Agent = cmp.Or(t.Agent, s.Role, t.Name, t.Role)
	if t.Agent == "" {
		t.Agent = s.defaultName(t)
	}
}

// spreadLabels gives a turn the labels that it lacks from the turn before it, or
// else from the next one in the same stretch of work.
func (s *session) spreadLabels() {
	fill := func(to, from *turn) {
		labels := from.Labels
		if to.Name != "" && to.Name != from.Name || to.Is(fact.Person) != from.Is(fact.Person) {
			labels.Agent = ""
			labels.Role = ""
		}
		to.Fill(&labels)
		if to.implied && !from.Is(fact.Person) {
			to.Name = cmp.Or(to.Name, from.Name)
		}
	}
	for i := 1; i < len(s.turns); i++ {
		fill(s.turns[i], s.turns[i-1])
	}
	for _, t := range s.turns {
		t.forward = turnLabels{Labels: t.Labels, Name: t.Name}
	}
	for i := len(s.turns) - 1; i > 0; i-- {
		if elapsed(s.turns[i-1].last, s.turns[i].Start) < model.IdleGap {
			fill(s.turns[i-1], s.turns[i])
		}
	}
	for _, t := range s.turns {
		t.spread = turnLabels{Labels: t.Labels, Name: t.Name}
	}
}

// defaultName names an agent after its CLI, model and effort.
func (s *session) defaultName(t *turn) string {
	if t.Is(fact.Person) {
		return "person"
	}
	modelName := s.Model
	for _, it := range t.items {
		modelName = cmp.Or(modelName, it.Model)
	}
	return format.Join(" · ", cmp.Or(t.CLI, t.Service, "agent"), pricing.PlainName(modelName), s.Effort)
}

// parentTurn is the turn that started a subagent's turn, or nil.
func (t *turn) parentTurn() *turn {
	s := t.session
	switch {
	case s.parent == nil || len(s.parent.turns) == 0:
		return nil
	case s.parentCall != nil && s.parentCall.turn != nil && t == s.turns[0]:
		return s.parentCall.turn
	}
	return cmp.Or(turnAt(s.parent.turns, t.Start), s.parent.turns[0])
}
