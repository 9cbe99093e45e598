package clickhouse

import (
	"context"
	"iter"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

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
	return func(yield func(storage.Tree, error) bool) {
		seen := map[storage.ID]bool{}
		for some := range slices.Chunk(streams, treeLookupBatch) {
			batches, err := s.planReads(ctx, some, depth, seen)
			if err != nil {
				yield(storage.Tree{}, err)
				return
			}
			for _, batch := range batches {
				trees, err := s.readTrees(ctx, batch, depth)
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

// readTrees reads the blocks of some trees, given the nodes of each. A revision is the second
// at which the latest block arrived, in the bits above the number of distinct blocks.
// ClickHouse's merges change neither.
func (s *Store) readTrees(ctx context.Context, nodeSets [][]storage.ID, depth storage.Depth) ([]storage.Tree, error) {
	type partialTree struct {
		storage.Tree
		arrived uint32
		hashes  []uint64
	}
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
	query := "SELECT stream, hash, toUInt32(arrived), heads, " + content + " FROM hmz.blocks PREWHERE stream IN (%s)"
	err := s.readByIDs(ctx, query, slices.Concat(nodeSets...), func(rows driver.Rows) error {
		var hash uint64
		var arrived uint32
		var packed []byte
		b := storage.Block{Plain: true}
		err := rows.Scan((*int64)(&b.Stream), &hash, &arrived, &b.Metadata, &b.Content, &packed)
		if err == nil && len(packed) > 0 {
			b.Content, err = storage.Inflate(nil, packed)
		}
		if err != nil {
			return err
		}
		t := treeOf[b.Stream]
		t.Streams = append(t.Streams, b.Stream)
		t.Blocks = append(t.Blocks, b)
		t.arrived = max(t.arrived, arrived)
		t.hashes = append(t.hashes, hash^uint64(b.Stream))
		return nil
	})
	if err != nil {
		return nil, err
	}

	var trees []storage.Tree
	for _, t := range partials {
		slices.Sort(t.Streams)
		slices.Sort(t.hashes)
		t.Streams = slices.Compact(t.Streams)
		t.Revision = int64(t.arrived)<<30 + int64(len(slices.Compact(t.hashes)))
		if len(t.Streams) > 0 {
			trees = append(trees, t.Tree)
		}
	}
	return trees, nil
}
