package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// Prices lists the rows that some work was priced by, or the row that one name resolves to.
type Prices struct {
	About
	Sources []pricelist.Source `json:"sources"`
	Models  []ModelPrice       `json:"models"`

	// These repeat the warnings that are about prices.
	Faults []string `json:"faults"`   // In the user's prices, or in the downloaded ones.
	Gaps   []string `json:"unpriced"` // What has no price.
}

// A ModelPrice is the row of a model at one seller.
type ModelPrice struct {
	Model  string            `json:"model"`
	Row    string            `json:"price_row"` // Empty if it has no price.
	Source *pricelist.Source `json:"source"`    // Nil if the row is from no list.
	Window int64             `json:"context_window"`
	Rates  []Rates           `json:"rates"` // As they are now. Those of the standard tier come first.

	// These are of the selected requests whose producer stated a cost too.
	Cost         model.Money `json:"checked_cost_usd"`
	ProducerCost model.Money `json:"producer_cost_usd"`
}

// Rates are dollars for a million tokens, and for a thousand searches.
type Rates struct {
	Tier         string  `json:"tier"`
	Over         int64   `json:"over_tokens"` // They hold for a prompt that is longer than this.
	Input        float64 `json:"input"`
	Output       float64 `json:"output"`
	CacheRead    float64 `json:"cache_read"`
	CacheWrite   float64 `json:"cache_write"`
	CacheWrite1h float64 `json:"cache_write_1h"`
	WebSearches  float64 `json:"web_searches"`
}

// costTolerance is the fraction by which hmz's cost may differ from a producer's with nothing said.
const costTolerance = 0.05

// Disagrees reports whether hmz's cost and the producer's are far apart.
func (p *ModelPrice) Disagrees() bool {
	return math.Abs(float64(p.Cost-p.ProducerCost)) > costTolerance*float64(p.ProducerCost)
}

// PricesOf lists the rows that some work was priced by.
func PricesOf(work *model.Result, catalog *pricing.Catalog) *Prices {
	type use struct{ model, row string }
	checks := map[use]*model.CostCheck{}
	for _, s := range work.Sessions {
		for i := range s.Usage {
			if u := &s.Usage[i]; u.Requests > 0 || u.Tokens.Total() > 0 {
				entry(checks, use{u.Model, u.PriceRow}).Add(u.Check)
			}
		}
	}

	prices := &Prices{
		About:   Describe(work),
		Sources: catalog.Sources(),
		Models:  []ModelPrice{},
		Faults:  append([]string{}, work.PriceFaults...),
		Gaps:    append([]string{}, priceWarnings(work)...),
	}
	for u, check := range checks {
		price := modelPriceOf(catalog.QuoteRow(u.model, u.row, work.Now.UTC()))
		price.Cost = check.Own
		price.ProducerCost = check.Producer
		prices.Models = append(prices.Models, price)
	}
	slices.SortFunc(prices.Models, func(a, b ModelPrice) int {
		return cmp.Or(strings.Compare(a.Model, b.Model), strings.Compare(a.Row, b.Row))
	})
	return prices
}

// PriceOf gives the row that a name resolves to, as a provider sells it if one is given.
func PriceOf(name, provider string, catalog *pricing.Catalog, now time.Time) *Prices {
	quote := catalog.Quote(name, provider, now)
	prices := &Prices{
		Sources: catalog.Sources(),
		Models:  []ModelPrice{modelPriceOf(quote)},
		Faults:  append([]string{}, catalog.Warnings()...),
		Gaps:    []string{},
	}
	if quote.Row == "" {
		lack, remedy := describeGap(model.PriceGap{Seller: quote.Seller})
		prices.Gaps = []string{fmt.Sprintf("%s %s; try hmz prices update, or %s in config.toml", name, lack, remedy)}
	}
	prices.About = About{Selection: name, Notes: []string{}, Warnings: append(slices.Clone(prices.Faults), prices.Gaps...)}
	return prices
}

func modelPriceOf(quote pricing.Quote) ModelPrice {
	price := ModelPrice{Model: quote.Model, Row: quote.Row, Window: quote.Window, Rates: []Rates{}}
	if quote.Source.Name != "" {
		price.Source = &quote.Source
	}
	for _, tier := range quote.Tiers {
		price.Rates = append(price.Rates, ratesOver(0, tier))
		if input := tier.Rates.Input; input != nil {
			for _, step := range input.Steps {
				price.Rates = append(price.Rates, ratesOver(step.Start, tier))
			}
		}
	}
	return price
}

func ratesOver(tokens int64, tier pricing.TierQuote) Rates {
	at := func(rate *pricelist.Rate) float64 {
		dollars, _ := rate.At(tokens + 1)
		return model.Dollars(dollars).Dollars() // Rounded, since it may be a product.
	}
	return Rates{
		Tier:         tier.Name,
		Over:         tokens,
		Input:        at(tier.Rates.Input),
		Output:       at(tier.Rates.Output),
		CacheRead:    at(tier.Rates.CacheRead),
		CacheWrite:   at(tier.Rates.CacheWrite),
		CacheWrite1h: at(tier.Rates.CacheWrite1h),
		WebSearches:  at(tier.Rates.WebSearches),
	}
}
