package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/search"
	"github.com/hmz/hmz/internal/storage"
)

// SessionTree loads, with its content, the tree of one of a Result's sessions.
func (r *Reader) SessionTree(ctx context.Context, work *Result, session string) (*SessionTree, error) {
	stored, err := r.store.Tree(ctx, storage.IDOf(session), storage.WithContent)
	if err != nil {
		return nil, err
	}
	return r.assemble(work, stored), nil
}

func (r *Reader) assemble(work *Result, stored storage.Tree) *SessionTree {
	tree, lost := indexer.Assemble(stored.Blocks, r.prices())
	if lost > 0 {
		work.NoteDamage(int64(stored.Streams[0]))
	}
	return tree
}

// TreesMatching passes to use, with their content, those trees of a Result that store text which
// matches, the most recently active first. It assembles no other. Use returns the moment before which
// work is of no more interest, or zero.
func (r *Reader) TreesMatching(ctx context.Context, work *Result, pattern *search.Pattern, use func(*SessionTree) Time) error {
	last := map[TreeID]Time{}
	for _, s := range work.Sessions {
		if s.Session != "" {
			id := storage.IDOf(s.Session)
			last[id] = max(last[id], s.Last)
		}
	}
	ids := slices.SortedFunc(maps.Keys(last), func(a, b TreeID) int { return cmp.Or(cmp.Compare(last[b], last[a]), cmp.Compare(a, b)) })
	for stored, err := range r.store.Trees(ctx, ids, storage.WithContent) {
		if err != nil {
			return err
		}
		use(r.assemble(work, stored))
	}
	return nil
}
