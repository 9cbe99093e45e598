package explain

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/fold"
	"github.com/hmz/hmz/internal/reading"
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
func lopsided(v *view.View, since int64) (found []Finding) {
	teams := map[view.Group]*team{}
	for _, s := range v.Shares {
		if s.Session == "" || s.Person || s.Metered || s.Run == "" && strings.HasPrefix(s.Agent, cmp.Or(s.CLI, s.Service, "agent")+" · ") {
			continue
		}
		t := teams[view.GroupOf(&s.Labels)]
		if t == nil {
			t = &team{agents: map[string]*workload{}, first: s.First}
			teams[view.GroupOf(&s.Labels)] = t
		}
		if t.last = max(t.last, s.Last); t.agents[s.Agent] == nil {
			t.agents[s.Agent] = new(workload)
		}
		w := t.agents[s.Agent]
		for i := range s.Usage {
			// Reading a long context again is no work, and would make any brief reviewer look idle.
			used := s.Usage[i].Tokens
			w.tokens, w.requests = w.tokens+used.Total()-used.CacheRead, w.requests+s.Usage[i].Requests
		}
		if len(s.Lineage) == 0 && s.Counted && len(s.Turns) > 0 {
			w.turns, w.finished = w.turns+int64(len(s.Turns)), w.finished || s.Turns[0].End != 0
		}
	}
	for group, t := range teams {
		if f, ok := t.judge(); ok && t.last >= since {
			if f.Key = fmt.Sprintf("%s %s %q", Lopsided, group.Kind, group.Name); group.Kind == view.Run {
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
		if all.tokens, all.requests, all.turns = all.tokens+w.tokens, all.requests+w.requests, all.turns+w.turns; w.tokens > 0 {
			spenders++
		}
	}
	unit, work, measure := "turns", all.turns, func(w *workload) int64 { return w.turns }
	if spenders > 1 {
		unit, work, measure = "tokens", all.requests, func(w *workload) int64 { return w.tokens }
	}
	if len(t.agents) < 2 || work < enoughWork {
		return f, false
	}
	names := slices.Sorted(maps.Keys(t.agents))
	busiest := slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(measure(t.agents[a]), measure(t.agents[b])) })
	w := t.agents[busiest]
	share := float64(measure(w)) / float64(measure(&all))
	return Finding{
		Kind: Lopsided, Agent: busiest, Since: reading.Time(t.first), Until: reading.Time(t.last),
		Text:     fmt.Sprintf("%s has %d%% of the %s of %d agents, in %d of %d turns", fact.Headline(busiest), int(share*100), unit, len(names), w.turns, all.turns),
		Evidence: Evidence{Count: w.turns, Tokens: w.tokens, Share: share, Agents: names},
	}, share >= lopsidedShare
}

// A claim is a turn's hold on a file, from when it first wrote it until it ended.
type claim struct {
	*fold.Share
	from, to int64
}

// rivals are neither one agent's session nor a session and its own subagent.
func (c claim) rivals(other claim) bool {
	return (c.Session != other.Session || c.Agent != other.Agent) && !slices.Contains(c.Lineage, other.Session) && !slices.Contains(other.Lineage, c.Session)
}

type place struct{ scope, file string }

// collisions finds the files that an agent wrote while another, which had written
// them too, was still in its turn.
func collisions(v *view.View, since int64) (found []Finding) {
	claims := map[place][]claim{}
	for _, s := range v.Shares {
		if s.Last < since-fold.Stalled {
			continue
		}
		for _, w := range s.Writes {
			c, where := claim{s, w.At, w.At}, place{s.Host, w.File}
			if i := sort.Search(len(s.Turns), func(i int) bool { return s.Turns[i].Start >= w.Turn }); i < len(s.Turns) && s.Turns[i].Start == w.Turn {
				c.to = cmp.Or(s.Turns[i].End, s.Last+fold.Stalled)
			}
			if !path.IsAbs(w.File) {
				where.scope += " " + view.GroupOf(&s.Labels).Name
			}
			if c.to >= since {
				claims[where] = append(claims[where], c)
			}
		}
	}
	for where, all := range claims {
		slices.SortStableFunc(all, func(a, b claim) int { return cmp.Compare(a.from, b.from) })
		for len(all) > 1 {
			n, held := 1, all[0].to
			for ; n < len(all) && all[n].from < held; n++ {
				held = max(held, all[n].to)
			}
			if f, ok := collide(where.file, all[:n]); ok {
				found = append(found, f)
			}
			all = all[n:]
		}
	}
	return found
}

// collide judges claims that overlap in a chain.
func collide(file string, chain []claim) (f Finding, ok bool) {
	involved := map[*fold.Share]bool{}
	for i, c := range chain {
		for _, earlier := range slices.Backward(chain[:i]) {
			if earlier.to <= c.from || !earlier.rivals(c) {
				continue
			}
			if len(involved) == 0 {
				f = Finding{Kind: Collision, Run: c.Run, Agent: c.Agent, Session: c.Session, Since: reading.Time(earlier.from)}
				f.Key = keyOf(Collision, file, c.from)
			}
			involved[earlier.Share], involved[c.Share], f.Until = true, true, reading.Time(c.from)
			break
		}
	}
	var names []string
	for s := range involved {
		names = append(names, who(s))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	writers := english.WordSeries(names, "and")
	if len(names) == 1 {
		writers = fmt.Sprintf("%d sessions of %s", len(involved), writers)
	} else if len(names) > 3 {
		writers = fmt.Sprintf("%s, %s and %d others", names[0], names[1], len(names)-2)
	}
	f.Text = fmt.Sprintf("%s wrote one file while at work together: %s", writers, fact.Headline(file))
	f.Evidence = Evidence{Subject: file, Count: int64(len(involved)), Agents: names}
	return f, len(involved) > 0
}
