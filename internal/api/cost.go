package api

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
)

// Cost implements Service.
func (l *Local) Cost(ctx context.Context, request CostRequest) (*report.Cost, error) {
	zone, err := request.zone()
	if err != nil {
		return nil, err
	}
	by, err := l.dimensionsOf(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}

	costOf := func(work *model.Result) (*report.Cost, error) {
		err := l.warnOfUnusedPrices(ctx, work)
		if err == nil && by.Has("pr") {
			work.Deliverers, err = l.reader.Deliverers(ctx)
		}
		var requests []report.Request
		if err == nil && request.Requests {
			requests, err = report.RequestsOf(work) // First, so that the cost warns of what this cannot read.
		}
		if err != nil {
			return nil, err
		}
		cost := report.CostOf(work, by, zone)
		cost.Requests = requests
		cost.Cut(request.Page)
		return cost, nil
	}

	selection := request.orHistory()
	if request.Requests {
		return fromTrees(ctx, l, selection, costOf)
	}
	work, err := l.selectTotals(ctx, selection)
	if err != nil {
		return nil, err
	}
	return costOf(work)
}

func (l *Local) dimensionsOf(request CostRequest) (report.Dimensions, error) {
	by, err := report.ParseDimensions(request.By...)
	if err != nil {
		return nil, err
	}
	if text := cmp.Or(request.TicketPattern, l.settings.Current().TicketPattern); text != "" {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("the pattern of tickets: %w", err)
		}
		by.FindTickets(pattern)
	}
	return by, nil
}
