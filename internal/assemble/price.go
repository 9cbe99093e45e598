package assemble

import (
	"cmp"
	"math"
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

func priceOf(f *fact.Fact, prices *pricing.Catalog) model.Price {
	return prices.Price(new(requestOf(f)))
}

func requestOf(f *fact.Fact) pricing.Request {
	return pricing.Request{
		Model:       f.Model,
		Provider:    f.Provider,
		Tier:        f.Tier,
		At:          model.Time(cmp.Or(f.At, f.Start, f.End)),
		Tokens:      f.Tokens,
		WebSearches: f.WebSearches,
		USOnly:      f.Is(fact.USOnly),
		IsSum:       f.Kind == fact.MetricPoint || f.Is(fact.IsSum),
		Cost:        f.Cost,
		CostIsGuess: f.Is(fact.GuessedCost),
		Window:      f.Window,
	}
}

// inferUsage completes the usage of a request that only telemetry reported, from its producer's cost.
func (it *item) inferUsage(prices *pricing.Catalog) {
	searched := it.Is(fact.Searched) && it.WebSearches == 0
	if searched && it.Tokens.Total() > 0 {
		it.WebSearches = 1 // Unless its cost says otherwise.
	}
	if it.Cost == 0 || it.Source&fact.FromTranscript != 0 {
		return
	}
	request := requestOf(&it.Fact)
	prices.Infer(&request, searched)
	it.Tokens = request.Tokens
	it.WebSearches = request.WebSearches
}

// inferFromCostPoints is inferUsage for metrics, which have tokens and dollars in separate series.
// The points of one export about one model describe the same requests. Where the catalog prices
// them, the producer's dollars move to the points of tokens, so that the two can be compared.
func inferFromCostPoints(points []*item, prices *pricing.Catalog) {
	type export struct {
		session, model string
		at             int64
	}
	exports := map[export][]*item{}
	for _, it := range points {
		key := export{it.turn.session.id, it.Model, it.End}
		exports[key] = append(exports[key], it)
	}

	for _, points := range exports {
		sum := requestOf(&points[0].Fact)
		sum.Tokens = model.Tokens{}
		sum.Cost = 0
		for _, it := range points {
			sum.Tokens.Add(it.Tokens)
			sum.Cost += it.Cost
		}
		stated := sum.Tokens.CacheWrite1h
		prices.Infer(&sum, false)
		total := prices.Price(&sum)
		if sum.Cost == 0 || total.Cost == 0 || total.ByProducer {
			continue
		}

		hourLong := sum.Tokens.CacheWrite1h - stated
		for _, it := range points {
			share := min(hourLong, it.Tokens.CacheWrite)
			it.Tokens.CacheWrite1h += share
			hourLong -= share
			it.Cost = 0
			fraction := float64(priceOf(&it.Fact, prices).Cost) / float64(total.Cost)
			it.Cost = model.Money(math.Round(float64(sum.Cost) * fraction))
		}
	}
}

// dropRepeatedSearches removes a transcript's note of the fees for some searches, where telemetry
// has reported the request that made them.
func (a *assembler) dropRepeatedSearches() {
	var reported []*item
	for t := range a.turns {
		for _, it := range t.items {
			if it.Kind == fact.Request && it.Is(fact.Searched) && it.Is(fact.HasUsage) {
				reported = append(reported, it)
			}
		}
	}
	if len(reported) == 0 {
		return
	}

	isRepeated := func(note *item) bool {
		if note.Source != fact.FromTranscript || note.WebSearches == 0 || note.Tokens.Total() > 0 {
			return false
		}
		return slices.ContainsFunc(reported, func(request *item) bool {
			return request.Start <= note.End && note.Start <= request.End
		})
	}
	for t := range a.turns {
		t.items = slices.DeleteFunc(t.items, isRepeated)
	}
}
