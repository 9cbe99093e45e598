package assemble

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/pricing"
)

// IdleGap is the gap that separates two stretches of work.
const IdleGap = int64(2 * time.Hour)

// nameOwners completes the labels of every turn.
func (f *folding) nameOwners() {
	for _, s := range f.Sessions {
		for _, t := range s.Turns {
			for _, it := range t.Items {
				t.Fill(&it.Labels)
				if it.Kind == fact.Request && it.isWork() && s.Model == "" {
					s.Model = it.Model
					s.Effort = cmp.Or(it.Effort, s.Effort)
				}
			}
			t.Fill(&s.Labels)
		}
		s.shareLabels()
		if s.Launch != nil {
			s.Name = cmp.Or(s.Name, s.Launch.Provider) // What serves such a call is a type of subagent.
		}
		for _, t := range s.Turns {
			s.Model = cmp.Or(s.Model, t.Model)
			s.Effort = cmp.Or(s.Effort, t.Effort)
			if starter := t.Starter(); starter != nil {
				own := t.Labels
				t.Labels = starter.Labels
				t.Fill(&own)
				t.CLI = cmp.Or(own.CLI, t.CLI)
				continue
			}
			t.Fill(&s.Root().Labels)
			t.Agent = cmp.Or(t.Agent, s.Role, t.Name, t.Role)
			if t.Agent == "" {
				t.Agent = s.defaultName(t)
			}
		}
	}
}

// shareLabels gives a turn the labels that it lacks from the turn before it, or
// else from the next one in the same stretch of work.
func (s *Session) shareLabels() {
	share := func(to, from *Turn) {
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
	for i := 1; i < len(s.Turns); i++ {
		share(s.Turns[i], s.Turns[i-1])
	}
	for i := len(s.Turns) - 1; i > 0; i-- {
		if s.Turns[i].Start-s.Turns[i-1].Last < IdleGap {
			share(s.Turns[i-1], s.Turns[i])
		}
	}
}

func (s *Session) defaultName(t *Turn) string {
	if t.Is(fact.Person) {
		return "person"
	}
	model := s.Model
	for _, it := range t.Items {
		model = cmp.Or(model, it.Model)
	}
	parts := []string{cmp.Or(t.CLI, t.Service, "agent"), pricing.PlainName(model), s.Effort}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// Starter is the turn that started a subagent's turn, or nil.
func (t *Turn) Starter() *Turn {
	s := t.In
	switch {
	case s.Starter == nil || len(s.Starter.Turns) == 0:
		return nil
	case s.Launch != nil && s.Launch.Turn != nil && t == s.Turns[0]:
		return s.Launch.Turn
	}
	return cmp.Or(turnAt(s.Starter.Turns, t.Start), s.Starter.Turns[0])
}
