// Package indexer makes the rows that queries select from, out of the log of facts. Nothing else writes them.
//
// Each session tree has one row, which holds its summary. The rows can be deleted and made again at any time.
// A tree that has grown large is sealed up to its latest turns (see assemble.Seal), so that the cost of one
// more turn does not depend on the turns before it.
package indexer

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/progress"
	"github.com/hmz/hmz/internal/storage"
)

const (
	// saveBatch is how many rows are written at once.
	saveBatch  = 512
	maxWorkers = 8
)

// An Indexer keeps the rows of one store. It is safe for concurrent use, and
// any number of processes may each have one on the same store.
type Indexer struct {
	store   storage.Store
	prices  func() *pricing.Catalog
	now     func() time.Time
	sealing sealing

	running sync.Mutex // Held during a pass.
	joining sync.Mutex // Guards next.
	next    *pass      // The one that has yet to begin.
}

// New makes an indexer. It calls prices for each pass, which should return the same catalog until they change.
func New(store storage.Store, prices func() *pricing.Catalog) *Indexer {
	return &Indexer{store: store, prices: prices, now: time.Now, sealing: defaultSealing}
}

// A pass indexes all that has changed, on behalf of every caller that arrived before it began.
type pass struct {
	done  chan struct{}
	index *Index
	err   error
}

// CatchUp returns once the rows cover every fact that was stored before the call, at the current prices.
func (x *Indexer) CatchUp(ctx context.Context) (*Index, error) {
	x.joining.Lock()
	joined := x.next
	if joined == nil {
		joined = &pass{done: make(chan struct{})}
		x.next = joined
		go x.run(context.WithoutCancel(ctx), joined) // The others must not fail because this caller has left.
	}
	x.joining.Unlock()

	select {
	case <-joined.done:
		return joined.index, joined.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (x *Indexer) run(ctx context.Context, p *pass) {
	defer close(p.done)
	x.running.Lock()
	defer x.running.Unlock()
	x.joining.Lock()
	x.next = nil
	x.joining.Unlock()

	prices := x.prices()
	p.index = &Index{Version: versionOf(prices), Prices: prices, store: x.store}
	p.err = x.update(ctx, p.index)
}

// versionOf names the rows that this program makes with some prices.
func versionOf(prices *pricing.Catalog) storage.IndexVersion {
	return storage.IndexVersion(prices.Revision()>>8<<7 | assemble.Version)
}

// update indexes the trees that have changed. If their rows cannot be saved, as on a full disk, the index holds them.
func (x *Indexer) update(ctx context.Context, index *Index) error {
	streams, checkpoint, err := x.store.Changed(ctx, index.Version)
	if len(streams) == 0 {
		return err
	}

	w := &rowWriter{index: index, failed: err != nil}
	trees := treeIndexer{prices: index.Prices, now: model.TimeOf(x.now()), sealing: x.sealing}
	workers, shared := errgroup.WithContext(ctx)
	changed := make(chan storage.Tree)
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(streams)) {
		workers.Go(func() error {
			for tree := range changed {
				row, err := x.indexTree(shared, trees, tree)
				if err != nil {
					return err
				}
				w.add(shared, row)
			}
			return nil
		})
	}
	workers.Go(func() error {
		defer close(changed)
		step := progress.Begin(ctx, "Assembling sessions", len(streams))
		defer step.End()
		var done int64
		for tree, err := range x.store.Updates(shared, index.Version, streams) {
			if err != nil {
				return err
			}
			done += int64(len(tree.Streams))
			step.Reach(done)
			select {
			case changed <- tree:
			case <-shared.Done():
				return shared.Err()
			}
		}
		return nil
	})
	if err := workers.Wait(); err != nil {
		return err
	}
	w.save(ctx, w.pending, checkpoint)
	return nil
}

// indexTree reads the tree again, whole, if its new facts break its seal.
func (x *Indexer) indexTree(ctx context.Context, trees treeIndexer, tree storage.Tree) (storage.Summary, error) {
	row, err := trees.index(tree)
	if !errors.Is(err, errSealBroken) {
		return row, err
	}
	whole, err := x.store.Tree(ctx, tree.Streams[0], storage.MetadataOnly)
	if err != nil {
		return row, err
	}
	whole.IsIndexed = true
	whole.HadSeal = true
	return trees.index(whole)
}

// A rowWriter saves the rows of one pass in batches. From its first failure on it gives them to the index instead.
type rowWriter struct {
	index   *Index
	mutex   sync.Mutex // Guards the rest, and the index's unsaved rows.
	pending []storage.Summary
	failed  bool
}

func (w *rowWriter) add(ctx context.Context, row storage.Summary) {
	var full []storage.Summary
	w.mutex.Lock()
	if len(row.Streams) > 0 { // Or it was pruned meanwhile.
		w.pending = append(w.pending, row)
	}
	if len(w.pending) >= saveBatch {
		full = w.pending
		w.pending = nil
	}
	w.mutex.Unlock()

	if full != nil {
		w.save(ctx, full, 0)
	}
}

func (w *rowWriter) save(ctx context.Context, rows []storage.Summary, checkpoint int64) {
	w.mutex.Lock()
	failed := w.failed
	w.mutex.Unlock()
	if !failed {
		err := w.index.store.Save(ctx, w.index.Version, rows, checkpoint)
		if err == nil {
			return
		}
	}

	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.failed = true
	w.index.unsaved = append(w.index.unsaved, rows...)
}
