package page

import (
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeparse"
)

// Spending is what each model used in equal steps of a view's time.
type Spending struct {
	Start  time.Time          `json:"start"`
	Step   float64            `json:"step_seconds"`
	Models map[string]*series `json:"models"`
}

type series struct {
	Cost   []model.Money `json:"cost_usd"`
	Tokens []int64       `json:"tokens"`
}

const maxSteps = 60

// stepFor is a round length that divides a span into at most about maxSteps.
func stepFor(span time.Duration) time.Duration {
	for _, seconds := range []time.Duration{1, 2, 5, 10, 15, 30, 60, 120, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600} {
		if step := seconds * time.Second; span/step < maxSteps {
			return step
		}
	}
	return (span/(maxSteps*timeparse.Day) + 1) * timeparse.Day
}

// SpendingOf divides the cost and the tokens of some work by time and model.
func SpendingOf(v *model.Result) (*Spending, error) {
	first, last := v.Span()
	step := stepFor(last.Sub(first))
	first = first.Truncate(step)
	steps := int(last.Sub(first)/step) + 1
	s := &Spending{first.UTC(), step.Seconds(), map[string]*series{}}
	add := func(name string, at model.Time, cost model.Money, tokens model.Tokens) {
		if s.Models[name] == nil {
			s.Models[name] = &series{make([]model.Money, steps), make([]int64, steps)}
		}
		i := min(int(max(at.Sub(first), 0)/step), steps-1)
		s.Models[name].Cost[i] += cost
		s.Models[name].Tokens[i] += tokens.Total()
	}
	if step >= model.UsageBucket { // The cached sums are fine enough.
		for _, share := range v.Sessions {
			for _, u := range share.Usage {
				add(u.Model, u.Bucket, u.Cost, u.Tokens)
			}
		}
		return s, nil
	}
	requests, err := report.RequestsOf(v)
	for _, r := range requests {
		var cost model.Money
		if r.Cost != nil {
			cost = *r.Cost
		}
		add(r.Model, model.TimeOf(r.At), cost, r.Tokens)
	}
	return s, err
}
