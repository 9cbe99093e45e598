package analysis

import (
	"math"

	"github.com/hmz/hmz/internal/model"
)

// The classes of token, each of which has a rate of its own. Those of a prompt are in the order in which they lie in it.
const (
	cacheRead = iota
	cacheWrite1h
	cacheWrite
	uncached
	output
	classCount

	promptClasses = output
)

// A bill divides what one request paid for tokens among their classes.
type bill struct {
	tokens [classCount]int64
	paid   [classCount]model.Money // They add up to the request's cost without its fees.
	// rates are the Money for one token, also for the classes that the request did not use.
	rates [classCount]float64
}

// usualRates are those of the classes relative to each other, for a model whose own are not known.
var usualRates = [classCount]float64{cacheRead: 0.1, cacheWrite1h: 2, cacheWrite: 1.25, uncached: 1, output: 5}

func billOf(tree *model.SessionTree, request *model.Item) bill {
	t := request.Request.Tokens
	price := &request.Request.Price
	b := bill{rates: usualRates, tokens: [classCount]int64{
		cacheRead: t.CacheRead, cacheWrite1h: t.CacheWrite1h, cacheWrite: t.CacheWrite - t.CacheWrite1h,
		uncached: t.Input, output: t.Output,
	}}
	if price.Priced && !price.ByProducer {
		b.rates = listedRates(tree, request)
	}
	var listed float64
	for class, tokens := range b.tokens {
		listed += float64(tokens) * b.rates[class]
	}
	if listed == 0 {
		return bill{tokens: b.tokens}
	}

	// Rounding the running total, and not each part, keeps the sum exact.
	whole := max(price.Cost-price.Fees, 0)
	var running float64
	var given model.Money
	for class, tokens := range b.tokens {
		running += float64(tokens) * b.rates[class]
		upTo := min(model.Money(math.Round(float64(whole)*(running/listed))), whole)
		b.paid[class] = upTo - given
		given = upTo
	}
	for class := range b.rates {
		b.rates[class] *= float64(whole) / listed
	}
	return b
}

// listedRates asks the catalog for each rate with a prompt of the request's own length, which some rates depend on.
func listedRates(tree *model.SessionTree, request *model.Item) [classCount]float64 {
	t := request.Request.Tokens
	n := max(t.Prompt(), 1)
	perToken := func(tokens model.Tokens) float64 {
		price := tree.Reprice(request, tokens)
		return float64(price.Cost-price.Fees) / float64(n)
	}
	rates := [classCount]float64{
		cacheRead:    perToken(model.Tokens{CacheRead: n}),
		cacheWrite1h: perToken(model.Tokens{CacheWrite: n, CacheWrite1h: n}),
		cacheWrite:   perToken(model.Tokens{CacheWrite: n}),
		uncached:     perToken(model.Tokens{Input: n}),
	}
	written := max(t.Output, 1)
	withOutput := perToken(model.Tokens{Input: n, Output: written, Reasoning: t.Reasoning})
	rates[output] = max(withOutput-rates[uncached], 0) * float64(n) / float64(written)
	return rates
}
