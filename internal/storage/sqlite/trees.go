package sqlite

import (
	"context"
	"database/sql"
	"iter"
	"slices"

	"github.com/hmz/hmz/internal/search"
	"github.com/hmz/hmz/internal/storage"
)

// treeNodes begins a query in which the table family has the nodes of the tree of the first argument.
const treeNodes = "WITH RECURSIVE family (node) AS (SELECT ?1 UNION SELECT b FROM family JOIN links ON a = node)"

// Tree implements storage.Store. The revision is the highest id of the tree's blocks.
func (s *Store) Tree(ctx context.Context, stream storage.ID, depth storage.Depth) (storage.Tree, error) {
	removals, err := s.removals(ctx)
	if err != nil {
		return storage.Tree{}, err
	}
	return s.wholeTree(ctx, stream, depth, removals)
}

// wholeTree takes the count of removals as it was before the call.
func (s *Store) wholeTree(ctx context.Context, stream storage.ID, depth storage.Depth, removals int64) (storage.Tree, error) {
	const query = treeNodes + " SELECT id, stream, heads, iif(?2, bodies, NULL) FROM family CROSS JOIN blocks ON stream = node"
	var tree storage.Tree
	err := s.read(ctx, query, []any{int64(stream), depth == storage.WithContent}, func(rows *sql.Rows) error {
		var id int64
		var b storage.Block
		err := rows.Scan(&id, (*int64)(&b.Stream), (*blob)(&b.Metadata), (*blob)(&b.Content))
		tree.Revision = max(tree.Revision, id)
		tree.Streams = append(tree.Streams, b.Stream)
		tree.Blocks = append(tree.Blocks, b)
		return err
	})
	return completed(tree, removals), err
}

// completed sorts the streams of a tree that has been read, and gives it its mark.
func completed(tree storage.Tree, removals int64) storage.Tree {
	tree.Streams = sortedSet(tree.Streams)
	if len(tree.Streams) > 0 {
		tree.Mark = mark{Upto: tree.Revision, Streams: hashOfStreams(tree.Streams), Removals: removals}.encode()
	}
	return tree
}

func sortedSet(streams []storage.ID) []storage.ID {
	slices.Sort(streams)
	return slices.Compact(streams)
}

// Trees implements storage.Store.
func (s *Store) Trees(ctx context.Context, streams []storage.ID, depth storage.Depth) iter.Seq2[storage.Tree, error] {
	return s.eachTree(ctx, streams, func(stream storage.ID, removals int64) (storage.Tree, error) {
		return s.wholeTree(ctx, stream, depth, removals)
	})
}

// Sift implements storage.Store. A block that is merged into another meanwhile has the tree read whole.
func (s *Store) Sift(ctx context.Context, streams []storage.ID, passes func(search.Filter) bool) iter.Seq2[storage.Tree, error] {
	const outlines = treeNodes + `
		SELECT id, stream, filter FROM family CROSS JOIN blocks INDEXED BY blocks_by_stream ON stream = node LEFT JOIN filters ON block = id`
	const chosen = "SELECT stream, iif(length(bodies), heads, NULL), bodies FROM blocks WHERE id" + inList
	return s.eachTree(ctx, streams, func(stream storage.ID, removals int64) (storage.Tree, error) {
		tree := storage.Tree{IsSifted: true}
		var ids []int64
		err := s.read(ctx, outlines, []any{int64(stream)}, func(rows *sql.Rows) error {
			var id, stream int64
			var filter blob
			err := rows.Scan(&id, &stream, &filter)
			tree.Streams = append(tree.Streams, storage.ID(stream))
			if passes(storage.UnpackFilter(filter)) {
				ids = append(ids, id)
			}
			return err
		})
		tree.Streams = sortedSet(tree.Streams)
		if err != nil || len(ids) == 0 {
			return tree, err
		}

		missing := len(ids)
		err = s.read(ctx, chosen, []any{jsonList(ids)}, func(rows *sql.Rows) error {
			var b storage.Block
			err := rows.Scan((*int64)(&b.Stream), (*blob)(&b.Metadata), (*blob)(&b.Content))
			if len(b.Content) > 0 {
				tree.Blocks = append(tree.Blocks, b)
			}
			missing--
			return err
		})
		if err == nil && missing > 0 {
			return s.wholeTree(ctx, stream, storage.WithContent, removals)
		}
		return tree, err
	})
}

// eachTree yields the tree of each stream once, unless it is empty.
func (s *Store) eachTree(
	ctx context.Context, streams []storage.ID, read func(stream storage.ID, removals int64) (storage.Tree, error),
) iter.Seq2[storage.Tree, error] {
	return func(yield func(storage.Tree, error) bool) {
		removals, err := s.removals(ctx)
		if err != nil {
			yield(storage.Tree{}, err)
			return
		}

		seen := map[storage.ID]bool{}
		for _, stream := range streams {
			if seen[stream] {
				continue
			}
			tree, err := read(stream, removals)
			if err != nil {
				yield(storage.Tree{}, err)
				return
			}
			if len(tree.Streams) == 0 {
				continue
			}
			// A name that only links streams may lead to a tree that has been yielded.
			if seen[tree.Streams[0]] && !slices.Contains(tree.Streams, stream) {
				continue
			}
			for _, member := range tree.Streams {
				seen[member] = true
			}
			if !yield(tree, nil) {
				return
			}
		}
	}
}
