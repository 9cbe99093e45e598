package update

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// A Difference is a model whose rates are not the same in two places.
type Difference struct {
	Row    string `json:"row"`
	Before string `json:"before"` // Empty if it had no price.
	After  string `json:"after"`
}

// changes lists the rows of an edition that are priced otherwise after it than before.
func changes(edition, before, after pricelist.List, now time.Time) []Difference {
	oldPrices := pricing.NewCatalogWith(before, nil, nil)
	newPrices := pricing.NewCatalogWith(after, nil, nil)
	differences := []Difference{}
	seen := map[string]bool{}
	for _, section := range edition {
		for _, row := range section.Rows() {
			old := oldPrices.Quote(row.ID, section.Seller().ID, now)
			current := newPrices.Quote(row.ID, section.Seller().ID, now)
			if seen[current.Row] || current.Row == "" || reflect.DeepEqual(old.Tiers, current.Tiers) {
				continue
			}
			seen[current.Row] = true
			differences = append(differences, differenceOf(&old, &current))
		}
	}
	return differences
}

func differenceOf(old, current *pricing.Quote) Difference {
	d := Difference{Row: current.Row, After: describe(current.Tiers[0].Rates)}
	if old.Row == "" {
		return d
	}
	d.Before = describe(old.Tiers[0].Rates)
	if d.Before == d.After {
		d.After += ", with other rates for its tiers, long prompts or fees"
	}
	return d
}

// tolerance is the fraction by which two sources' rates may differ, as they do by rounding.
const tolerance = 0.02

// Disagreements lists the models whose standard rates differ between the sources of a list.
// Before is genai-prices' rates, and After is pi-ai's.
func Disagreements(list pricelist.List, now time.Time) []Difference {
	first := map[string][]*pricelist.Row{} // By seller.
	differences := []Difference{}
	seen := map[string]bool{}
	for _, section := range pricelist.Join(list) {
		seller := section.Seller().ID
		if section.Source.Name == pricelist.GenAIPrices {
			first[seller] = append(first[seller], section.Rows()...)
			continue
		}
		for _, row := range section.Rows() {
			name := seller + "/" + row.ID
			i := slices.IndexFunc(first[seller], func(r *pricelist.Row) bool { return r.Matches(strings.ToLower(row.ID)) })
			if i >= 0 && !seen[name] && !agreesAtSomeHour(first[seller][i], row.RatesAt(now), now) {
				theirs := first[seller][i].RatesAt(now)
				differences = append(differences, Difference{
					Row:    name,
					Before: describe(theirs),
					After:  describe(row.RatesAt(now)),
				})
			}
			seen[name] = true
		}
	}
	return differences
}

// agreesAtSomeHour allows for a row whose rates change through the day.
func agreesAtSomeHour(row *pricelist.Row, rates pricelist.Rates, now time.Time) bool {
	isClose := func(a, b *pricelist.Rate) bool {
		return a == nil || b == nil || math.Abs(a.Base-b.Base) <= tolerance*max(a.Base, b.Base)
	}
	for hour := range 24 {
		theirs := row.RatesAt(now.Add(time.Duration(hour) * time.Hour))
		if isClose(theirs.Input, rates.Input) && isClose(theirs.Output, rates.Output) &&
			isClose(theirs.CacheRead, rates.CacheRead) && isClose(theirs.CacheWrite, rates.CacheWrite) {
			return true
		}
	}
	return false
}

// describe gives the rates for input, output, cache reads and cache writes.
func describe(rates pricelist.Rates) string {
	var parts []string
	for _, rate := range []*pricelist.Rate{rates.Input, rates.Output, rates.CacheRead, rates.CacheWrite} {
		price, _ := cmp.Or(rate, rates.Input).At(0)
		parts = append(parts, fmt.Sprintf("%.6g", price))
	}
	return strings.Join(parts, " / ")
}
