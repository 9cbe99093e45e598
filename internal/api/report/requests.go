package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A Request accounts for a part of the cost: a model call, or a metric point
// that stands in for some.
type Request struct {
	At          time.Time    `json:"at"`
	ID          string       `json:"id"`
	Agent       string       `json:"agent"`
	Session     string       `json:"session"`
	Model       string       `json:"model"`
	Purpose     string       `json:"purpose"`
	Tokens      model.Tokens `json:"tokens"`
	Cost        *model.Money `json:"cost_usd"` // Nil if it has no price.
	Claimed     model.Money  `json:"producer_cost_usd,omitempty"`
	Sources     []string     `json:"sources"`
	PriceRow    string       `json:"price_row"`
	Tier        string       `json:"tier"`
	USOnly      bool         `json:"us_only"`
	WebSearches int64        `json:"web_searches"`
	Fees        model.Money  `json:"fees_usd"` // The part of the cost that is not for tokens.
	IsSum       bool         `json:"is_sum"`   // It stands for several calls, so the rates for long prompts do not apply.
}

// eachItem loads the trees of some work, and visits their selected turns and items.
func eachItem(work *model.Result, depth model.Depth, turn func(*model.Turn), item func(*model.Item)) error {
	for tree, err := range work.Trees(depth) {
		if err != nil {
			return err
		}
		for t := range tree.Turns {
			if !work.HoldsTurn(t) {
				continue
			}
			if t.Kind != model.Synthetic && work.Range.Meets(t.Start, t.Last) {
				turn(t)
			}
			for _, it := range t.Items {
				if work.Range.Holds(it.When) {
					item(it)
				}
			}
		}
	}
	return nil
}

// RequestsOf lists everything that the selected cost is the sum of, by time.
func RequestsOf(work *model.Result) ([]Request, error) {
	type sessionModel struct{ session, model string }
	metered := map[sessionModel]bool{} // Those whose metrics the query has kept.
	for _, s := range work.Sessions {
		if !s.Metered {
			continue
		}
		for i := range s.Usage {
			metered[sessionModel{s.Session, s.Usage[i].Model}] = true
		}
	}

	requests := []Request{}
	err := eachItem(work, model.MetadataOnly, func(*model.Turn) {}, func(it *model.Item) {
		sum := work.Range.Sum(it)
		if sum == (model.Sum{}) || sum.Failed > 0 {
			return
		}
		price := &it.Request.Price
		if it.Request.Sessionless && !metered[sessionModel{it.Turn.Session.ID, price.Model}] {
			return
		}
		// The texts are copied, or they would keep all of the tree's in memory.
		requests = append(requests, Request{
			At:          it.When.UTC(),
			ID:          strings.Clone(it.Request.ID),
			Agent:       strings.Clone(it.Turn.Agent),
			Session:     strings.Clone(it.Turn.Session.ID),
			Model:       price.Model,
			Purpose:     strings.Clone(it.Purpose),
			Tokens:      sum.Tokens,
			Cost:        spendingOf(&sum).Cost,
			Claimed:     it.Request.ProducerCost,
			Sources:     it.Sources.Names(),
			PriceRow:    price.Row,
			Tier:        cmp.Or(price.Tier, "standard"),
			USOnly:      it.Request.USOnly,
			WebSearches: it.Request.WebSearches,
			Fees:        price.Fees,
			IsSum:       it.Request.IsSum,
		})
	})
	slices.SortStableFunc(requests, func(a, b Request) int {
		return cmp.Or(a.At.Compare(b.At), strings.Compare(a.ID, b.ID))
	})
	return requests, err
}
