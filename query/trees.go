package query

import (
	"iter"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/progress"
	"github.com/hmz/hmz/internal/storage"
)

// loadTrees assembles each tree while the caller works on the one before. It notes in the result what it cannot read.
func (e *execution) loadTrees(result *Result, ids []TreeID, depth Depth) iter.Seq2[*SessionTree, error] {
	storedDepth := storage.MetadataOnly
	if depth == WithContent {
		storedDepth = storage.WithContent
	}
	type loaded struct {
		id   TreeID
		tree *SessionTree
		lost int
		err  error
	}

	return func(yield func(*SessionTree, error) bool) {
		results := make(chan loaded)
		stop := make(chan struct{})
		defer close(stop)
		go func() {
			defer close(results)
			for stored, err := range e.store.Trees(e.ctx, ids, storedDepth) {
				next := loaded{err: err}
				if err == nil {
					next.id = stored.Streams[0]
					next.tree, next.lost = indexer.Assemble(stored.Blocks, e.index.Prices)
				}
				select {
				case results <- next:
				case <-stop:
					return
				}
			}
		}()

		step := progress.Begin(e.ctx, "Going through sessions", len(ids))
		defer step.End()
		var done int64
		for r := range results {
			done++
			step.Reach(done)
			if r.lost > 0 {
				result.NoteDamage(int64(r.id))
			}
			if !yield(r.tree, r.err) || r.err != nil {
				return
			}
		}
	}
}
