package clickhouse

import (
	"context"
	"iter"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/search"
	"github.com/hmz/hmz/internal/storage"
)

// Tree implements storage.Store.
func (s *Store) Tree(ctx context.Context, stream storage.ID, depth storage.Depth) (storage.Tree, error) {
	for tree, err := range s.Trees(ctx, []storage.ID{stream}, depth) {
		return tree, err
	}
	return storage.Tree{}, nil
}

// Trees implements storage.Store.
func (s *Store) Trees(ctx context.Context, streams []storage.ID, depth storage.Depth) iter.Seq2[storage.Tree, error] {
	return s.eachTree(ctx, streams, depth, func(nodeSets [][]storage.ID) ([]storage.Tree, error) {
		return s.readTrees(ctx, nodeSets, depth)
	})
}

// Sift implements storage.Store. This store keeps no filters.
func (s *Store) Sift(ctx context.Context, streams []storage.ID, _ func(search.Filter) bool) iter.Seq2[storage.Tree, error] {
	return s.Trees(ctx, streams, storage.WithContent)
}

// eachTree finds the streams' trees, and yields what read makes of each batch of them.
func (s *Store) eachTree(
	ctx context.Context, streams []storage.ID, depth storage.Depth, read func(nodeSets [][]storage.ID) ([]storage.Tree, error),
) iter.Seq2[storage.Tree, error] {
	return func(yield func(storage.Tree, error) bool) {
		seen := map[storage.ID]bool{}
		for some := range slices.Chunk(streams, treeLookupBatch) {
			batches, err := s.planReads(ctx, some, depth, seen)
			if err != nil {
				yield(storage.Tree{}, err)
				return
			}
			for _, batch := range batches {
				trees, err := read(batch)
				if err != nil {
					yield(storage.Tree{}, err)
					return
				}
				for _, tree := range trees {
					if !yield(tree, nil) {
						return
					}
				}
			}
		}
	}
}

// planReads finds the nodes of the streams' trees, and groups them into reads of a bounded size.
func (s *Store) planReads(
	ctx context.Context, streams []storage.ID, depth storage.Depth, seen map[storage.ID]bool,
) (batches [][][]storage.ID, err error) {
	nodeSets, err := storage.TreeNodes(ctx, index{s}, streams, seen)
	if err != nil || len(nodeSets) <= fewTrees {
		return [][][]storage.ID{nodeSets}, err
	}
	extents, err := index{s}.Extents(ctx, slices.Concat(nodeSets...))
	size := int64(readBatchBytes)
	for _, nodes := range nodeSets {
		if size >= readBatchBytes {
			batches = append(batches, nil)
			size = 0
		}
		total := storage.Total(extents, nodes)
		size += total.Metadata
		if depth == storage.WithContent {
			size += total.Content
		}
		nodes = slices.DeleteFunc(nodes, func(node storage.ID) bool {
			_, stored := extents[node]
			return !stored
		})
		batches[len(batches)-1] = append(batches[len(batches)-1], nodes)
	}
	return batches, err
}

// A partialTree is one whose blocks are being read.
type partialTree struct {
	storage.Tree
	arrived    uint32
	identities []uint64
}

func (t *partialTree) note(stream storage.ID, identity uint64, arrived uint32) {
	t.Streams = append(t.Streams, stream)
	t.identities = append(t.identities, identity)
	t.arrived = max(t.arrived, arrived)
}

// completed gives the tree its revision: the second at which the latest block arrived, in the
// bits above the number of distinct blocks. ClickHouse's merges change neither.
func (t *partialTree) completed() storage.Tree {
	slices.Sort(t.Streams)
	slices.Sort(t.identities)
	t.Streams = slices.Compact(t.Streams)
	t.identities = slices.Compact(t.identities)
	t.Revision = int64(t.arrived)<<30 + int64(len(t.identities))
	t.Mark = encodeMark(t.identities)
	return t.Tree
}

// readTrees reads the blocks of some trees, given the nodes of each.
func (s *Store) readTrees(ctx context.Context, nodeSets [][]storage.ID, depth storage.Depth) ([]storage.Tree, error) {
	partials := make([]partialTree, len(nodeSets))
	treeOf := map[storage.ID]*partialTree{}
	for i, nodes := range nodeSets {
		for _, node := range nodes {
			treeOf[node] = &partials[i]
		}
	}

	content := "'' AS no_bodies, '' AS no_packed_bodies"
	if depth == storage.WithContent {
		content = "bodies, packed_bodies"
	}
	query := "SELECT stream, " + blockIdentity + ", toUInt32(arrived), heads, " + content + " FROM hmz.blocks PREWHERE stream IN (%s)"
	err := s.readByIDs(ctx, query, slices.Concat(nodeSets...), func(rows driver.Rows) error {
		var identity uint64
		var arrived uint32
		var packed []byte
		b := storage.Block{Plain: true}
		err := rows.Scan((*int64)(&b.Stream), &identity, &arrived, &b.Metadata, &b.Content, &packed)
		if err == nil && len(packed) > 0 {
			var damage error
			b.Content, damage = storage.Inflate(nil, packed)
			if damage != nil {
				b.Content = []byte{0xff} // It decodes to an error, which costs only this block's text.
			}
		}
		if err != nil {
			return err
		}
		t := treeOf[b.Stream]
		t.note(b.Stream, identity, arrived)
		t.Blocks = append(t.Blocks, b)
		return nil
	})
	if err != nil {
		return nil, err
	}

	var trees []storage.Tree
	for _, t := range partials {
		if len(t.Streams) > 0 {
			trees = append(trees, t.completed())
		}
	}
	return trees, nil
}
