// Package alert says what a run's owner should look at now, sends that to a
// webhook, and stops the runs that pass their budget. It reads only cached sums.
package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/view"
)

// The kinds of alert, besides those of findings.
const (
	waiting   = "waiting"
	runBudget = "run_budget"
	dayBudget = "day_budget"
)

const (
	// fresh is how long after its last evidence an alert is current.
	fresh = int64(time.Hour)
	// abandoned is when nobody is taken to be coming back to answer a wait.
	abandoned = int64(24 * time.Hour)
)

// A raised alert has the same key for as long as it is about the same thing.
type raised struct {
	report.Alert
	key   string
	stops func(*assemble.SessionSummary) bool // Of a budget: the work that it covers.
}

func findings(v *view.Result, since int64) (alerts []raised) {
	for _, f := range analysis.Findings(v, since) {
		if since != 0 && view.IsFuture(f.Since.UnixNano(), v.Now+fresh) {
			continue // It would stay current until that day.
		}
		alerts = append(alerts, raised{Alert: report.Alert{Kind: f.Kind, Run: f.Run, Agent: f.Agent, Text: f.Text, Since: f.Since}, key: f.Key})
	}
	return alerts
}

func waits(v *view.Result, after time.Duration) (alerts []raised) {
	for _, s := range v.Sessions {
		w := s.Wait
		if w == nil || s.Person || view.IdleFor(s.Last, v.Now) >= abandoned || after > 0 && v.Now-w.Start < int64(after) {
			continue
		}
		text := mask.Title(s.Agent) + " is waiting on a person"
		if about := cmp.Or(w.Title, w.Name); about != "" {
			text += ": " + mask.Title(about)
		}
		alerts = append(alerts, raised{
			Alert: report.Alert{Kind: waiting, Run: s.Run, Agent: s.Agent, Text: text, Since: report.Time(w.Start)},
			key:   fmt.Sprintf("%s %q %d", waiting, s.Session, w.Start),
		})
	}
	return alerts
}

// counts reports whether usage is of a time that began at from. What is dated more than
// a silence ahead is of no time yet, or it would count against every budget until then.
func counts(u *assemble.Usage, from, now int64) bool {
	return u.Bucket+assemble.UsageBucket > from && u.Bucket < now+assemble.IdleGap
}

// overspent describes a budget if some usage has passed it. Its Since is the
// quarter of an hour in which that happened, or from if that is later.
func overspent(kind, what string, budget float64, shares []*assemble.SessionSummary, from, now int64) (alert raised, passed bool) {
	var total assemble.Sum
	byQuarter := map[int64]model.Money{}
	for _, s := range shares {
		for i := range s.Usage {
			if u := &s.Usage[i]; counts(u, from, now) {
				total.Add(&u.Sum)
				byQuarter[u.Bucket] += u.Cost
			}
		}
	}
	limit := model.Dollars(budget)
	if total.Cost <= limit {
		return alert, false
	}
	text := fmt.Sprintf("%s has cost %s since %s, past its budget of %s", what,
		format.Dollars(&total.Cost, total.Unpriced > 0), time.Unix(0, from).Format("2006-01-02 15:04"), format.Dollars(&limit, false))
	var spent model.Money
	for _, quarter := range slices.Sorted(maps.Keys(byQuarter)) {
		spent += byQuarter[quarter]
		if spent > limit {
			from = max(from, quarter)
			break
		}
	}
	return raised{Alert: report.Alert{Kind: kind, Text: text, Since: report.Time(from)}}, true
}

// overBudget judges each run, and the latest stretch of each other group.
func overBudget(v *view.Result, since int64, budget float64) (alerts []raised) {
	groups := map[view.Group][]*assemble.SessionSummary{}
	for _, s := range v.Sessions {
		groups[view.GroupOf(&s.Labels)] = append(groups[view.GroupOf(&s.Labels)], s)
	}
	for group, stretches := range view.StretchesBy(v.Sessions, v.Now+assemble.IdleGap) {
		latest := stretches[len(stretches)-1]
		if a, passed := overspent(runBudget, mask.Title(latest.ID()), budget, groups[group], latest.First, v.Now); passed && latest.Last >= since {
			a.Run = latest.ID()
			a.key = fmt.Sprintf("%s %q %q %v", runBudget, group.Name, latest.ID(), budget)
			a.stops = func(s *assemble.SessionSummary) bool {
				return view.GroupOf(&s.Labels) == group && s.Last >= latest.First
			}
			alerts = append(alerts, a)
		}
	}
	return alerts
}

// raise lists a view's alerts that have evidence since a moment, the newest first.
// Today is all of the day's work, and is needed only for a budget of a day.
func raise(v, today *view.Result, since int64, rules *config.Alerts) []raised {
	alerts := append(findings(v, since), waits(v, rules.WaitingAfter.Duration)...)
	if rules.RunBudget != nil {
		alerts = append(alerts, overBudget(v, since, *rules.RunBudget)...)
	}
	if rules.DayBudget != nil {
		if a, passed := overspent(dayBudget, "today", *rules.DayBudget, today.Sessions, today.Range.From, v.Now); passed {
			a.key = fmt.Sprint(dayBudget, " ", today.Range.From, " ", *rules.DayBudget)
			a.stops = func(*assemble.SessionSummary) bool { return true }
			alerts = append(alerts, a)
		}
	}
	alerts = slices.DeleteFunc(alerts, func(a raised) bool { return slices.Contains(rules.Ignore, a.Kind) })
	for i := range alerts { // They name labels, which are stored unmasked.
		a := &alerts[i]
		a.Text = mask.Text(a.Text)
		a.Run = mask.Text(a.Run)
		a.Agent = mask.Text(a.Agent)
	}
	slices.SortFunc(alerts, func(a, b raised) int { return cmp.Or(b.Since.Compare(a.Since), strings.Compare(a.key, b.key)) })
	return alerts
}
