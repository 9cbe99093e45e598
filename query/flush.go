package query

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/storage"
)

const (
	// flushEvery is how often the active trees' summaries are saved.
	flushEvery = 10 * time.Second
	// flushBatch is how many are saved at once, since arriving facts wait for it.
	flushBatch = 24
)

// flush lets go of the active trees that have not grown since they were saved,
// saves the others, and returns those. What fails to be saved stays active.
func (r *Reader) flush(ctx context.Context, saved map[*activeTree]bool) map[*activeTree]bool {
	var active *overlay
	r.refresher.withRefreshLock(func() {
		if r.active != nil && len(r.active.trees) > 0 {
			byStream := maps.Clone(r.active.byStream)
			maps.DeleteFunc(byStream, func(_ storage.ID, f *activeTree) bool { return saved[f] })
			active = newOverlay(r.active.version, r.active.position, byStream)
			r.active = active
		}
	})
	if active == nil {
		return nil
	}
	saved = map[*activeTree]bool{}
	for trees := range slices.Chunk(active.trees, flushBatch) {
		began := time.Now()
		if r.save(ctx, active.version, trees) != nil {
			return saved
		}
		for _, f := range trees {
			saved[f] = true
		}
		select {
		case <-time.After(2 * time.Since(began)):
		case <-ctx.Done():
			return saved
		}
	}
	// Without the checkpoint, other readers only assemble more than they need to.
	_ = r.store.Save(ctx, active.version, nil, active.position.Checkpoint)
	return saved
}

func (r *Reader) save(ctx context.Context, version storage.IndexVersion, trees []*activeTree) (err error) {
	summaries := make([]storage.Summary, len(trees))
	for i, f := range trees {
		summaries[i], err = r.encodeSummary(f.Summary, f.streams, f.revision)
		if err != nil {
			return err
		}
	}
	return r.store.Save(ctx, version, summaries, 0)
}
