package pricing

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// A tariff is all that one model costs at one seller.
type tariff struct {
	listing
	key        string             // The model's spellingKey.
	factors    map[string]float64 // Of the tiers that the row has no rates for.
	ownFactors map[string]float64 // The user's, which outrank the row's rates.
}

// newTariff returns nil for a listing with no row.
func newTariff(l listing, key string) *tariff {
	if l.Row == nil {
		return nil
	}
	return &tariff{listing: l, key: key, factors: knownFactors(key)}
}

// isListed reports whether the rates are a source's. The others hold for any tier.
func (t *tariff) isListed() bool { return t.source.Name != "" }

// rates returns the rates of a tier at a moment, and what to multiply those for tokens by.
func (t *tariff) rates(tier string, at time.Time) (rates pricelist.Rates, factor float64, found bool) {
	rates = t.RatesAt(at)
	if isStandard(tier) {
		return t.completed(rates), 1, true
	}
	if factor, found = t.ownFactors[tier]; found {
		return t.completed(rates), factor, true
	}
	if tierRates, listed := t.TierRates(tier, at); listed {
		return t.completed(tierRates), 1, true
	}
	isTierOfItsOwn := strings.HasSuffix(t.key, "-"+tier) // Such as a reseller's "opus-5-fast".
	if factor, found = t.factors[tier]; found && !isTierOfItsOwn {
		return t.completed(rates), factor, true
	}
	return t.completed(rates), 1, isTierOfItsOwn || !t.isListed()
}

// completed fills in the rates that a row leaves out.
func (t *tariff) completed(r pricelist.Rates) pricelist.Rates {
	if isClaude(t.key) && t.isListed() && r.CacheWrite1h == nil {
		r.CacheWrite1h = r.Input.Times(hourLongWriteFactor)
	}
	if isClaude(t.key) || strings.HasPrefix(t.key, "gpt-") {
		r.WebSearches = cmp.Or(r.WebSearches, webSearches)
	}
	r.CacheRead = cmp.Or(r.CacheRead, r.Input)
	r.CacheWrite = cmp.Or(r.CacheWrite, r.Input)
	r.CacheWrite1h = cmp.Or(r.CacheWrite1h, r.CacheWrite)
	r.Reasoning = cmp.Or(r.Reasoning, r.Output)
	return r
}

// charge fills in the cost of a request. If the tariff lacks a rate that the request needs,
// it leaves the request unpriced.
func (t *tariff) charge(request *Request, result *model.Price) {
	tier := strings.ToLower(request.Tier)
	rates, factor, found := t.rates(tier, request.At.UTC())
	if !isStandard(tier) {
		result.Tier = request.Tier
	}
	switch {
	case rates.Input == nil || rates.Output == nil && request.Tokens.Output > 0:
		return
	case !found:
		result.Gap.Tier = strings.Clone(request.Tier) // A summary keeps it.
		return
	case rates.WebSearches == nil && request.WebSearches > 0 && t.isListed():
		result.Gap.WebSearches = true
		return
	}
	if request.USOnly && t.seller != bedrock { // Bedrock's regional rows include it.
		factor *= usOnlyFactor
	}

	prompt := request.Tokens.Prompt()
	if request.IsSum {
		prompt = 0 // A sum of requests says nothing of their length.
	}
	if _, start := rates.Input.At(prompt); start > 0 {
		result.Tier = strings.TrimSpace(fmt.Sprintf("%s over %d tokens", result.Tier, start))
	}
	result.Priced = true
	result.Row = t.name()
	result.Fees = feesOf(request, &rates)
	result.Cost = result.Fees + model.Money(math.Round(microdollars(request.Tokens, &rates, prompt)*factor*1000))
}

func microdollars(t model.Tokens, rates *pricelist.Rates, prompt int64) (sum float64) {
	add := func(tokens int64, rate *pricelist.Rate) {
		price, _ := rate.At(prompt)
		// The outer conversion forbids a fused multiply-add, whose result depends on the machine.
		sum += float64(float64(tokens) * price)
	}
	add(t.Input, rates.Input)
	add(t.CacheRead, rates.CacheRead)
	add(t.CacheWrite-t.CacheWrite1h, rates.CacheWrite)
	add(t.CacheWrite1h, rates.CacheWrite1h)
	add(t.Output-t.Reasoning, rates.Output)
	add(t.Reasoning, rates.Reasoning)
	return sum
}

// feesOf is what a request costs beside its tokens.
func feesOf(request *Request, rates *pricelist.Rates) model.Money {
	searches, _ := rates.WebSearches.At(0)
	fees := model.Dollars(searches/1000) * model.Money(request.WebSearches)
	if requests, _ := rates.Requests.At(0); !request.IsSum {
		fees += model.Dollars(requests / 1000)
	}
	return fees
}
