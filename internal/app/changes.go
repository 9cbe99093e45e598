package app

import (
	"context"
	"time"
)

// pollEvery is how often a store is asked whether it has changed.
const pollEvery = 100 * time.Millisecond

// Changes signals after the store's facts have changed, whoever changed them,
// until the context ends. Signals that are not taken in time become one. A remote
// server is taken to change twice a second.
func (a *App) Changes(ctx context.Context) <-chan struct{} {
	changes := make(chan struct{}, 1)
	head := func() int64 { return time.Now().UnixNano() }
	every := 5 * pollEvery
	if a.Store != nil {
		every = pollEvery
		head = func() int64 {
			head, err := a.Store.Head(ctx)
			if err != nil {
				return -1 // Both a failure and a recovery are changes.
			}
			return head
		}
	}
	seen := head()
	go func() {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if now := head(); now != seen && len(changes) == 0 {
				seen = now
				changes <- struct{}{}
			}
		}
	}()
	return changes
}
