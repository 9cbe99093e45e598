package analysis

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/view"
)

// An Edge sums the handovers from one agent to another.
type Edge struct {
	From  string  `json:"from"`
	To    string  `json:"to"`
	Count int64   `json:"count"`
	Wait  Seconds `json:"wait_seconds"` // From the end of one's turn to the start of the other's.
	Away  Seconds `json:"away_seconds"` // Since the end of the taker's previous turn in that session.
	// What the taker had cached, and paid for again because it expired while it was away.
	RewrittenTokens int64       `json:"rewritten_tokens"`
	RewriteCost     model.Money `json:"rewrite_usd"`
}

// cacheLife is the shortest time for which providers keep a prompt cached.
const cacheLife = int64(5 * time.Minute)

func edgesOf(v *view.Result) []Edge {
	shares := map[[2]string][]*assemble.SessionSummary{}
	for _, s := range v.Sessions {
		key := [2]string{s.Session, s.Agent}
		shares[key] = append(shares[key], s)
	}
	edges := []Edge{}
	index := map[[2]string]int{}
	taken := map[view.Side]bool{}
	for _, p := range v.Handovers() {
		i, known := index[[2]string{p.From.Agent, p.To.Agent}]
		if !known {
			i = len(edges)
			edges = append(edges, Edge{From: p.From.Agent, To: p.To.Agent})
			index[[2]string{p.From.Agent, p.To.Agent}] = i
		}
		e := &edges[i]
		e.Count++
		if p.To.Start == 0 || taken[p.To] {
			continue
		}
		taken[p.To] = true
		if p.From.End != 0 {
			e.Wait += between(p.From.End, p.To.Start)
		}
		e.addReturn(shares[[2]string{p.To.Session, p.To.Agent}], p.To.Start)
	}
	slices.SortFunc(edges, func(a, b Edge) int { return cmp.Or(strings.Compare(a.From, b.From), strings.Compare(a.To, b.To)) })
	return edges
}

// addReturn counts what it cost an agent to come back to a session for a turn.
func (e *Edge) addReturn(shares []*assemble.SessionSummary, turn int64) {
	var left int64
	for _, s := range shares {
		if i := sort.Search(len(s.Turns), func(i int) bool { return s.Turns[i].Start >= turn }); i > 0 {
			left = max(left, s.Turns[i-1].End)
		}
		for _, r := range s.CacheMisses {
			if r.Turn == turn && r.Gap >= cacheLife && r.At-r.Gap < turn {
				e.RewrittenTokens += r.Tokens
				e.RewriteCost += r.Extra
			}
		}
	}
	if left != 0 {
		e.Away += between(left, turn)
	}
}
