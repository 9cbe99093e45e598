package report

import (
	"github.com/hmz/hmz/internal/model"
)

// Spending is what some requests used and cost.
type Spending struct {
	Requests       int64        `json:"requests"`
	FailedRequests int64        `json:"failed_requests"`
	Tokens         model.Tokens `json:"tokens"`
	Cost           *model.Money `json:"cost_usd"`      // Nil if none of it has a price.
	IsFloor        bool         `json:"cost_is_floor"` // Some of it has no price, or could not be read.
	UnpricedTokens int64        `json:"unpriced_tokens"`
	CacheHitRate   float64      `json:"cache_hit_rate"` // The fraction of the prompts that was read from a cache.
}

func spendingOf(sum *model.Sum) Spending {
	s := Spending{
		Requests:       sum.Requests,
		FailedRequests: sum.Failed,
		Tokens:         sum.Tokens,
		IsFloor:        sum.Unpriced > 0,
		UnpricedTokens: sum.Unpriced,
		CacheHitRate:   ratio(float64(sum.Tokens.CacheRead), float64(sum.Tokens.Prompt())),
	}
	if sum.Cost > 0 || sum.Unpriced == 0 {
		s.Cost = new(sum.Cost)
	}
	return s
}

// totalOf is spendingOf for a total, whose cost is a number even if only a floor.
func totalOf(work *model.Result, sum *model.Sum) Spending {
	s := spendingOf(sum)
	s.IsFloor = s.IsFloor || work.IsIncomplete()
	s.Cost = new(sum.Cost)
	return s
}

func addUsage(sum *model.Sum, s *model.SessionSummary) {
	for i := range s.Usage {
		sum.Add(&s.Usage[i].Sum)
	}
}

func spendingIn(work *model.Result) Spending {
	var sum model.Sum
	for _, s := range work.Sessions {
		addUsage(&sum, s)
	}
	return totalOf(work, &sum)
}

// Price is a cost where only the dollars matter.
type Price struct {
	Cost    model.Money `json:"cost_usd"`
	IsFloor bool        `json:"cost_is_floor,omitempty"`
}

func (p *Price) plus(other Price) {
	p.Cost = p.Cost.Plus(other.Cost)
	p.IsFloor = p.IsFloor || other.IsFloor
}

func (p *Price) add(s *model.SessionSummary) {
	p.IsFloor = p.IsFloor || s.Unread > 0
	for i := range s.Usage {
		p.Cost = p.Cost.Plus(s.Usage[i].Cost)
		p.IsFloor = p.IsFloor || s.Usage[i].Unpriced > 0
	}
}

// TotalPriceOf is what all of some work cost.
func TotalPriceOf(work *model.Result) Price {
	price := Price{IsFloor: work.IsIncomplete()}
	for _, s := range work.Sessions {
		price.add(s)
	}
	return price
}
