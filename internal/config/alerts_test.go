package config

import (
	"math"
	"strings"
	"testing"
)

func TestFaultyAlertsAreNamed(t *testing.T) {
	for want, a := range map[string]Alerts{
		"webhook must be a URL": {Webhook: "hooks.example/secret"},
		"run_budget is 0":       {RunBudget: new(0.0)},
		"day_budget is NaN":     {DayBudget: new(math.NaN())},
		"both set and ignored":  {DayBudget: new(5.0), Ignore: []string{"day_budget"}},
		"quota_percent is 120":  {QuotaPercent: 120},
		`has "loops"`:           {Ignore: []string{"loops"}},
	} {
		if err := a.check(); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
