// Package alerts has the rules that say what the owner of some work should look at now.
// They read only sessions' summaries.
package alerts

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// The kinds of alert, besides those of findings.
const (
	Waiting       = "waiting"
	RunBudget     = "run_budget"
	dayBudget     = "day_budget"
	userBudget    = "user_budget"
	projectBudget = "project_budget"
	quota         = "quota"
	// Stop is that of a stop which an agent has asked for, during its grace period.
	Stop = "stop"
)

// alertLife is how long after its last evidence an alert is current.
const alertLife = time.Hour

// Surroundings are what the rules need beside the work that they judge.
type Surroundings struct {
	Today  *model.Result // All of the day's work. It is needed only for the budgets of a day.
	Quotas []report.QuotaLevel
	Stops  []control.Due
}

// A State is what the owner of the active work should look at now.
type State struct {
	Current []Current           `json:"current"` // The newest first.
	Budgets []Budget            `json:"budgets"`
	Quotas  []report.QuotaLevel `json:"quotas"`
	IsFloor bool                `json:"cost_is_floor"` // The cost of the work that was judged leaves something out.
}

// Current is an alert with what is needed to act on it.
type Current struct {
	report.Alert
	ID string `json:"id"` // It stays the same for as long as the alert is about the same thing.
	// For a budget that stops its work: the agents that it covers, and each session's number of turns.
	Members []control.Member `json:"members,omitempty"`
	Turns   map[string]int   `json:"turns,omitempty"`
}

// OfActive judges the active work.
func OfActive(active *model.Result, around Surroundings, rules *config.Alerts) *State {
	alerts := &State{Current: []Current{}, Budgets: budgetsOf(active, around.Today, rules), Quotas: around.Quotas}
	alerts.IsFloor = report.TotalPriceOf(active).IsFloor || around.Today != nil && report.TotalPriceOf(around.Today).IsFloor
	for _, a := range raise(active, around, active.Now.Add(-alertLife), rules) {
		sum := sha256.Sum256([]byte(a.key))
		current := Current{Alert: a.Alert, ID: hex.EncodeToString(sum[:8])}
		if a.covers != nil && rules.StopAtBudget {
			current.addMembers(active, a.covers)
		}
		alerts.Current = append(alerts.Current, current)
	}
	return alerts
}

func (a *Current) addMembers(active *model.Result, covers func(*model.SessionSummary) bool) {
	covered := &model.Result{Now: active.Now, StaleAfter: active.StaleAfter}
	a.Turns = map[string]int{}
	for _, s := range active.Sessions {
		if covers(s) {
			covered.Sessions = append(covered.Sessions, s)
			a.Turns[s.Session] += len(s.Turns)
		}
	}
	a.Members = control.Members(covered)
}

// OfStatus lists, for one run, all the alerts that it has had, and for any wider selection the current ones.
func OfStatus(v *model.Result, around Surroundings, rules *config.Alerts) []report.Alert {
	since := v.Now.Add(-alertLife)
	if v.Group != (model.Group{}) {
		since = 0
	}
	var alerts []report.Alert
	for _, a := range raise(v, around, since, rules) {
		alerts = append(alerts, a.Alert)
	}
	return alerts
}

// A raised alert has the same key for as long as it is about the same thing.
type raised struct {
	report.Alert
	key    string
	covers func(*model.SessionSummary) bool // Of a budget: the work that it covers.
}

func findingAlerts(v *model.Result, since model.Time) (alerts []raised) {
	for _, f := range report.FindingsOf(v, since) {
		if since != 0 && model.IsFuture(model.TimeOf(f.Since), v.Now.Add(alertLife)) {
			continue // It would stay current until that day.
		}
		alert := report.Alert{Kind: f.Kind, Run: f.Run, Agent: f.Agent, Text: f.Text, Since: f.Since}
		alerts = append(alerts, raised{Alert: alert, key: f.Key})
	}
	return alerts
}

// raise lists a view's alerts that have evidence since a moment, the newest first.
func raise(v *model.Result, around Surroundings, since model.Time, rules *config.Alerts) []raised {
	alerts := slices.Concat(
		findingAlerts(v, since),
		waitAlerts(v, rules.WaitingAfter.Duration),
		stopAlerts(v, around.Stops),
		quotaAlerts(around.Quotas, rules.QuotaPercent, v.Now),
	)
	if rules.RunBudget != nil {
		alerts = append(alerts, overBudget(v, since, *rules.RunBudget)...)
	}
	if today := around.Today; rules.DayBudget != nil {
		if a, passed := overspent(dayBudget, "today", *rules.DayBudget, today, today.Sessions, today.Range.From); passed {
			a.key = fmt.Sprint(dayBudget, " ", today.Range.From, " ", *rules.DayBudget)
			a.covers = func(*model.SessionSummary) bool { return true }
			alerts = append(alerts, a)
		}
	}
	alerts = append(alerts, overOwnBudgets(around.Today, rules)...)
	alerts = slices.DeleteFunc(alerts, func(a raised) bool { return slices.Contains(rules.Ignore, a.Kind) })
	for i := range alerts { // They name labels, which are stored unmasked.
		a := &alerts[i]
		a.Text = mask.Text(a.Text)
		a.Run = mask.Text(a.Run)
		a.Agent = mask.Text(a.Agent)
		a.Checkout = mask.Text(a.Checkout)
	}
	slices.SortFunc(alerts, func(a, b raised) int { return cmp.Or(b.Since.Compare(a.Since), strings.Compare(a.key, b.key)) })
	return alerts
}
