package query

import (
	"context"
	"iter"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/storage"
)

// A Recent is the whole summary of one tree. It is read-only.
type Recent struct {
	*Summary
	Tree TreeID
	// Revision changes whenever the tree's facts or the prices do.
	Revision [2]int64
}

// Recent yields the trees that have been active since a moment. It serves a caller that
// keeps results of its own for each tree.
func (r *Reader) Recent(ctx context.Context, since Time) iter.Seq2[Recent, error] {
	return func(yield func(Recent, error) bool) {
		e, err := r.begin(ctx)
		if err != nil {
			yield(Recent{}, err)
			return
		}
		for d, err := range e.summaries(nil, since) {
			var tree Recent
			if err == nil {
				tree = Recent{Summary: d.Summary, Tree: d.tree, Revision: [2]int64{int64(e.index.Version), d.revision}}
			}
			if !yield(tree, err) {
				return
			}
		}
	}
}

// Prices are those that a query would use now.
func (r *Reader) Prices() *Catalog { return r.prices() }

// Reassemble assembles some trees afresh, and hands over each with its streams. Those
// that have joined meanwhile come as one.
func (r *Reader) Reassemble(ctx context.Context, trees []TreeID, take func([]TreeID, *SessionTree)) error {
	catalog := r.prices()
	for stored, err := range r.store.Trees(ctx, trees, storage.MetadataOnly) {
		if err != nil {
			return err
		}
		tree, _ := indexer.Assemble(stored.Blocks, catalog) // Queries warn of what is lost.
		take(stored.Streams, tree)
	}
	return nil
}
