package pricelist

import (
	"cmp"
	"encoding/json"
)

// Rates are dollars for a million tokens, and for a thousand searches or requests.
// A rate that the source does not give is nil.
type Rates struct {
	Input        *Rate `json:"input_mtok,omitempty"`
	Output       *Rate `json:"output_mtok,omitempty"`
	CacheRead    *Rate `json:"cache_read_mtok,omitempty"`
	CacheWrite   *Rate `json:"cache_write_mtok,omitempty"`
	CacheWrite1h *Rate `json:"cache_write_1h_mtok,omitempty"`
	Reasoning    *Rate `json:"output_reasoning_mtok,omitempty"`
	WebSearches  *Rate `json:"web_searches_kcount,omitempty"`
	Requests     *Rate `json:"requests_kcount,omitempty"`
}

// All lists the rates in a fixed order, nil or not.
func (r Rates) All() []*Rate {
	return []*Rate{
		r.Input, r.Output, r.CacheRead, r.CacheWrite, r.CacheWrite1h, r.Reasoning, r.WebSearches, r.Requests,
	}
}

// withDefaults takes from base each rate that r lacks.
func (r Rates) withDefaults(base Rates) Rates {
	return Rates{
		Input:        cmp.Or(r.Input, base.Input),
		Output:       cmp.Or(r.Output, base.Output),
		CacheRead:    cmp.Or(r.CacheRead, base.CacheRead),
		CacheWrite:   cmp.Or(r.CacheWrite, base.CacheWrite),
		CacheWrite1h: cmp.Or(r.CacheWrite1h, base.CacheWrite1h),
		Reasoning:    cmp.Or(r.Reasoning, base.Reasoning),
		WebSearches:  cmp.Or(r.WebSearches, base.WebSearches),
		Requests:     cmp.Or(r.Requests, base.Requests),
	}
}

// A Rate is a price that may rise with the length of the prompt.
type Rate struct {
	Base  float64 `json:"base"`
	Steps []Step  `json:"tiers"`
}

// A Step applies to the whole of a request whose prompt has more tokens than its start.
type Step struct {
	Start int64   `json:"start"`
	Price float64 `json:"price"`
}

// steppedRate is a Rate without its JSON methods.
type steppedRate Rate

// UnmarshalJSON takes a number, or a base with steps.
func (r *Rate) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return json.Unmarshal(text, &r.Base)
	}
	return json.Unmarshal(text, (*steppedRate)(r))
}

// MarshalJSON writes the shorter of the forms that UnmarshalJSON takes.
func (r *Rate) MarshalJSON() ([]byte, error) {
	if len(r.Steps) == 0 {
		return json.Marshal(r.Base)
	}
	return json.Marshal((*steppedRate)(r))
}

// At returns the price for a prompt of some length, and the start of its step, or zero.
func (r *Rate) At(prompt int64) (price float64, start int64) {
	if r == nil {
		return 0, 0
	}
	price = r.Base
	for _, step := range r.Steps {
		if prompt > step.Start && step.Start >= start {
			price = step.Price
			start = step.Start
		}
	}
	return price, start
}

// Times returns a multiple of the rate, or nil for nil.
func (r *Rate) Times(factor float64) *Rate {
	if r == nil {
		return nil
	}
	multiple := &Rate{Base: r.Base * factor}
	for _, step := range r.Steps {
		multiple.Steps = append(multiple.Steps, Step{Start: step.Start, Price: step.Price * factor})
	}
	return multiple
}
