package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hmz/hmz/internal/pricing"
)

// PricesFile is the path of the downloaded prices, which need not exist.
func (s *Settings) PricesFile() string { return filepath.Join(s.Home, "prices.txt") }

// PriceSources returns the given URLs and files, or else those of the settings, which are relative
// to the data folder.
func (s *Settings) PriceSources(given []string) []string {
	from := s.Environment
	if len(given) == 0 {
		given = s.PricesFrom
		from.Here = s.Home
	}
	var places []string
	for _, place := range given {
		place = strings.TrimSpace(place)
		if !isHTTPURL(place) {
			place = from.Path(place)
		}
		places = append(places, place)
	}
	return places
}

// Catalog returns the prices that the settings and the data folder give.
func (s *Settings) Catalog() *pricing.Catalog {
	if s.Home == "" {
		return pricing.NewCatalog(s.Prices, s.Aliases)
	}
	return pricing.OpenCatalog(s.PricesFile(), s.Prices, s.Aliases)
}

// Prices returns a function that gives the current Catalog, so that a server agrees with the
// commands once the user has added a price or downloaded new ones.
func Prices(settings *Reloader) func() *pricing.Catalog {
	var mutex sync.Mutex
	var source *Settings
	var downloaded fileVersion
	var catalog *pricing.Catalog
	return func() *pricing.Catalog {
		mutex.Lock()
		defer mutex.Unlock()
		current := settings.Current()
		if version := versionOf(current.PricesFile()); current != source || version != downloaded {
			source = current
			downloaded = version
			catalog = current.Catalog()
		}
		return catalog
	}
}

// maxRate is far above any seller's dollars for a million tokens.
const maxRate = 1e5

func (s *Settings) checkPrices() error {
	for _, name := range slices.Sorted(maps.Keys(s.Prices)) {
		if err := checkPrice(name, s.Prices[name]); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Aliases)) {
		if strings.TrimSpace(s.Aliases[name]) == "" {
			return faultIn("aliases", name).withCause("the alias of %s is empty, and must name a model", name)
		}
	}
	return nil
}

func checkPrice(name string, price pricing.UserPrice) error {
	rates := map[string]*float64{
		"input": price.Input, "output": price.Output, "cache_read": price.CacheRead,
		"cache_write": price.CacheWrite, "cache_write_1h": price.CacheWrite1h, "web_searches": price.WebSearches,
	}
	maps.DeleteFunc(rates, func(_ string, dollars *float64) bool { return dollars == nil })
	hasOnlyTiers := len(rates) == 0 && len(price.Tiers) > 0
	if !hasOnlyTiers && (price.Input == nil || price.Output == nil) {
		return faultIn("prices", name).
			withCause("the price of %s needs input and output, in dollars for a million tokens", name)
	}
	for _, key := range slices.Sorted(maps.Keys(rates)) {
		if dollars := *rates[key]; !(dollars >= 0 && dollars <= maxRate) {
			return faultIn("prices", name, key).withCause(
				"the price of %s has %v, which is not between 0 and 100000 dollars for a million tokens", name, dollars)
		}
	}
	for _, tier := range slices.Sorted(maps.Keys(price.Tiers)) {
		if factor := price.Tiers[tier]; !(factor >= 0 && factor <= 100) {
			return faultIn("prices", name, "tiers", tier).
				withCause("the tier %s of %s has %v, which is not a factor between 0 and 100", tier, name, factor)
		}
	}
	if price.Window < 0 {
		return faultIn("prices", name, "context_window").withCause("the context_window of %s cannot be negative", name)
	}
	return nil
}
