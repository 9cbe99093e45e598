package clickhouse

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// Prune implements storage.Store.
func (s *Store) Prune(ctx context.Context, pruning storage.Pruning) (storage.Pruned, error) {
	if err := s.clampFutureTimes(ctx, pruning); err != nil {
		return storage.Pruned{}, err
	}
	return storage.Prune(ctx, index{s}, pruning, maxIDs)
}

// clampFutureTimes makes blocks that are dated in the future age from their arrival.
// It serves stores that were written without storage.Date.
func (s *Store) clampFutureTimes(ctx context.Context, pruning storage.Pruning) error {
	const arrival = "toInt64(toUInt32(arrived)) * 1000000000"
	const isFuture = "last > (toInt64(toUInt32(arrived)) + 86400) * 1000000000"
	if pruning.DryRun || len(pruning.Streams) > 0 {
		return nil
	}
	var found uint64
	if err := s.readRow(ctx, "SELECT count() FROM hmz.blocks WHERE "+isFuture, &found); err != nil || found == 0 {
		return err
	}
	return s.exec(ctx, fmt.Sprintf("ALTER TABLE %s UPDATE last = %s WHERE %s", s.localTable("blocks"), arrival, isFuture))
}

// Remove takes its steps in an order that lets the next pruning finish one that was interrupted.
func (x index) Remove(
	ctx context.Context, nodes []storage.ID, tombstones map[storage.ID]storage.Tombstone, pruning storage.Pruning,
) error {
	streams := slices.Sorted(maps.Keys(tombstones))
	if pruning.KeepCosts {
		if err := x.dropText(ctx, streams, pruning.Before); err != nil {
			return err
		}
		return x.AddTombstones(ctx, tombstones)
	}

	if err := x.AddTombstones(ctx, tombstones); err != nil {
		return err
	}
	old := fmt.Sprintf(" AND last < %d", pruning.Before)
	if err := x.deleteRows(ctx, streams); err != nil {
		return err
	}
	for _, m := range []mutation{
		{table: "changes", action: "DELETE WHERE stream IN (%s)" + old, ids: streams},
		{table: "links", action: "DELETE WHERE a IN (%s)" + old, ids: nodes},
		{table: "blocks", action: "DELETE WHERE stream IN (%s)" + old, ids: streams},
	} {
		if err := x.mutate(ctx, m); err != nil {
			return err
		}
	}

	arrivedMeanwhile, err := x.Extents(ctx, streams)
	if err == nil {
		err = x.touch(ctx, slices.Collect(maps.Keys(arrivedMeanwhile)))
	}
	if err != nil {
		return err
	}
	return x.AddTombstones(ctx, map[storage.ID]storage.Tombstone{0: {}}) // A blank row, so that Head changes.
}

func (x index) AddTombstones(ctx context.Context, tombstones map[storage.ID]storage.Tombstone) error {
	var rows [][]any
	for stream, tombstone := range tombstones {
		rows = append(rows, []any{int64(stream), int64(tombstone.Metadata), int64(tombstone.Content)})
	}
	return x.insert(ctx, "pruned", "stream Int64, heads_upto Int64, bodies_upto Int64", rows)
}

// A mutation changes the rows of a table that some ids pick. Its action has a %s for their list.
type mutation struct {
	table, action string
	ids           []storage.ID
}

func (x index) mutate(ctx context.Context, m mutation) error {
	for ids := range slices.Chunk(m.ids, maxIDs) {
		if err := x.exec(ctx, "ALTER TABLE "+x.localTable(m.table)+" "+fmt.Sprintf(m.action, idList(ids))); err != nil {
			return err
		}
	}
	return nil
}

// emptyBlock is the mutation that leaves a block with no facts.
const emptyBlock = `UPDATE heads = '\x00', head_size = 1, bodies = '', packed_bodies = '', body_size = 0`

// dropText appends a copy of each old block without its text, and then empties the original.
// The emptied row stays, since a tree's revision counts rows and must only grow.
func (x index) dropText(ctx context.Context, streams []storage.ID, before model.Time) error {
	var copied []storage.ID
	for some := range slices.Chunk(streams, copyBatchStreams) {
		hashes, err := x.copyWithoutText(ctx, some, before)
		if err != nil {
			return err
		}
		copied = append(copied, hashes...)
	}
	emptying := mutation{table: "blocks", action: emptyBlock + " WHERE toInt64(hash) IN (%s)", ids: copied}
	if err := x.mutate(ctx, emptying); err != nil {
		return err
	}
	if err := x.deleteRows(ctx, streams); err != nil {
		return err
	}
	return x.touch(ctx, streams)
}

// copyBatchStreams is how many streams are copied at once.
const copyBatchStreams = 512

// copyWithoutText returns the hashes of the blocks that it copied. A damaged one stays, for a reader to report.
func (x index) copyWithoutText(
	ctx context.Context, streams []storage.ID, before model.Time,
) (hashes []storage.ID, err error) {
	var copies []storage.Block
	query := fmt.Sprintf(`
		SELECT stream, toInt64(hash), last, body_size, heads, source
		FROM hmz.blocks WHERE stream IN (%s) AND last < %d`, idList(streams), before)
	err = x.read(ctx, query, func(rows driver.Rows) error {
		var hash int64
		var contentSize uint32
		var source string
		b := storage.Block{Plain: true}
		err := rows.Scan((*int64)(&b.Stream), &hash, (*int64)(&b.Last), &contentSize, &b.Metadata, &source)
		if err != nil {
			return err
		}
		b.Source = storage.DecodeSource(source)
		plain, hadText, damage := b.WithoutText()
		if damage == nil && (hadText || contentSize > 0) {
			hashes = append(hashes, storage.ID(hash))
			copies = append(copies, plain)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return hashes, x.Append(ctx, copies, nil)
}

// touch adds a block of no facts to each stream, so that every reader summarises it again.
func (x index) touch(ctx context.Context, streams []storage.ID) error {
	var blocks, changes [][]any
	batch := rand.Int64()
	for _, stream := range streams {
		row := []any{int64(stream), rand.Uint64(), int64(0), uint32(1), uint32(0), []byte{0}, []byte{}, []byte{}, ""}
		blocks = append(blocks, row)
		changes = append(changes, []any{batch, int64(stream), int64(0)})
	}
	if err := x.insert(ctx, "blocks", blockColumns, blocks); err != nil {
		return err
	}
	return x.insert(ctx, "changes", changeColumns, changes)
}

func (x index) ResetCursors(ctx context.Context, paths []string) error {
	return x.mutateCursors(ctx, "UPDATE state = "+quote(storage.NoState), paths)
}

// DeleteCursors implements storage.Store.
func (s *Store) DeleteCursors(ctx context.Context, paths []string) error {
	return index{s}.mutateCursors(ctx, "DELETE", paths)
}

func (x index) mutateCursors(ctx context.Context, action string, paths []string) error {
	for some := range slices.Chunk(paths, maxPaths) {
		hashes := join(some, func(path string) string { return fmt.Sprintf("'%X'", sha256.Sum256([]byte(path))) })
		statement := fmt.Sprintf("ALTER TABLE %s %s WHERE hex(SHA256(path)) IN (%s)",
			x.localTable("cursors"), action, hashes)
		if err := x.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// maxPaths, as hashes, fit in ClickHouse's default limit on the size of a query.
const maxPaths = 3000
