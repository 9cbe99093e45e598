package report

import (
	"fmt"
	"slices"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// priceWarnings names each model, tier or fee that has no price.
func priceWarnings(work *model.Result) []string {
	type cause struct {
		model string
		gap   model.PriceGap
	}
	unpriced := map[cause]*model.Sum{}
	for _, s := range work.Sessions {
		for i := range s.Usage {
			if u := &s.Usage[i]; u.Unpriced > 0 {
				entry(unpriced, cause{u.Model, u.Gap}).Add(&u.Sum)
			}
		}
	}

	var warnings []string
	for c, sum := range unpriced {
		lack, remedy := describeGap(c.gap)
		warning := fmt.Sprintf("%s %s, so the cost leaves out %s; try hmz prices update, or %s in config.toml",
			c.model, lack, format.Count(sum.Unpriced, "token"), remedy)
		if sum.Claimed > 0 {
			warning += fmt.Sprintf(" (its producer puts it at $%.4f)", sum.Claimed.Dollars())
		}
		warnings = append(warnings, warning)
	}
	slices.Sort(warnings)
	return warnings
}

// describeGap says what a model lacks, and how the user can supply it.
func describeGap(gap model.PriceGap) (lack, remedy string) {
	switch {
	case gap.Tier != "":
		return fmt.Sprintf("has a price, but its tier %q has none", gap.Tier), "give the tier a factor"
	case gap.WebSearches:
		return "has a price, but its web searches have none", "give it a price with web_searches"
	case gap.Seller != "":
		return "has no price at " + gap.Seller, "give it a price or an alias"
	}
	return "has no price", "give it a price or an alias"
}
