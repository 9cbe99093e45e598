// Package pricing says what a request cost: by the user's price, else by the
// embedded catalogue's, else by the producer's own figure. It never guesses.
package pricing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/model"
)

// UserPrice is a price that the user gives, in dollars for a million tokens. Cache
// rates that are left out are the input rate.
type UserPrice struct {
	Input        *float64 `json:"Input" toml:"input"`
	Output       *float64 `json:"Output" toml:"output"`
	CacheRead    *float64 `json:"CacheRead" toml:"cache_read"`
	CacheWrite   *float64 `json:"CacheWrite" toml:"cache_write"`
	CacheWrite1h *float64 `json:"CacheWrite1h" toml:"cache_write_1h"`
	Window       int64    `json:"Window" toml:"context_window"`
}

// A Catalog prices requests. It is safe for concurrent use.
type Catalog struct {
	user    map[string]UserPrice
	aliases map[string]string

	mu    sync.RWMutex
	cache map[[2]string]entry // By name and provider.
}

// An entry is what a model's name resolves to: its plain name, and its prices if it has any.
type entry struct {
	name  string
	model *catalogModel
}

// NewCatalog combines the embedded catalogue with the user's prices and aliases.
func NewCatalog(user map[string]UserPrice, aliases map[string]string) *Catalog {
	return &Catalog{user: user, aliases: aliases, cache: map[[2]string]entry{}}
}

// Revision changes whenever a price may have.
func (c *Catalog) Revision() uint64 {
	settings, _ := json.Marshal([]any{c.user, c.aliases}) // The settings hold no NaN.
	return xxhash.Sum64String(catalogueText) ^ xxhash.Sum64(settings)
}

// ByProducer is the Row of a request that only its producer has priced.
const ByProducer = "producer"

// A Price is the price of one request, and where it came from.
type Price struct {
	Model  string // One name for all the spellings of a model.
	Priced bool
	Cost   model.Money
	Row    string // Such as "anthropic/claude-opus-5-5" or "own/my-model".
	Tier   string // Such as "priority" or "over 200000 tokens".
	Window int64
}

// A Request is what the price of a model call depends on.
type Request struct {
	Model    string
	Provider string // Who sold it, if that is known.
	Tier     string // The service tier, if any.
	At       model.Time
	Tokens   model.Tokens
	// IsSum says that the tokens are those of many calls, as in a metric point. The rates
	// for long prompts then do not apply.
	IsSum bool

	// These are the producer's own figures, or zero.
	Cost   model.Money // Used only if the catalog has no price.
	Window int64       // Outranks the catalog's.
}

// Price prices a request.
func (c *Catalog) Price(request *Request) Price {
	e := c.entry(request.Model, request.Provider)
	result := Price{Model: e.name, Window: request.Window}
	if e.model != nil {
		result.Window = cmp.Or(result.Window, e.model.Window)
		e.model.charge(request, &result)
	}
	if !result.Priced && request.Cost > 0 && !isOpaque(e.name) {
		result.Priced = true
		result.Cost = request.Cost
		result.Row = ByProducer
		result.Tier = ""
	}
	return result
}

// maxCached bounds the memory that invented model names can take.
const maxCached = 10_000

func (c *Catalog) entry(name, provider string) entry {
	key := [2]string{name, provider}
	c.mu.RLock()
	e, ok := c.cache[key]
	c.mu.RUnlock()
	if ok {
		return e
	}
	name = strings.Clone(name)
	provider = strings.Clone(provider)
	e = c.resolve(name, provider)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.cache) >= maxCached {
		clear(c.cache)
	}
	c.cache[[2]string{name, provider}] = e
	return e
}

func (c *Catalog) resolve(name, provider string) entry {
	if name == "" {
		return entry{name: "unknown"}
	}
	name = cmp.Or(c.aliases[name], c.aliases[PlainName(name)], name)
	e := entry{name: PlainName(name)}
	for _, spelling := range []string{name, e.name} {
		if user, ok := c.user[spelling]; ok {
			e.model = user.asModel(spelling)
			return e
		}
	}
	e.model = lookUp(name, provider)
	return e
}

