package api

import (
	"context"
	"time"
)

// pollInterval is how often Changes asks for the revision.
const pollInterval = 100 * time.Millisecond

// Changes signals after the recorded work has changed, whoever changed it, until the
// context ends. Signals that are not taken in time become one.
func Changes(ctx context.Context, service Service) <-chan struct{} {
	revision := func() int64 {
		current, err := service.Revision(ctx)
		if err != nil {
			return -1 // Both a failure and a recovery are changes.
		}
		return current
	}

	changes := make(chan struct{}, 1)
	seen := revision()
	go func() {
		ticker := time.NewTicker(pollInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			current := revision()
			if current != seen && len(changes) == 0 {
				seen = current
				changes <- struct{}{}
			}
		}
	}()
	return changes
}
