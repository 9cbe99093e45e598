package config

import (
	"net/url"
	"slices"
	"strings"
)

// AlertKinds lists what an alert can be about.
var AlertKinds = []string{
	"cache_miss", "collision", "day_budget", "failed", "loop",
	"lopsided", "project_budget", "quota", "retry_storm", "run_budget", "stall", "stop", "user_budget", "waiting",
}

// Alerts says what raises an alert, and where it goes.
type Alerts struct {
	Webhook      string   `toml:"webhook"`
	Desktop      bool     `toml:"desktop"` // Whether a server shows them as notifications.
	QuotaPercent float64  `toml:"quota_percent"`
	RunBudget    *float64 `toml:"run_budget"` // Dollars.
	DayBudget    *float64 `toml:"day_budget"`
	// These are dollars a day, by name. The name * stands for each one that is not named.
	UserBudgets    map[string]float64 `toml:"user_budgets"`
	ProjectBudgets map[string]float64 `toml:"project_budgets"`

	StopAtBudget bool     `toml:"stop_at_budget"`
	WaitingAfter Length   `toml:"waiting_after"`
	Ignore       []string `toml:"ignore"`
}

func (a *Alerts) check() error {
	a.Webhook = strings.TrimSpace(a.Webhook)
	// The URL is not repeated, since it is often a secret.
	if a.Webhook != "" && !isHTTPURL(a.Webhook) {
		return faultIn("alerts", "webhook").withCause("alerts.webhook must be a URL that starts with https:// or http://")
	}

	for name, budget := range map[string]*float64{"run_budget": a.RunBudget, "day_budget": a.DayBudget} {
		if budget == nil {
			continue
		}
		if !isBudget(*budget) {
			return faultIn("alerts", name).withCause("alerts.%s is %v, but must be dollars above 0 and under a million; "+
				"leave it out for no budget", name, *budget)
		}
		if slices.Contains(a.Ignore, name) {
			return faultIn("alerts", name).withCause("alerts.%s is both set and ignored", name)
		}
	}

	for table, budgets := range map[string]map[string]float64{"user_budgets": a.UserBudgets, "project_budgets": a.ProjectBudgets} {
		for name, budget := range budgets {
			if !isBudget(budget) {
				return faultIn("alerts", table, name).withCause("the budget of %q is %v, but must be dollars above 0 and under a million", name, budget)
			}
		}
	}

	if a.StopAtBudget && a.RunBudget == nil && a.DayBudget == nil {
		return faultIn("alerts", "stop_at_budget").withCause("alerts.stop_at_budget needs a run_budget or a day_budget")
	}
	for _, kind := range a.Ignore {
		if !slices.Contains(AlertKinds, kind) {
			return faultIn("alerts", "ignore").
				withCause("alerts.ignore has %q, which is not one of %s", kind, strings.Join(AlertKinds, ", "))
		}
	}
	if inRange := a.QuotaPercent > 0 && a.QuotaPercent <= 100; !inRange {
		return faultIn("alerts", "quota_percent").withCause("alerts.quota_percent is %v, but must be above 0 and at most 100", a.QuotaPercent)
	}
	return nil
}

// isBudget is false for NaN.
func isBudget(dollars float64) bool { return dollars >= 1e-6 && dollars < 1e6 }

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