func (p UserPrice) asModel(name string) *catalogModel {
	prices := rates{
		Input:        flat(p.Input),
		Output:       flat(p.Output),
		CacheRead:    flat(p.CacheRead),
		CacheWrite:   flat(p.CacheWrite),
		CacheWrite1h: flat(p.CacheWrite1h),
	}
	return &catalogModel{
		ID:       name,
		Window:   p.Window,
		Prices:   schedule{{Prices: prices}},
		provider: "own",
		row:      "own/" + name,
	}
}

// flat is a rate with no tiers, or nil for nil.
func flat(dollars *float64) *rate {
	if dollars == nil {
		return nil
	}
	return &rate{Base: *dollars}
}

// fastMode is what Anthropic's fast mode multiplies a price by. The catalogue
// does not have it; the factors are those that ccusage uses.
var fastMode = map[string]float64{"claude-opus-4-6": 6, "claude-opus-4-7": 6, "claude-opus-4-8": 2}

// charge fills in the cost of a request. If the model lacks a rate that the request needs,
// it leaves the request unpriced.
func (m *catalogModel) charge(request *Request, result *Price) {
	at := time.Unix(0, int64(request.At))
	r := m.Prices[0].Prices
	for i := range m.Prices {
		if m.Prices[i].appliesAt(at) {
			r = m.Prices[i].Prices
		}
	}

	factor := 1.0
	if tierRates, ok := m.variant(request.Tier, at); ok {
		r = tierRates.withDefaults(r)
		result.Tier = request.Tier
	} else if request.Tier == "fast" && m.provider != "own" {
		// Fast mode at a factor that we do not know has no price.
		factor = fastMode[result.Model]
		result.Tier = request.Tier
		if factor == 0 {
			return
		}
	}

	t := request.Tokens
	if r.Input == nil || r.Output == nil && t.Output > 0 {
		return
	}
	prompt := t.Prompt()
	if request.IsSum {
		prompt = 0 // A sum of requests says nothing of their length.
	}

	var microdollars float64
	add := func(tokens int64, r *rate) {
		price, _ := r.at(prompt)
		// The outer conversion forbids a fused multiply-add, whose result depends on the machine.
		microdollars += float64(float64(tokens) * price)
	}
	add(t.Input, r.Input)
	add(t.CacheRead, cmp.Or(r.CacheRead, r.Input))
	add(t.CacheWrite-t.CacheWrite1h, cmp.Or(r.CacheWrite, r.Input))
	add(t.CacheWrite1h, cmp.Or(r.CacheWrite1h, r.CacheWrite, r.Input))
	add(t.Output-t.Reasoning, r.Output)
	add(t.Reasoning, cmp.Or(r.Reasoning, r.Output))
	if _, start := r.Input.at(prompt); start > 0 {
		result.Tier = strings.TrimSpace(fmt.Sprintf("%s over %d tokens", result.Tier, start))
	}
	result.Priced = true
	result.Cost = model.Money(math.Round(microdollars * factor * 1000))
	result.Row = m.row
}

// variant finds the rates of a service tier. The catalogue dates a tier from when
// it began to list it, not from when it was first sold, so an earlier request
// takes the first rates listed.
func (m *catalogModel) variant(tier string, at time.Time) (r rates, found bool) {
	if tier == "" || tier == "default" {
		return r, false
	}
	for i := range m.Variants {
		v := &m.Variants[i]
		isTier := v.When["service_tier"] == tier || v.When["processing"] == tier
		if isTier && (!found || v.appliesAt(at)) {
			r = v.Prices
			found = true
		}
	}
	return r, found
}

// withDefaults takes from base each rate that r lacks.
func (r rates) withDefaults(base rates) rates {
	return rates{
		Input:        cmp.Or(r.Input, base.Input),
		Output:       cmp.Or(r.Output, base.Output),
		CacheRead:    cmp.Or(r.CacheRead, base.CacheRead),
		CacheWrite:   cmp.Or(r.CacheWrite, base.CacheWrite),
		CacheWrite1h: cmp.Or(r.CacheWrite1h, base.CacheWrite1h),
		Reasoning:    cmp.Or(r.Reasoning, base.Reasoning),
	}
}
