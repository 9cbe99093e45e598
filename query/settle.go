package query

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/storage"
)

const (
	// settleEvery is how often the active families' summaries are saved.
	settleEvery = 10 * time.Second
	// settleStep is how many are saved at once, since arriving facts wait for it.
	settleStep = 24
)

// settle lets go of the active families that have not grown since they were saved,
// saves the others, and returns those. What fails to be saved stays active.
func (r *Reader) settle(ctx context.Context, saved map[*activeFamily]bool) map[*activeFamily]bool {
	var active *overlay
	r.fresh.alone(func() {
		if r.active != nil && len(r.active.families) > 0 {
			byStream := maps.Clone(r.active.byStream)
			maps.DeleteFunc(byStream, func(_ storage.ID, f *activeFamily) bool { return saved[f] })
			active = newOverlay(r.active.recipe, r.active.position, byStream)
			r.active = active
		}
	})
	if active == nil {
		return nil
	}
	saved = map[*activeFamily]bool{}
	for families := range slices.Chunk(active.families, settleStep) {
		began := time.Now()
		if r.save(ctx, active.recipe, families) != nil {
			return saved
		}
		for _, f := range families {
			saved[f] = true
		}
		select {
		case <-time.After(2 * time.Since(began)):
		case <-ctx.Done():
			return saved
		}
	}
	// Without the mark, other readers only fold more than they need to.
	_ = r.store.Save(ctx, active.recipe, nil, active.position.Checkpoint)
	return saved
}

func (r *Reader) save(ctx context.Context, recipe storage.IndexVersion, families []*activeFamily) (err error) {
	summaries := make([]storage.Summary, len(families))
	for i, f := range families {
		summaries[i], err = r.summaryOf(f.Summary, f.streams, f.stamp)
		if err != nil {
			return err
		}
	}
	return r.store.Save(ctx, recipe, summaries, 0)
}
