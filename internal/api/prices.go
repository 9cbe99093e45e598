package api

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
)

// A PricesRequest asks for the row that a model's name resolves to or, with no Model, for the rows
// of the selected work.
type PricesRequest struct {
	Selection
	Model    string
	Provider string // Who sells the Model, if not whoever its name suggests.
}

// Prices implements Service.
func (l *Local) Prices(ctx context.Context, request PricesRequest) (*report.Prices, error) {
	if name := strings.TrimSpace(request.Model); name != "" {
		return report.PriceOf(name, request.Provider, l.reader.Prices(), l.now()), nil
	}
	if request.Provider != "" {
		return nil, fmt.Errorf("%w: a provider needs a model", ErrInvalid)
	}
	work, err := l.selectTotals(ctx, request.orHistory())
	if err == nil {
		err = l.warnOfUnusedPrices(ctx, work)
	}
	if err != nil {
		return nil, err
	}
	return report.PricesOf(work, l.reader.Prices()), nil
}

// warnOfUnusedPrices adds a warning for each of the user's prices whose name is that of no model,
// listed or recorded. It looks beyond the selected work only if that leaves any.
func (l *Local) warnOfUnusedPrices(ctx context.Context, work *model.Result) error {
	prices := l.reader.Prices()
	if len(prices.Unlisted(modelsOf(work))) == 0 {
		return nil
	}
	history, err := l.selectTotals(ctx, Selection{Everywhere: true})
	if err != nil {
		return err
	}
	for _, name := range prices.Unlisted(modelsOf(history)) {
		work.PriceFaults = append(work.PriceFaults,
			fmt.Sprintf("your price for %s matches no model that is listed or recorded, so it is not used", name))
	}
	return nil
}

func modelsOf(work *model.Result) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range work.Sessions {
			for i := range s.Usage {
				if !yield(s.Usage[i].Model) {
					return
				}
			}
		}
	}
}
