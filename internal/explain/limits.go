package explain

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/fact"
)

// Limits are what a run may take. Nil is no limit.
type Limits struct {
	Cost     *fact.Money
	Duration *time.Duration
}

// Check returns an error that names each limit that was passed. Where nothing was
// recorded it fails too, so that a job whose telemetry broke does not pass.
func (r *Report) Check(l Limits) error {
	if r.Started.IsZero() && l != (Limits{}) {
		return errors.New("there is no work to hold to the limits")
	}
	var passed []string
	if l.Cost != nil && r.Cost > *l.Cost {
		passed = append(passed, fmt.Sprintf("cost $%v, more than the limit of $%v", r.Cost.Dollars(), l.Cost.Dollars()))
	}
	if l.Duration != nil && r.Wall.duration() > *l.Duration {
		passed = append(passed, fmt.Sprintf("took %v, more than the limit of %v", r.Wall.duration(), *l.Duration))
	}
	if len(passed) == 0 {
		return nil
	}
	return fmt.Errorf("%s %s", r.Selection, strings.Join(passed, ", and "))
}
