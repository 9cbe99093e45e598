package query

import (
	"context"
	"iter"
	"slices"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/search"
	"github.com/hmz/hmz/internal/storage"
)

// This file alone keeps text from those who may not read it. All that a query returns comes either
// from blocks, which it reads through a visibleStore, or from rows, which it decodes with visibleSummary.

// A visibleStore reads trees without the text that the context's person may not see. It has no other way to read a block.
type visibleStore struct {
	storage.CursorStore
	all Store
}

func (s visibleStore) Tree(ctx context.Context, stream storage.ID, depth storage.Depth) (storage.Tree, error) {
	tree, err := s.all.Tree(ctx, stream, depth)
	return visibleTree(access.Of(ctx), tree), err
}

func (s visibleStore) Trees(ctx context.Context, streams []storage.ID, depth storage.Depth) iter.Seq2[storage.Tree, error] {
	return visibleTrees(access.Of(ctx), s.all.Trees(ctx, streams, depth))
}

func (s visibleStore) Sift(
	ctx context.Context, streams []storage.ID, passes func(search.Filter) bool,
) iter.Seq2[storage.Tree, error] {
	return visibleTrees(access.Of(ctx), s.all.Sift(ctx, streams, passes))
}

// SaveCursor stores one of this package's own records.
func (s visibleStore) SaveCursor(ctx context.Context, cursor storage.Cursor) error {
	return s.all.Append(ctx, nil, []storage.Cursor{cursor})
}

func visibleTrees(viewer access.Person, trees iter.Seq2[storage.Tree, error]) iter.Seq2[storage.Tree, error] {
	return func(yield func(storage.Tree, error) bool) {
		for tree, err := range trees {
			if !yield(visibleTree(viewer, tree), err) {
				return
			}
		}
	}
}

func visibleTree(viewer access.Person, tree storage.Tree) storage.Tree {
	if viewer.Role == access.Admin {
		return tree
	}
	var facts []fact.Fact
	for i, block := range tree.Blocks {
		block.Content = nil
		var damage error
		facts, damage = storage.Unpack(facts[:0], []storage.Block{block})
		if damage != nil {
			tree.Blocks[i] = block // Nothing of it can be read, and assembling it says so.
		} else if slices.ContainsFunc(facts, func(f fact.Fact) bool { return !viewer.ReadsTextOf(f.User) }) {
			tree.Blocks[i], _, _ = block.WithoutText() // It has just been decoded.
		}
	}
	return tree
}

// visibleSummary decodes one of a row's summaries.
func (e *execution) visibleSummary(decode func(indexer.Detail) (*Summary, error), detail indexer.Detail) (*Summary, error) {
	summary, err := decode(detail)
	if err != nil {
		return nil, err
	}
	for _, s := range summary.Sessions {
		if !e.viewer.ReadsTextOf(s.User) {
			s.Redact()
		}
	}
	return summary, nil
}
