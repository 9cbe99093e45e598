package pricing

import (
	"maps"

	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// This file has the parts of a bill that neither source lists. Anthropic's are from the API guide in
// Claude Code 2.1.358, but for fast mode on Opus 4.6 to 4.8, which is from ccusage. OpenAI's are
// those that pi-ai applies, and that genai-prices lists for each of GPT-6's earlier models.

// usOnlyFactor multiplies the price of tokens whose inference stays in the United States.
const usOnlyFactor = 1.1

// hourLongWriteFactor is what Claude's hour-long cache writes cost, as a multiple of its input.
const hourLongWriteFactor = 2

// webSearches is what Anthropic and OpenAI charge for a thousand searches.
var webSearches = &pricelist.Rate{Base: 10}

// fastMode is what Anthropic's fast mode multiplies a price by.
var fastMode = map[string]float64{
	"claude-opus-4-6":   6,
	"claude-opus-4-7":   6,
	"claude-opus-4-8":   2,
	"claude-opus-5":     2,
	"claude-opus-5-5":   2,
	"claude-fable-5-2":  2,
	"claude-mythos-5-2": 2,
}

// The factors of a maker's other tiers, for a model whose row has none.
var (
	claudeTiers = map[string]float64{"batch": 0.5, "priority": 1}
	gptTiers    = map[string]float64{"batch": 0.5, "flex": 0.5, "priority": 2, "fast": 2}
)

// samePrice names, for a model that no source lists, the one that its maker prices it as.
var samePrice = map[string]string{
	"claude-mythos-5-1": "claude-fable-5-1",
	"claude-mythos-5-2": "claude-fable-5-2",
}

// gptWithTiers matches the models that gptTiers holds for. Earlier ones had factors of their own.
var gptWithTiers = lazy.Regexp(`^gpt-(?:5-6|[6-9])`)

// knownFactors returns the factors of the tiers of a model, by its spellingKey.
func knownFactors(key string) map[string]float64 {
	factors := map[string]float64{}
	if isClaude(key) {
		maps.Copy(factors, claudeTiers)
	} else if gptWithTiers().MatchString(key) {
		maps.Copy(factors, gptTiers)
	}
	if factor, exists := fastMode[key]; exists {
		factors["fast"] = factor
	}
	return factors
}

// isStandard reports whether a tier is the ordinary one under some name.
func isStandard(tier string) bool {
	switch tier {
	case "", "default", "standard", "standard_only", "auto", "normal", "on_demand":
		return true
	}
	return false
}
