package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/analysis/criticalpath"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// An Explanation says where the time and the money of some work went, and what went wrong.
type Explanation struct {
	About
	Started time.Time `json:"started,omitzero"`
	Wall    Seconds   `json:"wall_seconds"`
	Price
	Tokens          model.Tokens    `json:"tokens"`
	CriticalPath    PathTimes       `json:"critical_path"` // They add up to Wall.
	Legs            []Leg           `json:"legs"`          // The parts of that path, in order. Of very many, the longest.
	TotalLegs       int             `json:"total_legs"`
	Agents          []AgentTotals   `json:"agents"`  // The longest on the path first.
	Slowest         []RankedSlice   `json:"slowest"` // Requests and tool calls.
	SlowestCalls    []RankedSlice   `json:"slowest_tools"`
	SlowestRequests []RankedSlice   `json:"slowest_requests"`
	MostExpensive   []RankedSlice   `json:"dearest"` // Requests.
	Carried         []CarriedResult `json:"carried"` // The results that cost most to carry.
	Handovers       []HandoverCost  `json:"handovers"`
	Findings        []Finding       `json:"findings"`
}

// PathTimes divide time on the critical path by what was being waited for.
type PathTimes struct {
	Model  Seconds `json:"model"`
	Tool   Seconds `json:"tool"`
	Person Seconds `json:"person"`
	Idle   Seconds `json:"idle"`
	Other  Seconds `json:"other,omitempty"`
}

func (t *PathTimes) add(leg criticalpath.Leg) {
	length := secondsBetween(leg.Start, leg.End)
	switch leg.Kind {
	case criticalpath.Model:
		t.Model += length
	case criticalpath.Tool:
		t.Tool += length
	case criticalpath.Person:
		t.Person += length
	case criticalpath.Other:
		t.Other += length
	default:
		t.Idle += length
	}
}

// Total adds up the parts.
func (t PathTimes) Total() Seconds { return t.Model + t.Tool + t.Person + t.Idle + t.Other }

// AgentTotals are one agent's part of the critical path and of the cost, with its subagents'.
type AgentTotals struct {
	Name         string    `json:"name"`
	CriticalPath PathTimes `json:"critical_path"`
	Price
}

// A Leg is a part of the critical path. Its Ref is that of the slice that was waited for, and empty between turns.
type Leg struct {
	Kind    string    `json:"kind"` // One of the keys of PathTimes.
	Name    string    `json:"name"`
	Agent   string    `json:"agent"`
	Started time.Time `json:"started"`
	Seconds Seconds   `json:"seconds"`
	timeline.Ref
}

// maxLegs is how many legs an explanation lists.
const maxLegs = 500

// A HandoverCost sums the handovers from one agent to another.
type HandoverCost struct {
	From  string  `json:"from"`
	To    string  `json:"to"`
	Count int64   `json:"count"`
	Wait  Seconds `json:"wait_seconds"` // From the end of one's turn to the start of the other's.
	Away  Seconds `json:"away_seconds"` // Since the end of the taker's previous turn in that session.
	// What the taker had cached, and paid for again because it expired while it was away.
	RewrittenTokens int64       `json:"rewritten_tokens"`
	RewriteCost     model.Money `json:"rewrite_usd"`
}

// ExplanationOf explains some work. It loads every session tree.
func ExplanationOf(work *model.Result) (*Explanation, error) {
	e := &Explanation{Legs: []Leg{}, Handovers: handoverCostsOf(work)}
	first, _ := work.Span()
	e.Started = first.UTC()

	agents := map[string]*AgentTotals{}
	var ranks rankings
	evidence := newEvidenceSearch(work)
	path := criticalpath.New(work)
	for sheet, err := range timeline.Sheets(work, model.MetadataOnly) {
		if err != nil {
			return nil, err
		}
		for _, leg := range path.Add(sheet) {
			e.addLeg(leg)
			entry(agents, leg.Agent).CriticalPath.add(leg)
		}
		if sheet.Tree != nil {
			ranks.add(work, sheet)
			evidence.add(sheet.Tree)
		}
	}
	e.keepLongestLegs()
	ranks.fill(e)
	e.About = Describe(work) // After the trees, which may have added to its warnings.
	e.Wall = e.CriticalPath.Total()

	for _, s := range work.Sessions {
		for i := range s.Usage {
			e.Tokens.Add(s.Usage[i].Tokens)
		}
		if len(s.Usage) > 0 || s.Unread > 0 {
			entry(agents, s.Agent).add(s)
		}
	}
	e.Price = TotalPriceOf(work)
	e.Findings = append(evidence.findings(), ranks.costlyResults(e.Price)...)
	slices.SortStableFunc(e.Findings, func(a, b Finding) int { return a.Since.Compare(b.Since) })

	delete(agents, "")
	e.Agents = make([]AgentTotals, 0, len(agents))
	for name, a := range agents {
		a.Name = name
		e.Agents = append(e.Agents, *a)
	}
	slices.SortFunc(e.Agents, func(a, b AgentTotals) int {
		return cmp.Or(cmp.Compare(b.CriticalPath.Total(), a.CriticalPath.Total()), strings.Compare(a.Name, b.Name))
	})
	return e, nil
}

func (e *Explanation) addLeg(leg criticalpath.Leg) {
	e.CriticalPath.add(leg)
	e.TotalLegs++
	e.Legs = append(e.Legs, Leg{
		Kind:    leg.Kind,
		Name:    leg.Name,
		Agent:   leg.Agent,
		Started: leg.Start.UTC(),
		Seconds: secondsBetween(leg.Start, leg.End),
		Ref:     leg.Ref,
	})
	if len(e.Legs) >= 4*maxLegs {
		e.keepLongestLegs()
	}
}

func (e *Explanation) keepLongestLegs() {
	if len(e.Legs) > maxLegs {
		slices.SortStableFunc(e.Legs, func(a, b Leg) int { return cmp.Compare(b.Seconds, a.Seconds) })
		e.Legs = e.Legs[:maxLegs]
		slices.SortFunc(e.Legs, func(a, b Leg) int { return a.Started.Compare(b.Started) })
	}
}

func handoverCostsOf(work *model.Result) []HandoverCost {
	costs := []HandoverCost{}
	for _, c := range analysis.HandoverCosts(work) {
		costs = append(costs, HandoverCost{
			From: c.From, To: c.To, Count: c.Count, Wait: secondsOf(c.Wait), Away: secondsOf(c.Away),
			RewrittenTokens: c.ExpiredTokens, RewriteCost: c.ExpiredCost,
		})
	}
	return costs
}
