package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/goccy/go-json"
	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// saveEvery is how many summaries are written at once.
const saveEvery = 512

// errUnsaved marks a failure to cache summaries, as on a full disk.
var errUnsaved = errors.New("cannot save the summaries")

// refresh sums up anew every tree that has facts which its summary lacks. If it
// cannot save them, it returns them in an overlay.
func (r *Reader) refresh(ctx context.Context, catalog *pricing.Catalog) (*overlay, error) {
	streams, checkpoint, err := r.store.Changed(ctx, indexVersionOf(catalog))
	if len(streams) == 0 {
		return nil, err
	}
	if err == nil {
		err = r.saveAnew(ctx, catalog, streams, checkpoint)
		if !errors.Is(err, errUnsaved) {
			return nil, err
		}
	}
	return r.inMemory(ctx, catalog, streams)
}

func (r *Reader) inMemory(ctx context.Context, catalog *pricing.Catalog, streams []storage.ID) (*overlay, error) {
	byStream := map[storage.ID]*activeTree{}
	for stored, err := range r.store.Trees(ctx, streams, storage.MetadataOnly) {
		if err != nil {
			return nil, err
		}
		f, err := activation{catalog: catalog}.assemble(stored.Streams, stored.Revision, nil, stored.Blocks)
		if err != nil {
			return nil, err
		}
		for _, stream := range f.streams {
			byStream[stream] = f
		}
	}
	return newOverlay(indexVersionOf(catalog), storage.Position{Revision: math.MaxInt64}, byStream), nil
}

func (r *Reader) saveAnew(ctx context.Context, catalog *pricing.Catalog, streams []storage.ID, checkpoint int64) error {
	save := func(ctx context.Context, summaries []storage.Summary, checkpoint int64) error {
		if err := r.store.Save(ctx, indexVersionOf(catalog), summaries, checkpoint); err != nil {
			return fmt.Errorf("%w: %w", errUnsaved, err)
		}
		return nil
	}
	var mutex sync.Mutex // Guards unsaved.
	var unsaved []storage.Summary
	add := func(summary storage.Summary) (full []storage.Summary) {
		mutex.Lock()
		defer mutex.Unlock()
		unsaved = append(unsaved, summary)
		if len(unsaved) >= saveEvery {
			full = unsaved
			unsaved = nil
		}
		return full
	}
	workers, shared := errgroup.WithContext(ctx)
	trees := make(chan storage.Tree)
	for range min(runtime.GOMAXPROCS(0), 8, len(streams)) {
		workers.Go(func() error {
			for stored := range trees {
				summary, err := r.storedSummaryOf(stored, catalog)
				if err != nil {
					return err
				}
				if full := add(summary); full != nil {
					if err := save(shared, full, 0); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	workers.Go(func() error {
		defer close(trees)
		for stored, err := range r.store.Trees(shared, streams, storage.MetadataOnly) {
			if err != nil {
				return err
			}
			select {
			case trees <- stored:
			case <-shared.Done():
				return shared.Err()
			}
		}
		return nil
	})
	if err := workers.Wait(); err != nil {
		return err
	}
	return save(ctx, unsaved, checkpoint)
}

// storedSummaryOf makes what the store keeps of a tree.
func (r *Reader) storedSummaryOf(stored storage.Tree, catalog *pricing.Catalog) (storage.Summary, error) {
	var summary *model.Summary
	err := withFacts(stored.Blocks, func(facts []fact.Fact) { summary = summarizeWhole(facts, catalog) })
	if err != nil {
		return storage.Summary{}, err
	}
	return r.encodeSummary(summary, stored.Streams, stored.Revision)
}

func (r *Reader) encodeSummary(d *model.Summary, streams []storage.ID, revision int64) (storage.Summary, error) {
	summary := storage.Summary{Streams: streams, Revision: revision, Last: d.Last, Tags: tagsOf(d)}
	if _, sums := r.store.(storage.Aggregator); sums {
		summary.First = d.First
		summary.Rollups = rollupsOf(d)
	}
	if len(d.Sessions) > 0 {
		encoded, err := json.Marshal(d)
		if err != nil {
			return summary, err
		}
		summary.Data = storage.Compress(encoded)
	}
	return summary, nil
}
