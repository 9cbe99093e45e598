package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/view"
)

// A team is lopsided when one agent has this share of its work, once it has done enough.
const (
	lopsidedShare = 0.9
	enoughWork    = 10 // Requests or turns.
)

type workload struct {
	tokens, requests, turns int64
	finished                bool // One of its turns has.
}

type team struct {
	agents      map[string]*workload
	first, last int64
}

// lopsided compares the named agents of each run or group. Sessions that merely
// share a workspace are not a team.
func lopsided(v *view.Result, since int64) (found []Finding) {
	teams := map[view.Group]*team{}
	for _, s := range v.Sessions {
		if s.Session == "" || s.Person || s.Metered || s.Run == "" && strings.HasPrefix(s.Agent, cmp.Or(s.CLI, s.Service, "agent")+" · ") {
			continue
		}
		t := teams[view.GroupOf(&s.Labels)]
		if t == nil {
			t = &team{agents: map[string]*workload{}, first: s.First}
			teams[view.GroupOf(&s.Labels)] = t
		}
		t.last = max(t.last, s.Last)
		if t.agents[s.Agent] == nil {
			t.agents[s.Agent] = new(workload)
		}
		w := t.agents[s.Agent]
		for i := range s.Usage {
			// Reading a long context again is no work, and would make any brief reviewer look idle.
			used := s.Usage[i].Tokens
			w.tokens = w.tokens + used.Total() - used.CacheRead
			w.requests += s.Usage[i].Requests
		}
		if len(s.Lineage) == 0 && s.Counted && len(s.Turns) > 0 {
			w.turns += int64(len(s.Turns))
			w.finished = w.finished || s.Turns[0].End != 0
		}
	}
	for group, t := range teams {
		if f, ok := t.judge(); ok && t.last >= since {
			f.Key = fmt.Sprintf("%s %s %q", Lopsided, group.Kind, group.Name)
			if group.Kind == view.Run {
				f.Run = group.Name
			}
			found = append(found, f)
		}
	}
	return found
}

// judge leaves out the agents that have yet to finish a turn. It goes by tokens
// where two agents report them, and by turns otherwise.
func (t *team) judge() (f Finding, ok bool) {
	maps.DeleteFunc(t.agents, func(_ string, w *workload) bool { return !w.finished })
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
	unit := "turns"
	work := all.turns
	measure := func(w *workload) int64 { return w.turns }
	if spenders > 1 {
		unit = "tokens"
		work = all.requests
		measure = func(w *workload) int64 { return w.tokens }
	}
	if len(t.agents) < 2 || work < enoughWork {
		return f, false
	}
	names := slices.Sorted(maps.Keys(t.agents))
	busiest := slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(measure(t.agents[a]), measure(t.agents[b])) })
	w := t.agents[busiest]
	share := float64(measure(w)) / float64(measure(&all))
	return Finding{
		Kind: Lopsided, Agent: busiest, Since: report.Time(t.first), Until: report.Time(t.last),
		Text:     fmt.Sprintf("%s has %d%% of the %s of %d agents, in %d of %d turns", mask.Title(busiest), int(share*100), unit, len(names), w.turns, all.turns),
		Evidence: Evidence{Count: w.turns, Tokens: w.tokens, Share: share, Agents: names},
	}, share >= lopsidedShare
}
