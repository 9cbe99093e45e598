package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/view"
)

// A Request accounts for a part of the cost: a model call, or a metric point
// that stands in for some.
type Request struct {
	At       time.Time    `json:"at"`
	ID       string       `json:"id"`
	Agent    string       `json:"agent"`
	Session  string       `json:"session"`
	Model    string       `json:"model"`
	Purpose  string       `json:"purpose"`
	Tokens   model.Tokens `json:"tokens"`
	Cost     *model.Money `json:"cost_usd"` // Nil if it has no price.
	Claimed  model.Money  `json:"producer_cost_usd,omitempty"`
	Sources  []string     `json:"sources"`
	PriceRow string       `json:"price_row"`
	Tier     string       `json:"tier"`
}

// eachItem folds a view's families, and visits what the view holds of them.
func eachItem(v *view.Result, depth storage.Depth, turn func(*assemble.Turn), item func(*assemble.Item)) error {
	for family, err := range v.Trees(depth) {
		if err != nil {
			return err
		}
		for t := range family.Turns {
			if !v.HoldsTurn(t) {
				continue
			}
			if t.TurnKind != assemble.Synthetic && v.Range.Meets(t.Start, t.Last) {
				turn(t)
			}
			for _, it := range t.Items {
				if v.Range.Holds(it.When()) {
					item(it)
				}
			}
		}
	}
	return nil
}

// RequestsOf lists everything that a view's cost is the sum of, by time.
func RequestsOf(v *view.Result) ([]Request, error) {
	metered := map[[2]string]bool{} // The sessions and models whose metrics the view has kept.
	for _, s := range v.Sessions {
		for i := 0; s.Metered && i < len(s.Usage); i++ {
			metered[[2]string{s.Session, s.Usage[i].Model}] = true
		}
	}
	requests := []Request{}
	err := eachItem(v, storage.MetadataOnly, func(*assemble.Turn) {}, func(it *assemble.Item) {
		sum := v.Range.Sum(it)
		if sum == (assemble.Sum{}) || sum.Failed > 0 || it.Is(fact.Sessionless) && !metered[[2]string{it.Turn.In.ID, it.Price.Model}] {
			return
		}
		requests = append(requests, Request{
			Time(it.When()), strings.Clone(cmp.Or(it.Alias, it.Key)), strings.Clone(it.Turn.Agent), strings.Clone(it.Turn.In.ID), it.Price.Model,
			strings.Clone(it.Purpose), sum.Tokens, spendingOf(&sum).Cost, it.Cost, it.Source.Names(), it.Price.Row, cmp.Or(it.Price.Tier, "standard"),
		})
	})
	slices.SortStableFunc(requests, func(a, b Request) int { return cmp.Or(a.At.Compare(b.At), strings.Compare(a.ID, b.ID)) })
	return requests, err
}
