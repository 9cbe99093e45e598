package clickhouse

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/storage"
)

// Prune implements store.Store.
func (s *Store) Prune(ctx context.Context, pruning storage.Pruning) (storage.Pruned, error) {
	if err := s.redate(ctx, pruning); err != nil {
		return storage.Pruned{}, err
	}
	return storage.Prune(ctx, index{s}, pruning, maxIDs)
}

// redate does store.Date for the rows of a store that was written without it.
func (s *Store) redate(ctx context.Context, pruning storage.Pruning) error {
	const arrival = "toInt64(toUInt32(arrived)) * 1000000000"
	const isFuture = "last > (toInt64(toUInt32(arrived)) + 86400) * 1000000000"
	if pruning.DryRun || len(pruning.Streams) > 0 {
		return nil
	}
	var found uint64
	if err := s.one(ctx, "SELECT count() FROM hmz.blocks WHERE "+isFuture, &found); err != nil || found == 0 {
		return err
	}
	return s.exec(ctx, fmt.Sprintf("ALTER TABLE %s UPDATE last = %s WHERE %s", s.local("blocks"), arrival, isFuture))
}

// index implements store.Index.
type index struct{ *Store }

func (x index) Links(ctx context.Context, nodes []storage.ID) (map[storage.ID][]storage.ID, error) {
	links := map[storage.ID][]storage.ID{}
	return links, x.among(ctx, "SELECT a, groupUniqArray(b) FROM hmz.links WHERE a IN (%s) GROUP BY a", nodes, func(rows driver.Rows) error {
		var node int64
		var others []int64
		err := rows.Scan(&node, &others)
		links[storage.ID(node)] = convert[storage.ID](others)
		return err
	})
}

func (x index) Extents(ctx context.Context, nodes []storage.ID) (map[storage.ID]storage.Extent, error) {
	const query = "SELECT stream, max(last), toInt64(sum(head_size)), toInt64(sum(body_size)) FROM hmz.blocks WHERE stream IN (%s) GROUP BY stream"
	extents := map[storage.ID]storage.Extent{}
	return extents, x.among(ctx, query, nodes, func(rows driver.Rows) error {
		var stream int64
		var e storage.Extent
		err := rows.Scan(&stream, &e.Last, &e.Metadata, &e.Content)
		extents[storage.ID(stream)] = e
		return err
	})
}

func (x index) Tombstones(ctx context.Context, streams []storage.ID) (map[storage.ID]storage.Tombstone, error) {
	const query = "SELECT stream, max(heads_upto), max(bodies_upto) FROM hmz.pruned WHERE stream IN (%s) GROUP BY stream"
	horizons := map[storage.ID]storage.Tombstone{}
	return horizons, x.among(ctx, query, streams, func(rows driver.Rows) error {
		var stream int64
		var h storage.Tombstone
		err := rows.Scan(&stream, &h.Metadata, &h.Content)
		horizons[storage.ID(stream)] = h
		return err
	})
}

func (x index) Silent(ctx context.Context, pruning storage.Pruning) ([]storage.ID, error) {
	extents := map[storage.ID]storage.Extent{}
	query := fmt.Sprint("SELECT stream, max(last), toInt64(sum(body_size)) FROM hmz.blocks GROUP BY stream HAVING max(last) < ", pruning.Before)
	err := x.read(ctx, query, func(rows driver.Rows) error {
		var stream int64
		var e storage.Extent
		err := rows.Scan(&stream, &e.Last, &e.Content)
		extents[storage.ID(stream)] = e
		return err
	})
	streams := slices.Sorted(maps.Keys(extents))
	if err != nil || !pruning.KeepCosts {
		return streams, err
	}
	horizons, err := x.Tombstones(ctx, streams)
	return slices.DeleteFunc(streams, func(stream storage.ID) bool {
		return extents[stream].Content == 0 && extents[stream].Last < horizons[stream].Content
	}), err
}

