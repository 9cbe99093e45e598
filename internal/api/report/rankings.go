package report

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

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
	Request *Exchange `json:"request,omitempty"`
}

// An Exchange says what went into a request, and what came out.
type Exchange struct {
	Number   int          `json:"number"` // From 1, in its session. Zero for one outside the conversation.
	Model    string       `json:"model"`
	Tokens   model.Tokens `json:"tokens"`
	Prompted bool         `json:"prompted"` // A prompt came since the request before it.
	Results  []Instance   `json:"results"`  // The calls whose results came since then.
	Calls    []Instance   `json:"calls"`    // Those that its response made.
}

// A CarriedResult is what the result of one call went on costing. See analysis.CarriedBy.
type CarriedResult struct {
	Instance
	Tool     string      `json:"tool"`
	Agent    string      `json:"agent"`
	Tokens   int64       `json:"tokens"`
	Requests int64       `json:"requests"` // That had it in their prompts.
	Cost     model.Money `json:"carried_cost_usd"`
	IsFloor  bool        `json:"carried_cost_is_floor"`
}

// maxRanked is how many are listed as the slowest, and as the most expensive.
const maxRanked = 5

// A ranking keeps the entries with the highest scores, highest first.
type ranking[T any] struct {
	entries []T
	scores  []int64
}

// offer makes an entry only if its score earns it a place.
func (r *ranking[T]) offer(score int64, entry func() T) {
	i := len(r.scores)
	for i > 0 && r.scores[i-1] < score {
		i--
	}
	if i == maxRanked || score == 0 {
		return
	}
	kept := min(len(r.scores), maxRanked-1)
	r.scores = slices.Insert(r.scores[:kept], i, score)
	r.entries = slices.Insert(r.entries[:kept], i, entry())
}

// rankings are the lists of an Explanation in the making.
type rankings struct {
	slowest, slowestCalls, slowestRequests, dearest ranking[RankedSlice]

	carried ranking[analysis.Carried]
}

func (r *rankings) add(work *model.Result, sheet *timeline.Sheet) {
	exchanges := make(map[*model.Session][]analysis.Exchange, len(sheet.Tree.Sessions))
	for _, s := range sheet.Tree.Sessions {
		exchanges[s] = analysis.ExchangesOf(s)
		for _, carried := range analysis.CarriedBy(work, sheet.Tree, exchanges[s]) {
			r.carried.offer(int64(carried.Cost), func() analysis.Carried { return carried })
		}
	}
	for _, s := range sheet.Slices {
		entry := func() RankedSlice { return rankedSliceOf(s, exchanges[s.Turn.Session], work.Range) }
		length := int64(secondsBetween(s.Start, s.End))
		switch s.Category {
		case timeline.LLM:
			r.slowest.offer(length, entry)
			r.slowestRequests.offer(length, entry)
			r.dearest.offer(int64(s.Sum.Cost), entry)
		case timeline.Tool:
			r.slowest.offer(length, entry)
			r.slowestCalls.offer(max(length, 1), entry) // Also where no call lasts, one is named.
		}
	}
}

func (r *rankings) fill(e *Explanation) {
	e.Slowest = toldApart(r.slowest.entries)
	e.SlowestCalls = toldApart(r.slowestCalls.entries)
	e.SlowestRequests = toldApart(r.slowestRequests.entries)
	e.MostExpensive = toldApart(r.dearest.entries)
	e.Carried = []CarriedResult{}
	for _, c := range r.carried.entries {
		e.Carried = append(e.Carried, CarriedResult{
			Instance: instanceOf(c.Call),
			Tool:     mask.Title(toolIDOf(c.Call).name),
			Agent:    c.Call.Turn.Agent,
			Tokens:   c.Tokens,
			Requests: c.Requests,
			Cost:     c.Cost,
			IsFloor:  c.IsFloor,
		})
	}
}

// maxCostlyResults is how many results may be findings.
const maxCostlyResults = 3

