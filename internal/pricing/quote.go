package pricing

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// A Quote is the row that a name resolves to, as it stands at one moment.
type Quote struct {
	Model  string // The plain name.
	Row    string // Empty if it has no price.
	Seller string // Who sells it, if it has no price only because they do not list it.
	Source pricelist.Source
	Window int64
	Tiers  []TierQuote // The standard tier comes first.
}

// A TierQuote is the rates of one service tier.
type TierQuote struct {
	Name  string
	Rates pricelist.Rates
}

// Sources returns the latest edition of each source.
func (c *Catalog) Sources() []pricelist.Source { return c.list.Sources() }

// Quote resolves the name of a model, as a provider sells it if one is given.
func (c *Catalog) Quote(name, provider string, at time.Time) Quote {
	e := c.entry(name, provider)
	if e.used == nil {
		return Quote{Model: e.name, Seller: e.seller}
	}
	return e.used.quote(e.name, at)
}

// QuoteRow is Quote for the row that a model's requests were priced by.
func (c *Catalog) QuoteRow(name, row string, at time.Time) Quote {
	seller, id, _ := strings.Cut(row, "/")
	found := c.list.rowWhere(seller, func(r *pricelist.Row) bool { return r.ID == id })
	switch {
	case row == Free || row == Local:
		found = noCharge(row)
	case seller == own:
		return c.user[id].tariff(id, nil).quote(name, at)
	case found.Row == nil:
		return Quote{Model: name, Row: row}
	}
	t := newTariff(found, spellingKey(name))
	if key, isOwn := keyFor(c.user, name); isOwn {
		t.ownFactors = c.user[key].Tiers
	}
	return t.quote(name, at)
}

func (t *tariff) quote(name string, at time.Time) Quote {
	if t == nil {
		return Quote{Model: name}
	}
	q := Quote{Model: name, Row: t.name(), Source: t.source, Window: t.Window}
	var tiers []string
	if t.seller != "" {
		tiers = slices.AppendSeq(slices.Collect(maps.Keys(t.factors)), maps.Keys(t.ownFactors))
	}
	for _, variant := range t.Variants {
		tiers = append(tiers, variant.Tier())
	}
	slices.Sort(tiers)
	tiers = slices.DeleteFunc(slices.Compact(tiers), isStandard)

	for _, tier := range slices.Insert(tiers, 0, "standard") {
		rates, factor, _ := t.rates(tier, at)
		rates.Input = rates.Input.Times(factor)
		rates.Output = rates.Output.Times(factor)
		rates.CacheRead = rates.CacheRead.Times(factor)
		rates.CacheWrite = rates.CacheWrite.Times(factor)
		rates.CacheWrite1h = rates.CacheWrite1h.Times(factor)
		rates.Reasoning = rates.Reasoning.Times(factor)
		q.Tiers = append(q.Tiers, TierQuote{Name: tier, Rates: rates})
	}
	return q
}
