package pricelist

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// A Row is the prices of one model at one seller. Its JSON is that of a model in genai-prices.
type Row struct {
	ID       string   `json:"id"`
	Match    *Rule    `json:"match,omitempty"` // Nil if only the ID names the model.
	Window   int64    `json:"context_window,omitempty"`
	Prices   Schedule `json:"prices"`
	Variants []Period `json:"price_variants,omitempty"`
}

// Matches reports whether a lower-case name is one of the model's.
func (r *Row) Matches(name string) bool {
	if r.Match != nil {
		return r.Match.MatchesWhole(name)
	}
	return strings.EqualFold(withDashes(r.ID), withDashes(name))
}

func withDashes(name string) string { return strings.ReplaceAll(name, ".", "-") }

// RatesAt returns the standard rates at a moment.
func (r *Row) RatesAt(at time.Time) Rates {
	rates := r.Prices[0].Prices
	for _, period := range r.Prices {
		if period.Constraint.holdsAt(at) {
			rates = period.Prices
		}
	}
	return rates
}

// TierRates returns the rates of a service tier. A source dates a tier from when it began to
// list it, not from when it was first sold, so an earlier request takes the first rates listed.
func (r *Row) TierRates(tier string, at time.Time) (rates Rates, found bool) {
	for _, variant := range r.Variants {
		if variant.Tier() == tier && (!found || variant.Constraint.holdsAt(at)) {
			rates = variant.Prices
			found = true
		}
	}
	return rates.withDefaults(r.RatesAt(at)), found
}

// A Schedule lists periods. The last that applies is used.
type Schedule []Period

// UnmarshalJSON takes a list of periods, or the rates of the only one.
func (s *Schedule) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, (*[]Period)(s))
	}
	*s = make(Schedule, 1)
	return json.Unmarshal(text, &(*s)[0].Prices)
}

// MarshalJSON writes the shorter of the forms that UnmarshalJSON takes.
func (s Schedule) MarshalJSON() ([]byte, error) {
	if len(s) == 1 {
		return json.Marshal(s[0].Prices)
	}
	return json.Marshal([]Period(s))
}

// A Period is some rates, and when they apply.
type Period struct {
	Constraint Constraint     `json:"constraint,omitzero"`
	When       map[string]any `json:"when,omitempty"`
	Prices     Rates          `json:"prices"`
}

// Tier is the service tier that the period is for, or empty.
func (p *Period) Tier() string {
	if len(p.When) != 1 {
		return ""
	}
	service, _ := p.When["service_tier"].(string)
	processing, _ := p.When["processing"].(string)
	return cmp.Or(service, processing)
}

// A Constraint is a first day, or some hours of every day. Both are in UTC.
type Constraint struct {
	StartDate string `json:"start_date,omitempty"`
	StartTime string `json:"start_time,omitempty"`
	EndTime   string `json:"end_time,omitempty"`
}

// ClockLayout is the form of a Constraint's times.
const ClockLayout = "15:04:05Z"

func (c Constraint) holdsAt(at time.Time) bool {
	if c.StartTime == "" {
		return c.StartDate == "" || at.UTC().Format(time.DateOnly) >= c.StartDate
	}
	clock := at.UTC().Format(ClockLayout)
	if c.EndTime < c.StartTime {
		return clock >= c.StartTime || clock < c.EndTime
	}
	return clock >= c.StartTime && clock < c.EndTime
}