// costlyResults are the findings among the results that cost most to carry.
func (r *rankings) costlyResults(total Price) (findings []Finding) {
	for _, c := range r.carried.entries {
		if !c.IsCostly(total.Cost) || len(findings) == maxCostlyResults {
			continue
		}
		call := instanceOf(c.Call)
		t := c.Call.Turn
		share := ratio(float64(c.Cost), float64(total.Cost))
		findings = append(findings, Finding{
			Kind: analysis.CostlyResult,
			Text: fmt.Sprintf("%s carried one result of about %s tokens through %d requests, for %s (%.0f%% of the cost): %s",
				mask.Title(t.Agent), humanize.Comma(c.Tokens), c.Requests, format.Dollars(&c.Cost, c.IsFloor), 100*share, call.Name),
			Run:       t.Run,
			Agent:     t.Agent,
			Session:   t.Session.ID,
			Since:     c.Call.Start.UTC(),
			Until:     c.Last.UTC(),
			Evidence:  Evidence{Subject: call.Name, Count: c.Requests, Tokens: c.Tokens, Cost: c.Cost, Share: share},
			Instances: []Instance{call},
		})
	}
	return findings
}

func rankedSliceOf(s *timeline.Slice, exchanges []analysis.Exchange, within model.TimeRange) RankedSlice {
	ranked := RankedSlice{
		Name:     s.Name,
		Category: s.Category,
		Agent:    s.Turn.Agent,
		Turn:     s.Turn.Title,
		Started:  s.Start.UTC(),
		Seconds:  secondsBetween(s.Start, s.End),
		Cost:     s.Sum.Cost,
		Ref:      s.Ref(),
	}
	if s.Category != timeline.LLM {
		return ranked
	}
	ranked.Request = exchangeOf(s, exchanges, within)
	if calls := ranked.Request.Calls; len(calls) > 0 {
		what, _, _ := strings.Cut(s.Name, ": ")
		ranked.Name = what + " → " + NameAll(calls)
	}
	return ranked
}

// exchangeOf describes a request, given those of its session.
func exchangeOf(s *timeline.Slice, exchanges []analysis.Exchange, within model.TimeRange) *Exchange {
	e := &Exchange{Model: s.Item.Request.Price.Model, Tokens: s.Sum.Tokens, Results: []Instance{}, Calls: []Instance{}}
	i := sort.Search(len(exchanges), func(i int) bool { return exchanges[i].Request.Start >= s.Start })
	for i < len(exchanges) && exchanges[i].Request.Start == s.Start && exchanges[i].Request != s.Item {
		i++
	}
	if i == len(exchanges) || exchanges[i].Request != s.Item {
		return e
	}
	e.Number = i + 1
	e.Prompted = exchanges[i].Prompted
	for _, call := range exchanges[i].Results {
		e.Results = append(e.Results, instanceOf(call))
	}
	for _, call := range exchanges[i].Calls {
		if within.End(call.Start) != 0 {
			e.Calls = append(e.Calls, instanceOf(call))
		}
	}
	return e
}

// NameAll names the first of one or more instances, and counts the others.
func NameAll(instances []Instance) string {
	if len(instances) == 1 {
		return instances[0].Name
	}
	return fmt.Sprintf("%s and %d more", instances[0].Name, len(instances)-1)
}

// toldApart gives the requests of a list names of their own. A name that is shared gets the request's
// number in its session, and one that still is gets its place in the list.
func toldApart(ranked []RankedSlice) []RankedSlice {
	ranked = append([]RankedSlice{}, ranked...)
	for _, byPlace := range []bool{false, true} {
		uses := map[string]int{}
		for i := range ranked {
			uses[ranked[i].Name]++
		}
		for i := range ranked {
			switch s := &ranked[i]; {
			case s.Request == nil || uses[s.Name] == 1:
			case byPlace:
				s.Name += fmt.Sprintf(" #%d", i+1)
			case s.Request.Number > 0:
				s.Name += fmt.Sprintf(" (request %d)", s.Request.Number)
			}
		}
	}
	return ranked
}
