package alerts

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A Budget is one that is set, and what has been spent against it.
type Budget struct {
	Per   string      `json:"per"` // run or day.
	Limit model.Money `json:"limit_usd"`
	Spent model.Money `json:"spent_usd"`
}

// budgetsOf lists those that are set. A run's is held against the most expensive run that is going on.
func budgetsOf(active, today *model.Result, rules *config.Alerts) []Budget {
	budgets := []Budget{}
	if rules.RunBudget != nil {
		budgets = append(budgets, Budget{Per: "run", Limit: model.Dollars(*rules.RunBudget), Spent: highestRunCost(active)})
	}
	if rules.DayBudget != nil {
		budget := Budget{Per: "day", Limit: model.Dollars(*rules.DayBudget)}
		for _, s := range today.Sessions {
			budget.Spent = budget.Spent.Plus(costSince(s, today.Range.From, today.Now))
		}
		budgets = append(budgets, budget)
	}
	return budgets
}

// highestRunCost is the most that the latest stretch of any group has cost, if that is recent.
func highestRunCost(v *model.Result) (most model.Money) {
	stretches := model.StretchesBy(v.Sessions, v.Now.Add(model.IdleGap))
	spent := map[model.Group]model.Money{}
	for _, s := range v.Sessions {
		group := model.GroupOf(&s.Labels)
		if own := stretches[group]; len(own) > 0 && own[len(own)-1].Last >= v.Now.Add(-alertLife) {
			spent[group] = spent[group].Plus(costSince(s, own[len(own)-1].First, v.Now))
			most = max(most, spent[group])
		}
	}
	return most
}

func costSince(s *model.SessionSummary, from, now model.Time) (cost model.Money) {
	for i := range s.Usage {
		if countsSince(&s.Usage[i], from, now) {
			cost = cost.Plus(s.Usage[i].Cost)
		}
	}
	return cost
}

// countsSince reports whether usage is of a time that began at from. What is dated more than
// a silence ahead is of no time yet, or it would count against every budget until then.
func countsSince(u *model.Usage, from, now model.Time) bool {
	return u.Bucket.Add(model.UsageBucket) > from && u.Bucket < now.Add(model.IdleGap)
}

// overspent describes a budget if some sessions of the work have passed it. Its Since is the
// quarter of an hour in which that happened, or from if that is later.
func overspent(
	kind, what string, budget float64, work *model.Result, sessions []*model.SessionSummary, from model.Time,
) (alert raised, passed bool) {
	var total model.Sum
	byQuarter := map[model.Time]model.Money{}
	hasSkipped := work.HasGaps()
	for _, s := range sessions {
		hasSkipped = hasSkipped || s.Unread > 0 && s.Last >= from || work.LateUsers[s.User]
		for i := range s.Usage {
			if u := &s.Usage[i]; countsSince(u, from, work.Now) {
				total.Add(&u.Sum)
				byQuarter[u.Bucket] = byQuarter[u.Bucket].Plus(u.Cost)
			}
		}
	}
	limit := model.Dollars(budget)
	if total.Cost <= limit {
		return alert, false
	}
	text := fmt.Sprintf("%s has cost %s since %s, past its budget of %s", what,
		format.Dollars(&total.Cost, total.Unpriced > 0 || hasSkipped),
		time.Unix(0, int64(from)).Format(format.DateMinute), format.Dollars(&limit, false))
	var spent model.Money
	for _, quarter := range slices.Sorted(maps.Keys(byQuarter)) {
		spent = spent.Plus(byQuarter[quarter])
		if spent > limit {
			from = max(from, quarter)
			break
		}
	}
	return raised{Alert: report.Alert{Kind: kind, Text: text, Since: from.UTC()}}, true
}

// overBudget judges each run, and the latest stretch of each other group.
func overBudget(v *model.Result, since model.Time, budget float64) (alerts []raised) {
	groups := map[model.Group][]*model.SessionSummary{}
	for _, s := range v.Sessions {
		groups[model.GroupOf(&s.Labels)] = append(groups[model.GroupOf(&s.Labels)], s)
	}
	for group, stretches := range model.StretchesBy(v.Sessions, v.Now.Add(model.IdleGap)) {
		latest := stretches[len(stretches)-1]
		a, passed := overspent(RunBudget, mask.Title(latest.ID()), budget, v, groups[group], latest.First)
		if passed && latest.Last >= since {
			a.Run = latest.ID()
			a.key = fmt.Sprintf("%s %q %q %v", RunBudget, group.Owner+group.Name, latest.ShortID(), budget)
			a.covers = func(s *model.SessionSummary) bool {
				return model.GroupOf(&s.Labels) == group && s.Last >= latest.First
			}
			alerts = append(alerts, a)
		}
	}
	return alerts
}

// overOwnBudgets judges each user's and each project's day.
func overOwnBudgets(today *model.Result, rules *config.Alerts) (alerts []raised) {
	if today == nil {
		return nil
	}
	judge := func(kind string, spenders []report.Spender) {
		for _, spender := range spenders {
			if spender.Budget == nil {
				continue
			}
			what := mask.Title(spender.Name)
			a, passed := overspent(kind, what, spender.Budget.Dollars(), today, spender.Sessions, today.Range.From)
			if passed {
				a.key = fmt.Sprintf("%s %q %d %d", kind, spender.Name, today.Range.From, *spender.Budget)
				alerts = append(alerts, a)
			}
		}
	}
	judge(userBudget, report.UsersOf(today, rules.UserBudgets))
	judge(projectBudget, report.ProjectsOf(today, rules.ProjectBudgets))
	return alerts
}
