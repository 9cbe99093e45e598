package collector

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/goccy/go-json"

	"github.com/hmz/hmz/internal/model"
)

// Prune removes old work from the store, and what the cursors of its files hold of it.
// It also deletes the cursors of files that are gone.
func (c *Collector) Prune(ctx context.Context, pruning Pruning) (Pruned, error) {
	pruned, err := c.prune(ctx, pruning, nil)
	if err != nil || pruning.DryRun {
		return pruned, err
	}
	cursors, err := c.cursorOutlines(ctx)
	if err != nil {
		return pruned, err
	}
	return pruned, c.deleteUnusedCursors(ctx, cursors, nil)
}

// prune looks at the cursors of some files, or with none named, of all.
func (c *Collector) prune(ctx context.Context, pruning Pruning, files []string) (Pruned, error) {
	cursors, err := c.store.Cursors(ctx, files...)
	if err != nil {
		return Pruned{}, err
	}
	for path, cursor := range cursors {
		var saved fileState
		if json.Unmarshal(cursor.State, &saved) != nil || saved.Source == "" {
			continue
		}
		if silentSince(saved.Clock, cursor.Modified) < pruning.Before {
			pruning.Files = append(pruning.Files, path)
		}
	}
	return c.store.Prune(ctx, pruning)
}

// silentSince is the time of a file's latest fact, or else when it was written: if it
// names no time, or one that was then still to come. Zero is a time that is not known.
func silentSince(clock, modified model.Time) model.Time {
	return min(cmp.Or(clock, math.MaxInt64), cmp.Or(modified, math.MaxInt64))
}

// retain applies the retention to what an import has just stored, before anyone reads it.
// Only the store can tell whether an old file is part of a session that has gone on.
func (c *Collector) retain(ctx context.Context, stored *writeBuffer) error {
	if c.retention == nil {
		return nil
	}
	for _, pruning := range c.retention().Prunings(time.Now()) {
		for stream, last := range stored.latest {
			if last < pruning.Before {
				pruning.Streams = append(pruning.Streams, stream)
			}
		}
		if len(pruning.Streams) == 0 {
			continue
		}
		if _, err := c.prune(ctx, pruning, stored.files); err != nil {
			return storeFailure(err)
		}
	}
	return nil
}
