// Package upkeep looks after a store while a server runs.
package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hmz/hmz/internal/store"
)

const (
	tidyEvery  = 10 * time.Second
	pruneEvery = time.Hour
	// retryAfter a failure keeps a store that is down from filling the log.
	retryAfter = time.Minute
)

// Run tidies the store and applies the prunings that are due, until the context
// ends. A failure is logged, and tried again.
func Run(ctx context.Context, s store.Store, due func(now time.Time) []store.Pruning, log *slog.Logger) {
	var pruned time.Time
	for wait := tidyEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		var err error
		// By the wall clock, which also runs while a laptop sleeps.
		if now := time.Now().Round(0); now.Sub(pruned) >= pruneEvery {
			if err = prune(ctx, s, due(now), log); err == nil {
				pruned = now
			}
		}
		if err, wait = errors.Join(err, s.Tidy(ctx)), tidyEvery; err != nil && ctx.Err() == nil {
			log.Warn("cannot look after the store", "error", err)
			wait = retryAfter
		}
	}
}

func prune(ctx context.Context, s store.Store, due []store.Pruning, log *slog.Logger) error {
	for _, pruning := range due {
		pruned, err := s.Prune(ctx, pruning)
		if err != nil {
			return err
		}
		if pruned.Families > 0 {
			log.Info("pruned", "before", time.Unix(0, pruning.Before).UTC(), "kept_costs", pruning.KeepCosts, "session_trees", pruned.Families)
		}
	}
	return nil
}
