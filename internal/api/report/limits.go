package report

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// Limits are what a run may take. Nil is no limit.
type Limits struct {
	Cost     *model.Money
	Duration *time.Duration
}

// Check returns an error that names each limit that was passed, or that cannot be
// shown to hold: a job whose telemetry broke, or whose cost is only a floor, does not pass.
func (e *Explanation) Check(l Limits) error {
	if e.Started.IsZero() && l != (Limits{}) {
		return errors.New("there is no work to hold to the limits")
	}

	var passed []string
	switch {
	case l.Cost == nil:
	case e.Cost > *l.Cost:
		passed = append(passed,
			fmt.Sprintf("cost $%v, more than the limit of $%v", e.Cost.Dollars(), l.Cost.Dollars()))
	case e.IsFloor:
		passed = append(passed,
			fmt.Sprintf("cost at least $%v, and how much more is not known: see the warnings", e.Cost.Dollars()))
	case e.Tokens.Total() == 0 && e.Cost == 0:
		passed = append(passed, "has no request on record, so its cost is not known")
	}
	if l.Duration != nil && e.Wall.duration() > *l.Duration {
		passed = append(passed, fmt.Sprintf("took %v, more than the limit of %v", e.Wall.duration(), *l.Duration))
	}

	if len(passed) == 0 {
		return nil
	}
	return fmt.Errorf("%s %s", e.Selection, strings.Join(passed, ", and "))
}
