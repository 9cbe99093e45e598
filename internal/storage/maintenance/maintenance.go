// Package maintenance compacts and prunes a store while a server runs.
package maintenance

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hmz/hmz/internal/storage"
)

const (
	compactInterval = 10 * time.Second
	pruneInterval   = time.Hour
	// retryDelay a failure keeps a store that is down from filling the log.
	retryDelay = time.Minute
)

// A Job is the work that Run repeats.
type Job struct {
	Compact func(context.Context) error
	Prune   func(context.Context, storage.Pruning) (storage.Pruned, error)
	Due     func(now time.Time) []storage.Pruning // The prunings that retention asks for.
}

// Run compacts the store and applies the prunings that are due, until the context
// ends. A failure is logged, and tried again.
func Run(ctx context.Context, job Job, log *slog.Logger) {
	var lastPruned time.Time
	wait := compactInterval
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		var err error
		now := time.Now().Round(0) // The wall clock, which also runs while a laptop sleeps.
		if now.Sub(lastPruned) >= pruneInterval {
			err = job.prune(ctx, now, log)
			if err == nil {
				lastPruned = now
			}
		}
		err = errors.Join(err, job.Compact(ctx))
		wait = compactInterval
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot look after the store", "error", err)
			wait = retryDelay
		}
	}
}

func (j Job) prune(ctx context.Context, now time.Time, log *slog.Logger) error {
	for _, pruning := range j.Due(now) {
		pruned, err := j.Prune(ctx, pruning)
		if err != nil {
			return err
		}
		if pruned.Trees > 0 {
			log.Info("pruned",
				"before", pruning.Before.UTC(),
				"kept_costs", pruning.KeepCosts,
				"session_trees", pruned.Trees)
		}
	}
	return nil
}
