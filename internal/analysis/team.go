package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// A team is lopsided when one agent has this fraction of its work, once it has done enough.
const (
	lopsidedFraction = 0.9
	enoughWork       = 10 // Requests or turns.
)

// An Imbalance says how much of a team's work its busiest agent has.
type Imbalance struct {
	Run      string   // Empty if the team's work has none.
	Agents   []string // Sorted.
	Busiest  string
	Fraction float64 // Of the tokens if ByTokens, else of the turns.
	ByTokens bool

	Tokens    int64 // The busiest's, without those read from a cache.
	Turns     int64 // The busiest's.
	TeamTurns int64
	Sessions  []*model.SessionSummary // The busiest's, without its subagents.
}

type workload struct {
	tokens, requests, turns int64
	hasFinishedTurn         bool
	sessions                []*model.SessionSummary // The top-level ones.
}

func (w *workload) add(s *model.SessionSummary) {
	for i := range s.Usage {
		// Reading a long context again is no work, and would make any brief reviewer look idle.
		used := s.Usage[i].Tokens
		w.tokens += used.Total() - used.CacheRead
		w.requests += s.Usage[i].Requests
	}
	if len(s.Lineage) == 0 && s.Counted && len(s.Turns) > 0 {
		w.turns += int64(len(s.Turns))
		w.sessions = append(w.sessions, s)
		w.hasFinishedTurn = w.hasFinishedTurn || s.Turns[0].End != 0
	}
}

type team struct {
	agents      map[string]*workload
	first, last model.Time
}

// isTeamMember leaves out the sessions that merely share a workspace, whose agents have default names.
func isTeamMember(s *model.SessionSummary) bool {
	if s.Session == "" || s.Person || s.Metered {
		return false
	}
	return s.Run != "" || !strings.HasPrefix(s.Agent, cmp.Or(s.CLI, s.Service, "agent")+" · ")
}

func teamsOf(work *model.Result) map[model.Group]*team {
	teams := map[model.Group]*team{}
	for _, s := range work.Sessions {
		if !isTeamMember(s) {
			continue
		}
		group := model.GroupOf(&s.Labels)
		t := teams[group]
		if t == nil {
			t = &team{agents: map[string]*workload{}, first: s.First}
			teams[group] = t
		}
		if t.agents[s.Agent] == nil {
			t.agents[s.Agent] = new(workload)
		}
		t.agents[s.Agent].add(s)
		t.last = max(t.last, s.Last)
	}
	return teams
}

// lopsidedTeams compares the named agents of each group.
func lopsidedTeams(work *model.Result, since model.Time) []Finding {
	var found []Finding
	for group, t := range teamsOf(work) {
		imbalance := t.imbalance()
		if imbalance == nil || t.last < since {
			continue
		}
		if group.Kind == model.GroupRun {
			imbalance.Run = group.Name
		}
		found = append(found, Finding{
			Finding:   model.Finding{Start: t.first, End: t.last},
			Kind:      Lopsided,
			Key:       fmt.Sprintf("%s %s %q", Lopsided, group.Kind, group.Owner+group.Name),
			Imbalance: imbalance,
		})
	}
	return found
}

// imbalance is nil unless the team is lopsided. It leaves out the agents that have yet to
// finish a turn. It goes by tokens where two agents report them, and by turns otherwise.
func (t *team) imbalance() *Imbalance {
	maps.DeleteFunc(t.agents, func(_ string, w *workload) bool { return !w.hasFinishedTurn })
	var all workload
	spenders := 0
	for _, w := range t.agents {
		all.tokens += w.tokens
		all.requests += w.requests
		all.turns += w.turns
		if w.tokens > 0 {
			spenders++
		}
	}

	byTokens := spenders > 1
	done := all.turns
	measure := func(w *workload) int64 { return w.turns }
	if byTokens {
		done = all.requests
		measure = func(w *workload) int64 { return w.tokens }
	}
	if len(t.agents) < 2 || done < enoughWork {
		return nil
	}

	names := slices.Sorted(maps.Keys(t.agents))
	busiest := slices.MaxFunc(names, func(a, b string) int {
		return cmp.Compare(measure(t.agents[a]), measure(t.agents[b]))
	})
	own := t.agents[busiest]
	fraction := float64(measure(own)) / float64(measure(&all))
	if fraction < lopsidedFraction {
		return nil
	}
	return &Imbalance{
		Agents: names, Busiest: busiest, Fraction: fraction, ByTokens: byTokens,
		Tokens: own.tokens, Turns: own.turns, TeamTurns: all.turns, Sessions: own.sessions,
	}
}
