package report

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/format"
)

// Increases are how many percent the After of a Diff may be above its Before. Nil is no limit.
type Increases struct {
	Cost *float64 `json:"max_increase_percent,omitempty"`
	Wall *float64 `json:"max_slowdown_percent,omitempty"`
}

// ParsePercent reads a percentage such as 20 or 20%. An empty text is nil.
func ParsePercent(name, text string) (*float64, error) {
	if text == "" {
		return nil, nil
	}
	number := strings.TrimSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(percent) || math.IsInf(percent, 0) || percent < 0 {
		return nil, fmt.Errorf("%s takes a percentage from 0 up, such as 20, not %q", name, text)
	}
	return &percent, nil
}

// A Gate says whether a Diff is within its limits.
type Gate struct {
	Increases
	Passed  bool     `json:"passed"`
	Reasons []string `json:"reasons"` // Why not.
}

// Judge gives the diff a Gate, if there is any limit. A limit that cannot be shown to hold is not passed.
func (d *Diff) Judge(limits Increases) {
	if limits == (Increases{}) {
		return
	}
	reasons := []string{}
	if limits.Cost != nil {
		reasons = append(reasons, d.costReasons(*limits.Cost)...)
	}
	if limits.Wall != nil {
		reasons = append(reasons, d.wallReasons(*limits.Wall)...)
	}
	d.Gate = &Gate{Increases: limits, Passed: len(reasons) == 0, Reasons: reasons}
}

func (d *Diff) costReasons(limit float64) (reasons []string) {
	for _, side := range []*Side{d.Before, d.After} {
		switch {
		case side.IsFloor:
			reasons = append(reasons, "the cost of "+side.Name+" is only a lower bound: see the warnings")
		case side.Tokens.Total() == 0 && side.Cost == 0:
			reasons = append(reasons, side.Name+" has no request on record, so its cost is not known")
		}
	}
	if len(reasons) > 0 || !exceeds(d.Before.Cost, d.After.Cost, limit) {
		return reasons
	}
	return []string{fmt.Sprintf("%s cost %s, more than %v%% above the %s of %s", d.After.Name,
		format.Dollars(&d.After.Cost, false), limit, format.Dollars(&d.Before.Cost, false), d.Before.Name)}
}

func (d *Diff) wallReasons(limit float64) (reasons []string) {
	for _, side := range []*Side{d.Before, d.After} {
		switch {
		case side.isIncomplete:
			reasons = append(reasons, "the time of "+side.Name+" is only a lower bound: see the warnings")
		case side.Started.IsZero():
			reasons = append(reasons, side.Name+" has no work on record, so its time is not known")
		}
	}
	if len(reasons) > 0 || !exceeds(d.Before.Wall, d.After.Wall, limit) {
		return reasons
	}
	return []string{fmt.Sprintf("%s took %s, more than %v%% above the %s of %s",
		d.After.Name, d.After.Wall, limit, d.Before.Wall, d.Before.Name)}
}

// exceeds rounds the allowance to a whole unit, so that a rise of exactly the limit is within it.
func exceeds[N ~int64](before, after N, percent float64) bool {
	return float64(after-before) > math.Round(float64(before)*percent/100)
}

// Check returns the reasons of a gate that was not passed, as an error.
func (d *Diff) Check() error {
	if d.Gate == nil || d.Gate.Passed {
		return nil
	}
	return errors.New(strings.Join(d.Gate.Reasons, "; "))
}
