package analysis

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A HandoverCost sums the handovers from one agent to another.
type HandoverCost struct {
	From, To string
	Count    int64
	Wait     time.Duration // From the end of one's turn to the start of the other's.
	Away     time.Duration // Since the end of the taker's previous turn in that session.

	// What the taker had cached, and paid for again because it expired while it was away.
	ExpiredTokens int64
	ExpiredCost   model.Money
}

// Elapsed is the time from start to end, or zero if that is negative. It rounds both down
// to a millisecond, so that lengths which adjoin add up to their whole.
func Elapsed(start, end model.Time) time.Duration {
	return max(end.Truncate(time.Millisecond).Sub(start.Truncate(time.Millisecond)), 0)
}

// HandoverCosts sums the handovers of some work, sorted by the two agents.
func HandoverCosts(work *model.Result) []HandoverCost {
	type agentSession struct{ agent, session string }
	summaries := map[agentSession][]*model.SessionSummary{}
	for _, s := range work.Sessions {
		key := agentSession{s.Agent, s.Session}
		summaries[key] = append(summaries[key], s)
	}

	type agentPair struct{ from, to string }
	var costs []HandoverCost
	index := map[agentPair]int{}
	charged := map[Side]bool{} // Several handovers may lead to one turn.
	for _, h := range SortedHandovers(work) {
		pair := agentPair{h.From.Agent, h.To.Agent}
		i, known := index[pair]
		if !known {
			i = len(costs)
			index[pair] = i
			costs = append(costs, HandoverCost{From: pair.from, To: pair.to})
		}
		c := &costs[i]
		c.Count++
		if h.To.Start == 0 || charged[h.To] {
			continue
		}

		charged[h.To] = true
		if h.From.End != 0 {
			c.Wait += Elapsed(h.From.End, h.To.Start)
		}
		c.addReturn(summaries[agentSession{h.To.Agent, h.To.Session}], h.To.Start)
	}

	slices.SortFunc(costs, func(a, b HandoverCost) int {
		return cmp.Or(strings.Compare(a.From, b.From), strings.Compare(a.To, b.To))
	})
	return costs
}

// addReturn counts what it cost an agent to come back to a session for a turn.
func (c *HandoverCost) addReturn(summaries []*model.SessionSummary, turnStart model.Time) {
	var left model.Time
	for _, s := range summaries {
		if i := sort.Search(len(s.Turns), func(i int) bool { return s.Turns[i].Start >= turnStart }); i > 0 {
			left = max(left, s.Turns[i-1].End)
		}
		for _, miss := range s.CacheMisses {
			isFirstOfTurn := miss.TurnStart == turnStart && miss.At.Add(-miss.Gap) < turnStart
			if isFirstOfTurn && miss.Gap >= cacheTTL {
				c.ExpiredTokens += miss.Tokens
				c.ExpiredCost += miss.Extra
			}
		}
	}
	if left != 0 {
		c.Away += Elapsed(left, turnStart)
	}
}
