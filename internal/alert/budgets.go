package alert

import (
	"context"
	"net/url"
	"time"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/view"
)

// A Budget is one that is set, and what has been spent against it.
type Budget struct {
	Per          string // run or day.
	Limit, Spent model.Money
}

// Budgets lists those that are set. A run's is held against the dearest that is going on.
func (m *Monitor) Budgets(ctx context.Context) (budgets []Budget, err error) {
	rules := m.rules()
	if rules.RunBudget != nil {
		v, err := m.app.View(ctx, url.Values{"active": {"true"}}, app.Newest)
		if err != nil {
			return nil, err
		}
		budgets = append(budgets, Budget{"run", model.Dollars(*rules.RunBudget), dearest(v)})
	}
	if rules.DayBudget != nil {
		today, err := m.app.View(ctx, url.Values{"start": {m.app.Now().Local().Format(time.DateOnly)}}, app.History)
		if err != nil {
			return nil, err
		}
		budget := Budget{Per: "day", Limit: model.Dollars(*rules.DayBudget)}
		for _, s := range today.Sessions {
			budget.Spent += costSince(s, today.Range.From, today.Now)
		}
		budgets = append(budgets, budget)
	}
	return budgets, nil
}

// dearest is the most that the latest stretch of any group has cost, if that is fresh.
func dearest(v *view.Result) (most model.Money) {
	stretches := view.StretchesBy(v.Sessions, v.Now+assemble.IdleGap)
	spent := map[view.Group]model.Money{}
	for _, s := range v.Sessions {
		group := view.GroupOf(&s.Labels)
		if own := stretches[group]; len(own) > 0 && own[len(own)-1].Last >= v.Now-fresh {
			spent[group] += costSince(s, own[len(own)-1].First, v.Now)
			most = max(most, spent[group])
		}
	}
	return most
}

func costSince(s *assemble.SessionSummary, from, now int64) (cost model.Money) {
	for i := range s.Usage {
		if counts(&s.Usage[i], from, now) {
			cost += s.Usage[i].Cost
		}
	}
	return cost
}
