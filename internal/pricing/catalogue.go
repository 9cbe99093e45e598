package pricing

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:generate go run ./generate

//go:embed catalogue.txt
var catalogueText string

// A provider sells or makes models. Its models are decoded when they are first needed.
type provider struct {
	ID            string
	ProviderMatch *rule    `json:"provider_match"`
	ModelMatch    *rule    `json:"model_match"`
	Fallbacks     []string `json:"fallback_model_providers"`
	models        func() []*catalogModel
}

type catalogModel struct {
	ID       string
	Match    *rule
	Window   int64 `json:"context_window"`
	Prices   schedule
	Variants []period `json:"price_variants"`
	provider string
	row      string // See Price.Row.
}

// A period is some rates, and the dates or the hours of the day at which they apply.
type period struct {
	Constraint struct {
		StartDate string `json:"start_date"`
		StartTime string `json:"start_time"`
		EndTime   string `json:"end_time"`
	} `json:"Constraint"`
	When   map[string]string `json:"When"`
	Prices rates             `json:"Prices"`
}

func (p *period) appliesAt(at time.Time) bool {
	c := &p.Constraint
	if c.StartTime == "" {
		return c.StartDate == "" || at.UTC().Format(time.DateOnly) >= c.StartDate
	}
	clock := at.UTC().Format("15:04:05Z")
	if c.EndTime < c.StartTime {
		return clock >= c.StartTime || clock < c.EndTime
	}
	return clock >= c.StartTime && clock < c.EndTime
}

// A schedule lists periods. The last that applies is used.
type schedule []period

func (s *schedule) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, (*[]period)(s))
	}
	*s = make(schedule, 1)
	return json.Unmarshal(text, &(*s)[0].Prices)
}

type rates struct {
	Input        *rate `json:"input_mtok"`
	Output       *rate `json:"output_mtok"`
	CacheRead    *rate `json:"cache_read_mtok"`
	CacheWrite   *rate `json:"cache_write_mtok"`
	CacheWrite1h *rate `json:"cache_write_1h_mtok"`
	Reasoning    *rate `json:"output_reasoning_mtok"`
}

// A rate is dollars for a million tokens. A tier applies to the whole of a
// request whose prompt is longer than its start.
type rate struct {
	Base  float64 `json:"Base"`
	Tiers []struct {
		Start int64   `json:"Start"`
		Price float64 `json:"Price"`
	} `json:"Tiers"`
}

func (r *rate) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return json.Unmarshal(text, &r.Base)
	}
	type tiered rate
	return json.Unmarshal(text, (*tiered)(r))
}

// at returns the price for a prompt of some length, and the start of its tier, or zero.
func (r *rate) at(prompt int64) (price float64, start int64) {
	if r == nil {
		return 0, 0
	}
	price = r.Base
	for _, tier := range r.Tiers {
		if prompt > tier.Start && tier.Start >= start {
			price = tier.Price
			start = tier.Start
		}
	}
	return price, start
}

// providers decodes the catalogue. It has a paragraph for each provider: a line of JSON about
// the provider, then one for each model.
var providers = sync.OnceValue(func() (all []*provider) {
	for paragraph := range strings.SplitSeq(catalogueText, "\n\n") {
		header, body, _ := strings.Cut(paragraph, "\n")
		p := mustDecode[provider](header)
		p.models = sync.OnceValue(func() (models []*catalogModel) {
			for line := range strings.Lines(body) {
				m := mustDecode[catalogModel](line)
				m.provider = p.ID
				m.row = p.ID + "/" + m.ID
				models = append(models, m)
			}
			return models
		})
		all = append(all, p)
	}
	return all
})

func mustDecode[T any](line string) *T {
	value := new(T)
	if err := json.Unmarshal([]byte(line), value); err != nil {
		panic("price: the embedded catalogue is damaged: " + err.Error())
	}
	return value
}

func providerWhere(is func(*provider) bool) *provider {
	if i := slices.IndexFunc(providers(), is); i >= 0 {
		return providers()[i]
	}
	return nil
}

func providerNamed(name string) *provider {
	if p := providerWhere(func(p *provider) bool { return p.ID == name }); p != nil {
		return p
	}
	return providerWhere(func(p *provider) bool { return p.ProviderMatch.matches(name) })
}

func (p *provider) find(name string) *catalogModel {
	if p == nil {
		return nil
	}
	searched := []*provider{p}
	for _, fallback := range p.Fallbacks {
		searched = append(searched, providerNamed(fallback))
	}
	for _, p := range searched {
		for _, m := range p.models() {
			if m.Match.matches(name) {
				return m
			}
		}
	}
	return nil
}

// lookUp finds a model at whoever sold it, as far as the hint or the shape of
// the name tells, and else at its maker.
func lookUp(name, hint string) *catalogModel {
	name = windowSuffix.ReplaceAllString(strings.ToLower(name), "")
	if isOpaque(name) {
		return nil
	}
	last := lastSegment(name)
	plain := PlainName(name)
	seller := providerNamed(strings.ToLower(hint))
	if bedrockPrefix.MatchString(last) {
		seller = providerNamed("aws")
		name = last
	}

	maker := providerWhere(func(p *provider) bool { return p.ModelMatch.matches(plain) })
	prefix, rest, _ := strings.Cut(name, "/")
	candidates := []struct {
		provider *provider
		name     string
	}{
		{seller, name},
		{providerNamed(prefix), rest},
		{maker, last},
		{maker, plain},
	}

	for _, c := range candidates {
		if m := c.provider.find(c.name); m != nil {
			return m
		}
	}
	if rest == "" {
		return nil
	}
	return providerNamed("openrouter").find(name)
}
