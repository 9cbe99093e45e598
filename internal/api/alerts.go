package api

import (
	"cmp"
	"context"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/control"

	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/model"
)

// Alerts implements Service. It goes by the current settings, so that a budget can be raised while its run goes on.
func (l *Local) Alerts(ctx context.Context) (*alerts.State, error) {
	active, err := l.Select(ctx, Selection{Active: true})
	if err != nil {
		return nil, err
	}
	rules := &l.settings.Current().Alerts
	around, err := l.surroundings(ctx, active, rules)
	if err != nil {
		return nil, err
	}
	return alerts.OfActive(active, around, rules), nil
}

func (l *Local) surroundings(ctx context.Context, work *model.Result, rules *config.Alerts) (alerts.Surroundings, error) {
	today, todayErr := l.workOfDay(ctx, work, rules)
	quotas, err := l.quotaLevels(ctx, work.Now)
	around := alerts.Surroundings{Today: today, Quotas: quotas}
	if work.Range.AsOf == 0 && access.Of(ctx).Role == access.Admin {
		around.Stops = control.AllDue(l.startup.Home)
	}
	return around, cmp.Or(todayErr, err)
}

// workOfDay is all the work of the day on which some work is looked at, or nil if no rule needs it.
func (l *Local) workOfDay(ctx context.Context, work *model.Result, rules *config.Alerts) (*model.Result, error) {
	if rules.DayBudget == nil && len(rules.UserBudgets)+len(rules.ProjectBudgets) == 0 {
		return nil, nil
	}
	day := Selection{Everywhere: true, Start: Moment(work.Now.UTC().Local().Format(time.DateOnly))}
	if work.Range.AsOf != 0 {
		day.At = MomentOf(work.Range.AsOf.UTC())
	}
	return l.selectTotals(ctx, day)
}
