package assemble

import (
	"maps"
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

// An account is the use of one model by a top-level session and its subagents.
type account struct{ Root, Model string }

// billing is what an account has, of all that decides how its metric points are billed.
type billing struct {
	HasRequests     bool
	HasPoints       bool
	HasProducerCost bool
}

// A runningTotal is the highest point of a cumulative series.
type runningTotal struct {
	Tokens model.Tokens
	Cost   model.Money
}

func (it *item) account() account {
	return account{Root: it.turn.session.root().id, Model: it.price.Model}
}

// with adds what one priced request or point says of its account.
func (b billing) with(it *item) billing {
	if it.Kind == fact.MetricPoint {
		b.HasPoints = true
		b.HasProducerCost = b.HasProducerCost || it.price.ByProducer
	} else if it.isBilled() {
		b.HasRequests = true
	}
	return b
}

// bill prices every request, and the metric points that stand in for requests.
//
// Invariant: each token counts once, however many kinds of telemetry report it. By now identify
// and pair have made one item of each request, and informParent has taken the usage off the spans
// that only add up their children's. What is left to settle here is requests against metrics:
//
//   - Requests win. If an account has any billed request, none of its metric points is billed:
//     a point is a sum, and nothing says which requests it covers.
//   - A cumulative point counts by how far it passes the highest earlier point of its series. A
//     repeated or lower point adds nothing.
//   - A price comes from the catalog, else from the producer's own figure, else the tokens are
//     reported as unpriced. They are never taken to be free.
//
// For example, a session's metrics give running totals of 100, 250 and 250 tokens for model A,
// and of 40 for model B, and its transcript has two requests to A with 100 and 150 tokens. A is
// billed 250 tokens by its requests, and B 40 by its point. Without the transcript A is billed
// 100, 150 and 0 by its points, which is the same total.
//
// Points that name no session cannot be settled within one tree. They are marked Sessionless,
// and the query drops those that their service has also reported request by request.
func (a *assembler) bill(prices *pricing.Catalog) {
	a.accounts = map[account]billing{}
	for _, sealed := range a.seal.Accounts {
		a.accounts[sealed.Account] = sealed.Billing
	}

	a.dropRepeatedSearches()
	var latest account // Spares the map most writes.
	var points []*item
	for t := range a.turns {
		root := t.session.root()
		for _, it := range t.items {
			switch it.Kind {
			case fact.MetricPoint:
				points = append(points, it)
			case fact.Request:
				it.inferUsage(prices)
				it.price = priceOf(&it.Fact, prices)
				if own := (account{root.id, it.price.Model}); it.isBilled() && own != latest {
					latest = own
					a.accounts[own] = a.accounts[own].with(it)
				}
			}
		}
	}
	a.billPoints(points, prices)

	for _, s := range a.ordered {
		s.dropRepeatedOutcomes()
	}
}

func (a *assembler) billPoints(points []*item, prices *pricing.Catalog) {
	highest := map[string]runningTotal{} // By series.
	maps.Copy(highest, a.seal.Highest)

	slices.SortFunc(points, compareItems)
	for _, it := range points {
		if it.Is(fact.Cumulative) {
			high := highest[it.Series]
			it.Tokens = it.Tokens.Since(high.Tokens)
			it.Cost = max(it.Cost-high.Cost, 0)
			high.Tokens.Add(it.Tokens)
			high.Cost += it.Cost
			highest[it.Series] = high
		}
	}
	inferFromCostPoints(points, prices)
	for _, it := range points {

		it.price = priceOf(&it.Fact, prices)
		if a.accounts[it.account()].HasRequests || it.Tokens.Total() == 0 && it.Cost == 0 {
			it.Flags &^= fact.HasUsage
		}
		a.accounts[it.account()] = a.accounts[it.account()].with(it)
	}

	// A producer reports tokens and dollars as separate series, so the dollars price the tokens.
	for _, it := range points {
		if !it.price.Priced && a.accounts[it.account()].HasProducerCost {
			it.price.Priced = true
			it.price.ByProducer = true
			it.price.Row = pricing.ByProducer
		}
	}
}

// isBilled reports whether the item is a request or a metric point that adds to the totals.
func (it *item) isBilled() bool {
	if it.Kind != fact.Request && it.Kind != fact.MetricPoint {
		return false
	}
	return it.Is(fact.HasUsage) && (it.Tokens.Total() > 0 || !it.Is(fact.Failed))
}

// dropRepeatedOutcomes removes a transcript's note of a side request's outcome where
// telemetry has reported the request itself.
func (s *session) dropRepeatedOutcomes() {
	var sideRequests []*item
	for _, t := range s.turns {
		for _, it := range t.items {
			if it.Kind == fact.Request && it.Purpose != "" && it.Source&fact.FromTranscript == 0 {
				sideRequests = append(sideRequests, it)
			}
		}
	}
	if len(sideRequests) == 0 {
		return
	}

	isRepeated := func(it *item) bool {
		if it.Kind != fact.Outcome || it.Source != fact.FromTranscript {
			return false
		}
		return slices.ContainsFunc(sideRequests, func(request *item) bool {
			return request.Purpose == it.Purpose && request.Start <= it.Start &&
				elapsed(request.End, it.Start) <= pairingSlack
		})
	}
	for _, t := range s.turns {
		t.items = slices.DeleteFunc(t.items, isRepeated)
	}
}
