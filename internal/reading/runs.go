package reading

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/fold"
	"github.com/hmz/hmz/internal/view"
)

// Runs lists runs and stretches of work, the latest first.
type Runs struct {
	About
	Runs []Run `json:"runs"`
}

// A Run is one of them. Its ID selects it.
type Run struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"` // run, or what a stretch is of: workspace or service.
	Workspace string    `json:"workspace"`
	Title     string    `json:"title"`
	State     State     `json:"state"`
	Started   time.Time `json:"started"`
	LastSeen  time.Time `json:"last_seen"`
	Agents    []string  `json:"agents"`
	Sessions  int       `json:"sessions"`
	Turns     int64     `json:"turns"`
	Spending
}

type runTally struct {
	Run
	sum              fold.Sum
	agents, sessions map[string]bool
	open             bool
	waits            bool
}

// RunsOf lists the runs in a view.
func RunsOf(v *view.View, staleAfter time.Duration) *Runs {
	stretches := view.Stretches(v.Shares)
	tallies := map[view.Stretch]*runTally{}
	for _, s := range v.Shares {
		own := stretches[view.GroupOf(&s.Labels)]
		if len(own) == 0 {
			continue
		}
		// A quarter may begin before its stretch does, but never within the one before.
		at := func(moment int64) *runTally {
			i := sort.Search(len(own)-1, func(i int) bool { return own[i].Last >= moment })
			t := entry(tallies, own[i])
			t.meet(s)
			return t
		}
		if len(s.Turns)+len(s.Usage) == 0 {
			at(s.First)
		}
		for _, turn := range s.Turns {
			t := at(turn.Start)
			if turn.Counts() && s.Counted && isTopLevel(s) {
				t.Turns++
			}
			if s.Pool != nil {
				t.Turns += s.Pool.Turns
				for _, session := range s.Pool.Sessions {
					t.sessions[session] = true
				}
			}
			if turn.End == 0 && !s.Person && !s.Advisor {
				t.open, t.waits = true, t.waits || s.Wait != nil
			}
		}
		for i := range s.Usage {
			at(s.Usage[i].Quarter).sum.Add(&s.Usage[i].Sum)
		}
	}
	runs := &Runs{Describe(v), make([]Run, 0, len(tallies))}
	for stretch, t := range tallies {
		t.ID, t.Kind, t.Started, t.LastSeen = stretch.ID(), stretch.Kind, Time(stretch.First), Time(stretch.Last)
		t.Agents, t.Sessions, t.Spending = sortedKeys(t.agents), len(t.sessions), spendingOf(&t.sum)
		t.State = stateOf(t.open, t.waits, v.Now-stretch.Last, int64(staleAfter))
		runs.Runs = append(runs.Runs, t.Run)
	}
	slices.SortFunc(runs.Runs, func(a, b Run) int {
		return cmp.Or(b.LastSeen.Compare(a.LastSeen), strings.Compare(a.ID, b.ID), strings.Compare(a.Workspace, b.Workspace))
	})
	return runs
}

func (t *runTally) meet(s *fold.Share) {
	if t.agents == nil {
		t.agents, t.sessions = map[string]bool{}, map[string]bool{}
	}
	if t.Workspace = cmp.Or(t.Workspace, s.Workspace); len(s.Flows) > 0 {
		t.Title = cmp.Or(t.Title, s.Flows[0].Title, s.Flows[0].Name)
	}
	if isTopLevel(s) && s.Counted {
		t.agents[s.Agent], t.sessions[s.Session], t.Title = true, true, cmp.Or(t.Title, s.Title)
	}
}
