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

	"github.com/hmz/hmz/internal/fact"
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
	own     map[string]UserPrice
	aliases map[string]string

	mutex sync.RWMutex
	known map[[2]string]entry // By name and provider.
}

type entry struct {
	name  string
	model *catalogModel
}

// NewCatalog makes a book of the catalogue and the user's prices and aliases.
func NewCatalog(own map[string]UserPrice, aliases map[string]string) *Catalog {
	return &Catalog{own: own, aliases: aliases, known: map[[2]string]entry{}}
}

// Revision changes whenever a price may have.
func (b *Catalog) Revision() uint64 {
	settings, _ := json.Marshal([]any{b.own, b.aliases}) // The settings hold no NaN.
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

// Price prices a request or a metric point.
func (b *Catalog) Price(f *fact.Fact) Price {
	e := b.entry(f.Model, f.Provider)
	q := Price{Model: e.name, Window: f.Window}
	if e.model != nil {
		q.Window = cmp.Or(q.Window, e.model.Window)
		e.model.charge(f, &q)
	}
	if !q.Priced && f.Cost > 0 && !isOpaque(e.name) {
		q.Priced = true
		q.Cost = f.Cost
		q.Row = ByProducer
		q.Tier = ""
	}
	return q
}

// maxKnown bounds the memory that invented model names can take.
const maxKnown = 10_000

func (b *Catalog) entry(name, provider string) entry {
	key := [2]string{name, provider}
	b.mutex.RLock()
	e, ok := b.known[key]
	b.mutex.RUnlock()
	if ok {
		return e
	}
	name = strings.Clone(name)
	provider = strings.Clone(provider)
	e = b.resolve(name, provider)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.known) >= maxKnown {
		clear(b.known)
	}
	b.known[[2]string{name, provider}] = e
	return e
}

func (b *Catalog) resolve(name, provider string) entry {
	if name == "" {
		return entry{name: "unknown"}
	}
	name = cmp.Or(b.aliases[name], b.aliases[PlainName(name)], name)
	e := entry{name: PlainName(name)}
	for _, spelling := range []string{name, e.name} {
		if own, ok := b.own[spelling]; ok {
			e.model = &catalogModel{ID: spelling, provider: "own", row: "own/" + spelling, Window: own.Window, Prices: schedule{{Prices: rates{
				Input: flat(own.Input), Output: flat(own.Output), CacheRead: flat(own.CacheRead),
				CacheWrite: flat(own.CacheWrite), CacheWrite1h: flat(own.CacheWrite1h),
			}}}}
			return e
		}
	}
	e.model = lookUp(name, provider)
	return e
}

func flat(dollars *float64) *rate {
	if dollars == nil {
		return nil
	}
	return &rate{Base: *dollars}
}

// fastMode is what Anthropic's fast mode multiplies a price by. The catalogue
// does not have it; the factors are those that ccusage uses.
var fastMode = map[string]float64{"claude-opus-4-6": 6, "claude-opus-4-7": 6, "claude-opus-4-8": 2}

func (m *catalogModel) charge(f *fact.Fact, q *Price) {
	at := time.Unix(0, cmp.Or(f.At, f.Start, f.End))
	r := m.Prices[0].Prices
	for i := range m.Prices {
		if m.Prices[i].holds(at) {
			r = m.Prices[i].Prices
		}
	}
	factor := 1.0
	if tiered, ok := m.variant(f.Tier, at); ok {
		r = tiered.over(r)
		q.Tier = f.Tier
	} else if f.Tier == "fast" && m.provider != "own" {
		// Fast mode at a factor that we do not know has no price.
		factor = fastMode[q.Model]
		q.Tier = f.Tier
		if factor == 0 {
			return
		}
	}
	t := f.Tokens
	if r.Input == nil || r.Output == nil && t.Output > 0 {
		return
	}
	prompt := t.Prompt()
	if f.Kind == fact.MetricPoint {
		prompt = 0 // A sum of requests says nothing of their length.
	}
	var microdollars float64
	add := func(tokens int64, r *rate) {
		price, _ := r.at(prompt)
		microdollars += float64(float64(tokens) * price) // The conversion forbids a fused, machine-dependent result.
	}
	add(t.Input, r.Input)
	add(t.CacheRead, cmp.Or(r.CacheRead, r.Input))
	add(t.CacheWrite-t.CacheWrite1h, cmp.Or(r.CacheWrite, r.Input))
	add(t.CacheWrite1h, cmp.Or(r.CacheWrite1h, r.CacheWrite, r.Input))
	add(t.Output-t.Reasoning, r.Output)
	add(t.Reasoning, cmp.Or(r.Reasoning, r.Output))
	if _, start := r.Input.at(prompt); start > 0 {
		q.Tier = strings.TrimSpace(fmt.Sprintf("%s over %d tokens", q.Tier, start))
	}
	q.Priced = true
	q.Cost = model.Money(math.Round(microdollars * factor * 1000))
	q.Row = m.row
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
		if (v.When["service_tier"] == tier || v.When["processing"] == tier) && (!found || v.holds(at)) {
			r = v.Prices
			found = true
		}
	}
	return r, found
}

func (r rates) over(base rates) rates {
	return rates{
		cmp.Or(r.Input, base.Input), cmp.Or(r.Output, base.Output), cmp.Or(r.CacheRead, base.CacheRead),
		cmp.Or(r.CacheWrite, base.CacheWrite), cmp.Or(r.CacheWrite1h, base.CacheWrite1h), cmp.Or(r.Reasoning, base.Reasoning),
	}
}