// Remove takes its steps in an order that lets the next pruning finish one that was interrupted.
func (x index) Remove(ctx context.Context, nodes []storage.ID, horizons map[storage.ID]storage.Tombstone, pruning storage.Pruning) error {
	streams := slices.Sorted(maps.Keys(horizons))
	if pruning.KeepCosts {
		if err := x.dropText(ctx, streams, pruning.Before); err != nil {
			return err
		}
		return x.record(ctx, horizons)
	}
	if err := x.record(ctx, horizons); err != nil {
		return err
	}
	old := fmt.Sprint(" AND last < ", pruning.Before)
	for _, m := range []mutation{
		{"summaries", "DELETE WHERE family IN (%s)", streams},
		{"changes", "DELETE WHERE stream IN (%s)" + old, streams},
		{"links", "DELETE WHERE a IN (%s)" + old, nodes},
		{"blocks", "DELETE WHERE stream IN (%s)" + old, streams},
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
	return x.record(ctx, map[storage.ID]storage.Tombstone{0: {}}) // Moves the head.
}

func (x index) record(ctx context.Context, horizons map[storage.ID]storage.Tombstone) error {
	var rows [][]any
	for stream, h := range horizons {
		rows = append(rows, []any{int64(stream), h.Metadata, h.Content})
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
		if err := x.exec(ctx, "ALTER TABLE "+x.local(m.table)+" "+fmt.Sprintf(m.action, list(ids))); err != nil {
			return err
		}
	}
	return nil
}

// dropText adds a copy of each old block that has no text, and then empties the block.
// Its row stays, since a family's stamp counts rows and must only grow.
func (x index) dropText(ctx context.Context, streams []storage.ID, before int64) error {
	var copied []storage.ID
	for some := range slices.Chunk(streams, copyStep) {
		hashes, err := x.copyWithoutText(ctx, some, before)
		if err != nil {
			return err
		}
		copied = append(copied, hashes...)
	}
	for _, m := range []mutation{
		{"blocks", `UPDATE heads = '\x00', head_size = 1, bodies = '', packed_bodies = '', body_size = 0 WHERE toInt64(hash) IN (%s)`, copied},
		{"summaries", "DELETE WHERE family IN (%s)", streams},
	} {
		if err := x.mutate(ctx, m); err != nil {
			return err
		}
	}
	return x.touch(ctx, streams)
}

// copyStep is how many streams are copied at once.
const copyStep = 512

// copyWithoutText returns the hashes of the blocks that it copied. A damaged one stays, for a reading to report.
func (x index) copyWithoutText(ctx context.Context, streams []storage.ID, before int64) (hashes []storage.ID, err error) {
	var copies []storage.Block
	query := fmt.Sprintf("SELECT stream, toInt64(hash), last, body_size, heads FROM hmz.blocks WHERE stream IN (%s) AND last < %d", list(streams), before)
	err = x.read(ctx, query, func(rows driver.Rows) error {
		var hash int64
		var bodySize uint32
		b := storage.Block{Plain: true}
		if err := rows.Scan((*int64)(&b.Stream), &hash, &b.Last, &bodySize, &b.Metadata); err != nil {
			return err
		}
		plain, hadText, damage := b.WithoutText()
		if damage == nil && (hadText || bodySize > 0) {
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

// touch adds a block of no facts to each stream, so that every reader sums it up anew.
func (x index) touch(ctx context.Context, streams []storage.ID) error {
	var blocks, changes [][]any
	batch := rand.Int64()
	for _, stream := range streams {
		blocks = append(blocks, []any{int64(stream), rand.Uint64(), int64(0), uint32(1), uint32(0), []byte{0}, []byte{}, []byte{}})
		changes = append(changes, []any{batch, int64(stream), int64(0)})
	}
	if err := x.insert(ctx, "blocks", blockColumns, blocks); err != nil {
		return err
	}
	return x.insert(ctx, "changes", changeColumns, changes)
}

func (x index) ForgetFiles(ctx context.Context, paths []string) error {
	for some := range slices.Chunk(paths, maxPaths) {
		hashes := join(some, func(path string) string { return fmt.Sprintf("'%X'", sha256.Sum256([]byte(path))) })
		statement := fmt.Sprintf("ALTER TABLE %s UPDATE state = %s WHERE hex(SHA256(path)) IN (%s)", x.local("cursors"), quote(storage.NoState), hashes)
		if err := x.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// maxPaths, as hashes, fit in ClickHouse's default limit on the size of a query.
const maxPaths = 3000
