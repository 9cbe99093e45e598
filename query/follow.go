package query

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// activeSize bounds the active trees, in bytes of their inflated metadata.
const activeSize = 40 << 20

// Follow makes queries quicker for as long as it runs, if the store has a feed. The
// trees that are growing stay in memory, and no query waits for their summaries
// to be saved. It returns when the context ends.
func (r *Reader) Follow(ctx context.Context) {
	feed, ok := r.store.(storage.Feed)
	if !ok {
		return
	}
	r.refresher.withRefreshLock(func() { r.feed = feed })
	defer r.refresher.withRefreshLock(func() {
		r.feed = nil
		r.active = nil
	})
	var saved map[*activeTree]bool
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(flushEvery):
			saved = r.flush(ctx, saved)
		}
	}
}

// sync makes the summaries, together with the overlay that it returns, cover every stored fact.
func (r *Reader) sync(ctx context.Context, catalog *pricing.Catalog) (_ *overlay, err error) {
	if r.feed == nil {
		unsaved, err := r.refresh(ctx, catalog)
		return cmp.Or(unsaved, new(overlay)), err
	}
	version := indexVersionOf(catalog)
	before := r.active
	r.active = nil
	if before != nil && before.version == version && before.size <= activeSize {
		r.active, err = r.advance(ctx, before, catalog)
		if !errors.Is(err, storage.ErrFarBehind) {
			return r.active, err
		}
	}
	position, err := r.feed.Position(ctx, version)
	if err != nil {
		return nil, err
	}
	if unsaved, err := r.refresh(ctx, catalog); unsaved != nil || err != nil {
		return unsaved, err
	}
	r.active = newOverlay(version, position, map[storage.ID]*activeTree{})
	return r.active, nil
}

// advance assembles the trees that have grown since an overlay was made.
func (r *Reader) advance(ctx context.Context, before *overlay, catalog *pricing.Catalog) (*overlay, error) {
	blocks, position, err := r.feed.After(ctx, before.version, before.position)
	if err != nil {
		return nil, err
	} else if len(blocks) == 0 {
		return before, nil
	}
	growth := map[*activeTree][]storage.Block{}
	var unknown []storage.ID
	for _, b := range blocks {
		if f := before.byStream[b.Stream]; f != nil {
			growth[f] = append(growth[f], b)
		} else {
			unknown = append(unknown, b.Stream)
		}
	}
	a := activation{r.store, r.feed, catalog, position.Revision}
	byStream := maps.Clone(before.byStream)
	size := before.size
	hold := func(f *activeTree) {
		for _, stream := range f.streams {
			byStream[stream] = f
		}
	}
	for f, blocks := range growth {
		if grown, err := a.grow(ctx, f, blocks); err != nil {
			return nil, err
		} else if grown == nil {
			unknown = append(unknown, f.tree)
		} else {
			hold(grown)
		}
	}
	loaded := map[*activeTree]bool{}
	for _, stream := range unknown {
		if loaded[byStream[stream]] {
			continue
		}
		f, err := a.load(ctx, stream)
		if err != nil {
			return nil, err
		}
		if f == nil || size > activeSize {
			return nil, storage.ErrFarBehind
		}
		loaded[f] = true
		size += f.size
		hold(f)
	}
	return newOverlay(before.version, position, byStream), nil
}
