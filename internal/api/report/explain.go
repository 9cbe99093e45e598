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
	Tokens        model.Tokens   `json:"tokens"`
	CriticalPath  PathTimes      `json:"critical_path"` // They add up to Wall.
	Agents        []AgentTotals  `json:"agents"`        // The longest on the path first.
	Slowest       []RankedSlice  `json:"slowest"`       // Requests and tool calls.
	MostExpensive []RankedSlice  `json:"dearest"`       // Requests.
	Handovers     []HandoverCost `json:"handovers"`
	Findings      []Finding      `json:"findings"`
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
	Name         string      `json:"name"`
	CriticalPath PathTimes   `json:"critical_path"`
	Cost         model.Money `json:"cost_usd"`
}

// A RankedSlice is a request or a tool call of the timeline.
type RankedSlice struct {
	Name     string      `json:"name"`
	Category string      `json:"category"`
	Agent    string      `json:"agent"`
	Turn     string      `json:"turn"` // The start of its turn's prompt.
	Started  time.Time   `json:"started"`
	Seconds  Seconds     `json:"seconds"`
	Cost     model.Money `json:"cost_usd"`
	timeline.Ref
}

// IsRequest reports whether the slice is a request rather than a tool call.
func (s *RankedSlice) IsRequest() bool { return s.Category == timeline.LLM }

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
	e := &Explanation{
		Slowest:       []RankedSlice{},
		MostExpensive: []RankedSlice{},
		Handovers:     handoverCostsOf(work),
		Findings:      FindingsOf(work, 0),
	}
	first, _ := work.Span()
	e.Started = first.UTC()

	agents := map[string]*AgentTotals{}
	if err := e.addTimeline(work, agents); err != nil {
		return nil, err
	}
	e.About = Describe(work) // After the trees, which may have added to its warnings.
	e.Wall = e.CriticalPath.Total()

	for _, s := range work.Sessions {
		e.add(s)
		for i := range s.Usage {
			e.Tokens.Add(s.Usage[i].Tokens)
			entry(agents, s.Agent).Cost += s.Usage[i].Cost
		}
	}
	e.IsFloor = e.IsFloor || work.IsIncomplete()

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

// addTimeline divides the critical path, and ranks the slices.
func (e *Explanation) addTimeline(work *model.Result, agents map[string]*AgentTotals) error {
	path := criticalpath.New(work)
	for sheet, err := range timeline.Sheets(work, model.MetadataOnly) {
		if err != nil {
			return err
		}
		for _, leg := range path.Add(sheet) {
			e.CriticalPath.add(leg)
			entry(agents, leg.Agent).CriticalPath.add(leg)
		}
		for _, s := range sheet.Slices {
			if s.Category != timeline.LLM && s.Category != timeline.Tool {
				continue
			}
			length := secondsBetween(s.Start, s.End)
			e.Slowest = rank(e.Slowest, s, length, func(r *RankedSlice) Seconds { return r.Seconds })
			e.MostExpensive = rank(e.MostExpensive, s, s.Sum.Cost, func(r *RankedSlice) model.Money { return r.Cost })
		}
	}
	return nil
}

// maxRanked is how many slices are listed as the slowest, and as the most expensive.
const maxRanked = 5

// rank puts a slice among the highest, if its score earns it a place.
func rank[S ~int64](highest []RankedSlice, s *timeline.Slice, score S, scoreOf func(*RankedSlice) S) []RankedSlice {
	i := len(highest)
	for i > 0 && scoreOf(&highest[i-1]) < score {
		i--
	}
	if i == maxRanked || score == 0 {
		return highest
	}

	return slices.Insert(highest[:min(len(highest), maxRanked-1)], i, RankedSlice{
		Name:     s.Name,
		Category: s.Category,
		Agent:    s.Turn.Agent,
		Turn:     s.Turn.Title,
		Started:  s.Start.UTC(),
		Seconds:  secondsBetween(s.Start, s.End),
		Cost:     s.Sum.Cost,
		Ref:      s.Ref(),
	})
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
