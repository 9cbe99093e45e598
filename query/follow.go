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

// activeSize bounds the active families, in bytes of their inflated heads.
const activeSize = 40 << 20

// Follow makes readings quicker for as long as it runs, if the store has a feed. The
// families that are growing stay in memory, and no reading waits for their summaries
// to be saved. It returns when the context ends.
func (r *Reader) Follow(ctx context.Context) {
	feed, ok := r.store.(storage.Feed)
	if !ok {
		return
	}
	r.fresh.alone(func() { r.feed = feed })
	defer r.fresh.alone(func() {
		r.feed = nil
		r.active = nil
	})
	var saved map[*activeFamily]bool
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(settleEvery):
			saved = r.settle(ctx, saved)
		}
	}
}

// catchUp makes the summaries, together with the overlay that it returns, cover every stored fact.
func (r *Reader) catchUp(ctx context.Context, book *pricing.Catalog) (_ *overlay, err error) {
	if r.feed == nil {
		unsaved, err := r.refresh(ctx, book)
		return cmp.Or(unsaved, new(overlay)), err
	}
	recipe := recipeOf(book)
	before := r.active
	r.active = nil
	if before != nil && before.recipe == recipe && before.size <= activeSize {
		r.active, err = r.advance(ctx, before, book)
		if !errors.Is(err, storage.ErrFarBehind) {
			return r.active, err
		}
	}
	position, err := r.feed.Position(ctx, recipe)
	if err != nil {
		return nil, err
	}
	if unsaved, err := r.refresh(ctx, book); unsaved != nil || err != nil {
		return unsaved, err
	}
	r.active = newOverlay(recipe, position, map[storage.ID]*activeFamily{})
	return r.active, nil
}

// advance folds the families that have grown since an overlay was made.
func (r *Reader) advance(ctx context.Context, before *overlay, book *pricing.Catalog) (*overlay, error) {
	blocks, position, err := r.feed.After(ctx, before.recipe, before.position)
	if err != nil {
		return nil, err
	} else if len(blocks) == 0 {
		return before, nil
	}
	growth := map[*activeFamily][]storage.Block{}
	var unknown []storage.ID
	for _, b := range blocks {
		if f := before.byStream[b.Stream]; f != nil {
			growth[f] = append(growth[f], b)
		} else {
			unknown = append(unknown, b.Stream)
		}
	}
	a := activation{r.store, r.feed, book, position.Revision}
	byStream := maps.Clone(before.byStream)
	size := before.size
	hold := func(f *activeFamily) {
		for _, stream := range f.streams {
			byStream[stream] = f
		}
	}
	for f, blocks := range growth {
		if grown, err := a.grow(ctx, f, blocks); err != nil {
			return nil, err
		} else if grown == nil {
			unknown = append(unknown, f.family)
		} else {
			hold(grown)
		}
	}
	loaded := map[*activeFamily]bool{}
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
	return newOverlay(before.recipe, position, byStream), nil
}
