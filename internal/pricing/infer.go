package pricing

import (
	"math"

	"github.com/hmz/hmz/internal/model"
)

// rounding is how far a producer's figure may be from the exact cost.
const rounding = model.Money(500)

// Infer works out what a producer has put into its own cost without counting it: the cache writes
// that last an hour and, if it is known to have searched, the searches. It changes the request only
// if whole numbers of them account for the difference from the list price.
//
// For example, 4,000 cache writes are listed at $0.0150, and at $0.0240 if they last an hour. A
// producer's figure of $0.0195 means that 2,000 did. One of $0.05 is left to hmz doctor to report.
func (c *Catalog) Infer(request *Request, searched bool) {
	listed := c.entry(request.Model, request.Provider).listed
	if listed == nil || request.Cost == 0 || request.Tokens.CacheWrite1h > 0 {
		return
	}
	costWith := func(hourLong, searches int64) model.Money {
		trial := *request
		trial.Tokens.CacheWrite1h = hourLong
		trial.WebSearches = searches
		var price model.Price
		listed.charge(&trial, &price)
		return price.Cost
	}
	accountsFor := func(hourLong, searches int64) bool {
		difference := costWith(hourLong, searches) - request.Cost
		return max(difference, -difference) <= rounding
	}
	// needed is how many of something make up the difference, if a count of them cost so much.
	needed := func(base, withCount model.Money, count int64) int64 {
		if withCount <= base {
			return 0
		}
		return int64(math.Round(float64(request.Cost-base) / float64(withCount-base) * float64(count)))
	}

	writes := request.Tokens.CacheWrite
	if searched {
		for _, hourLong := range []int64{0, writes} {
			searches := needed(costWith(hourLong, 0), costWith(hourLong, 1), 1)
			if searches >= 0 && accountsFor(hourLong, searches) {
				request.Tokens.CacheWrite1h = hourLong
				request.WebSearches = searches
				return
			}
		}
	}
	searches := request.WebSearches
	hourLong := min(needed(costWith(0, searches), costWith(writes, searches), writes), writes)
	if hourLong > 0 && accountsFor(hourLong, searches) {
		request.Tokens.CacheWrite1h = hourLong
	}
}
