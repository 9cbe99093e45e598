package pricing

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// UserPrice is a price that the user gives, in dollars for a million tokens. Cache rates that
// are left out are the input rate. One with no Input adds its other fields to the listed price.
type UserPrice struct {
	Input        *float64 `json:"Input" toml:"input"`
	Output       *float64 `json:"Output" toml:"output"`
	CacheRead    *float64 `json:"CacheRead" toml:"cache_read"`
	CacheWrite   *float64 `json:"CacheWrite" toml:"cache_write"`
	CacheWrite1h *float64 `json:"CacheWrite1h" toml:"cache_write_1h"`
	WebSearches  *float64 `json:"WebSearches" toml:"web_searches"` // For a thousand.
	Window       int64    `json:"Window" toml:"context_window"`

	Tiers map[string]float64 `json:"Tiers" toml:"tiers"` // What each multiplies the price by.
}

// own is the seller of the user's prices.
const own = "own"

// tariff makes the tariff of a price that the user has given under a name.
func (p UserPrice) tariff(name string, listed *tariff) *tariff {
	if p.Input == nil {
		if listed == nil {
			return nil
		}
		supplemented := *listed
		supplemented.ownFactors = p.Tiers
		return &supplemented
	}
	rates := pricelist.Rates{
		Input:        flat(p.Input),
		Output:       flat(p.Output),
		CacheRead:    flat(p.CacheRead),
		CacheWrite:   flat(p.CacheWrite),
		CacheWrite1h: flat(p.CacheWrite1h),
		WebSearches:  flat(p.WebSearches),
	}
	row := &pricelist.Row{ID: name, Window: p.Window, Prices: pricelist.Schedule{{Prices: rates}}}
	if listed != nil {
		row.Window = cmp.Or(row.Window, listed.Window)
	}
	t := newTariff(listing{Row: row, seller: own}, spellingKey(name))
	t.ownFactors = p.Tiers
	return t
}

// flat is a rate with no steps, or nil for nil.
func flat(dollars *float64) *pricelist.Rate {
	if dollars == nil {
		return nil
	}
	return &pricelist.Rate{Base: *dollars}
}

// keyFor returns the key of the user's table that stands for a model: its very name, or else its
// plain name, or else the first of its other spellings. A local copy stands only for itself.
func keyFor[V any](table map[string]V, name string) (key string, found bool) {
	for _, key := range []string{name, PlainName(name)} {
		if _, found := table[key]; found {
			return key, true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		prefix, _, _ := strings.Cut(key, "/")
		if spellingKey(key) == spellingKey(name) && !localRuntime().MatchString(strings.ToLower(prefix)) {
			return key, true
		}
	}
	return "", false
}

// Unlisted returns the names of the user's prices that are no spelling of a listed model, nor of
// one of the models that are given.
func (c *Catalog) Unlisted(models iter.Seq[string]) []string {
	if len(c.user) == 0 {
		return nil
	}
	used := map[string]bool{}
	for _, name := range slices.Compact(slices.Sorted(models)) {
		used[spellingKey(name)] = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.user)), func(name string) bool {
		return used[spellingKey(name)] || c.entry(name, "").listed != nil
	})
}

// lowestRate is far below any seller's rate for a million tokens, and above any for one token.
const lowestRate = 0.001

// Warnings says what is wrong with the prices themselves, whatever has been recorded.
func (c *Catalog) Warnings() []string {
	var warnings []string
	if c.fault != nil {
		warnings = append(warnings, c.fault.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(c.user)) {
		price := c.user[name]
		for _, rate := range []*float64{price.Input, price.Output, price.CacheWrite, price.CacheWrite1h} {
			if rate != nil && *rate > 0 && *rate < lowestRate {
				warnings = append(warnings, fmt.Sprintf(
					"your price for %s has %s, which looks like dollars for one token; for a million, write %.6g",
					name, strconv.FormatFloat(*rate, 'f', -1, 64), *rate*1e6))
				break
			}
		}
	}
	return warnings
}
