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
	waiting   = "waiting"
	RunBudget = "run_budget"
	dayBudget = "day_budget"
)

const (
	// alertLife is how long after its last evidence an alert is current.
	alertLife = time.Hour
	// abandonedAfter is when nobody is taken to be coming back to answer a wait.
	abandonedAfter = 24 * time.Hour
)

// A State is what the owner of the active work should look at now.
type State struct {
	Current []Current `json:"current"` // The newest first.
	Budgets []Budget  `json:"budgets"`
}

// Current is an alert with what is needed to act on it.
type Current struct {
	report.Alert
	ID string `json:"id"` // It stays the same for as long as the alert is about the same thing.
	// For a budget that stops its work: the agents that it covers, and each session's number of turns.
	Members []control.Member `json:"members,omitempty"`
	Turns   map[string]int   `json:"turns,omitempty"`
}

// OfActive judges the active work. Today is all of the day's work, and is needed only for a day's budget.
func OfActive(active, today *model.Result, rules *config.Alerts) *State {
	alerts := &State{Current: []Current{}, Budgets: budgetsOf(active, today, rules)}
	for _, a := range raise(active, today, active.Now.Add(-alertLife), rules) {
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
	covered := &model.Result{Now: active.Now}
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
func OfStatus(v, today *model.Result, rules *config.Alerts) []report.Alert {
	since := v.Now.Add(-alertLife)
	if v.Group != (model.Group{}) {
		since = 0
	}
	var alerts []report.Alert
	for _, a := range raise(v, today, since, rules) {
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
		alerts = append(alerts, raised{Alert: report.Alert{Kind: f.Kind, Run: f.Run, Agent: f.Agent, Text: f.Text, Since: f.Since}, key: f.Key})
	}
	return alerts
}

func waitAlerts(v *model.Result, after time.Duration) (alerts []raised) {
	for _, s := range v.Sessions {
		w := s.Wait
		if w == nil || s.Person || model.IdleFor(s.Last, v.Now) >= abandonedAfter || after > 0 && v.Now.Sub(w.Start) < after {
			continue
		}
		text := mask.Title(s.Agent) + " is waiting on a person"
		if about := cmp.Or(w.Title, w.Name); about != "" {
			text += ": " + mask.Title(about)
		}
		alerts = append(alerts, raised{
			Alert: report.Alert{Kind: waiting, Run: s.Run, Agent: s.Agent, Text: text, Since: w.Start.UTC()},
			key:   fmt.Sprintf("%s %q %d", waiting, s.Session, w.Start),
		})
	}
	return alerts
}

// raise lists a view's alerts that have evidence since a moment, the newest first.
// Today is all of the day's work, and is needed only for a budget of a day.
func raise(v, today *model.Result, since model.Time, rules *config.Alerts) []raised {
	alerts := append(findingAlerts(v, since), waitAlerts(v, rules.WaitingAfter.Duration)...)
	if rules.RunBudget != nil {
		alerts = append(alerts, overBudget(v, since, *rules.RunBudget)...)
	}
	if rules.DayBudget != nil {
		if a, passed := overspent(dayBudget, "today", *rules.DayBudget, today.Sessions, today.Range.From, v.Now); passed {
			a.key = fmt.Sprint(dayBudget, " ", today.Range.From, " ", *rules.DayBudget)
			a.covers = func(*model.SessionSummary) bool { return true }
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
