package clickhouse

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/hmz/hmz/internal/storage"
)

// Replace implements storage.Store. With no transactions, it adds before it removes, so that nothing
// is ever missing. If it is interrupted the cursors are not stored, and the next reading finishes it.
func (s *Store) Replace(
	ctx context.Context, blocks []storage.Block, cursors []storage.Cursor, readings []*storage.Reading,
) error {
	x := index{s}
	blocks, cursors, err := storage.DropPruned(ctx, x, blocks, cursors)
	if err != nil {
		return err
	}
	replacement := storage.ReplacementOf(readings)
	deleted := map[storage.ID]storage.ID{} // The stream of each, by its hash.
	var rests []storage.Block
	err = x.hashedBlocks(ctx, replacement.Streams(), func(hash storage.ID, b storage.Block) {
		if rest, isDeleted := replacement.Apply(b); isDeleted {
			deleted[hash] = b.Stream
			rests = append(rests, rest...)
		}
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(slices.Concat(blocks, rests), replaceBatchBlocks) {
		if err := s.insertReplacing(ctx, some); err != nil {
			return err
		}
	}
	if err := x.emptyBlocks(ctx, deleted); err != nil {
		return err
	}
	// An earlier attempt may have emptied blocks and come no further, so not only these trees are renewed.
	changed := slices.AppendSeq(replacement.Renewed(), maps.Values(deleted))
	if err := x.renewTrees(ctx, changed); err != nil {
		return err
	}
	return s.insertCursors(ctx, cursors)
}

// replaceBatchBlocks are stored well within writeTimeout.
const replaceBatchBlocks = 512

// insertReplacing stores blocks under new hashes, since one may equal the damaged block that it replaces.
func (s *Store) insertReplacing(ctx context.Context, blocks []storage.Block) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return s.insertBlocks(ctx, blocks, rand.Uint64())
}

// emptyBlocks leaves the rows, since a tree's revision counts them. It names the streams too, so
// that ClickHouse rewrites only the parts that have them.
func (x index) emptyBlocks(ctx context.Context, streamByHash map[storage.ID]storage.ID) error {
	for hashes := range slices.Chunk(slices.Sorted(maps.Keys(streamByHash)), maxIDs/2) {
		var streams []storage.ID
		for _, hash := range hashes {
			streams = append(streams, streamByHash[hash])
		}
		action := emptyBlock + " WHERE stream IN (" + idList(streams) + ") AND toInt64(hash) IN (%s)"
		if err := x.mutate(ctx, mutation{table: "blocks", action: action, ids: hashes}); err != nil {
			return err
		}
	}
	return nil
}

// renewTrees deletes the rows of the streams' trees, and has them made again.
func (x index) renewTrees(ctx context.Context, streams []storage.ID) error {
	nodeSets, err := storage.TreeNodes(ctx, x, streams, map[storage.ID]bool{})
	if err != nil {
		return err
	}
	stored, err := x.Extents(ctx, slices.Concat(nodeSets...))
	if err != nil {
		return err
	}
	streams = slices.Sorted(maps.Keys(stored))
	if err := x.deleteRows(ctx, streams); err != nil {
		return err
	}
	return x.touch(ctx, streams)
}
