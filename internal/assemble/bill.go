package assemble

import (
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/pricing"
)

// bill prices every request, and the metric points that stand in for requests.
func (f *folding) bill(prices *pricing.Catalog) {
	type account struct {
		session *Session
		model   string
	}
	itemised := map[account]bool{}
	ownFigure := map[account]bool{}
	var points []*Item
	var latest account
	for t := range f.Turns {
		root := t.In.Root()
		for _, it := range t.Items {
			switch it.Kind {
			case fact.MetricPoint:
				points = append(points, it)
			case fact.Request:
				it.Price = prices.Price(it.Fact)
				if it.Counts() && latest != (account{root, it.Price.Model}) {
					latest = account{root, it.Price.Model}
					itemised[latest] = true
				}
			}
		}
	}
	for _, s := range f.Sessions {
		s.dropEchoes()
	}
	slices.SortFunc(points, compareItems)
	before := map[string]fact.Fact{}
	for _, it := range points {
		if it.Is(fact.Cumulative) {
			high := before[it.Series]
			it.Tokens = it.Tokens.Since(high.Tokens)
			it.Cost = max(it.Cost-high.Cost, 0)
			high.Tokens.Add(it.Tokens)
			high.Cost += it.Cost
			before[it.Series] = high
		}
		it.Price = prices.Price(it.Fact)
		key := account{it.Turn.In.Root(), it.Price.Model}
		if itemised[key] || it.Tokens.Total() == 0 && it.Cost == 0 {
			it.Flags &^= fact.HasUsage
		}
		ownFigure[key] = ownFigure[key] || it.Price.Row == pricing.ByProducer
	}
	// A producer reports tokens and dollars as separate series.
	for _, it := range points {
		if !it.Price.Priced && ownFigure[account{it.Turn.In.Root(), it.Price.Model}] {
			it.Price.Priced = true
			it.Price.Row = pricing.ByProducer
		}
	}
}

// dropEchoes removes a transcript's note of a side request's outcome where
// telemetry has reported the request itself.
func (s *Session) dropEchoes() {
	var reported []*Item
	for _, t := range s.Turns {
		for _, it := range t.Items {
			if it.Kind == fact.Request && it.Purpose != "" && it.Source&fact.FromTranscript == 0 {
				reported = append(reported, it)
			}
		}
	}
	for _, t := range s.Turns {
		t.Items = slices.DeleteFunc(t.Items, func(it *Item) bool {
			return it.Kind == fact.Outcome && it.Source == fact.FromTranscript && slices.ContainsFunc(reported, func(request *Item) bool {
				return request.Purpose == it.Purpose && request.Start <= it.Start && it.Start <= request.End+nearby
			})
		})
	}
}
