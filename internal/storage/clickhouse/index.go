package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/storage"
)

// index implements storage.Index.
type index struct{ *Store }

// Index implements storage.Store.
func (s *Store) Index() storage.Index { return index{s} }

func (x index) Blocks(ctx context.Context, streams []storage.ID, each func(storage.Block)) error {
	return x.hashedBlocks(ctx, streams, func(_ storage.ID, b storage.Block) { each(b) })
}

func (x index) hashedBlocks(
	ctx context.Context, streams []storage.ID, each func(hash storage.ID, b storage.Block),
) error {
	const query = `
		SELECT stream, toInt64(hash), last, heads, bodies, packed_bodies, source
		FROM hmz.blocks PREWHERE stream IN (%s)`
	return x.readByIDs(ctx, query, streams, func(rows driver.Rows) error {
		var hash int64
		var packed []byte
		var source string
		b := storage.Block{Plain: true}
		err := rows.Scan((*int64)(&b.Stream), &hash, (*int64)(&b.Last), &b.Metadata, &b.Content, &packed, &source)
		if err != nil {
			return err
		}
		b.Source = storage.DecodeSource(source)
		b.Content, err = storage.Inflate(b.Content, packed)
		if err != nil {
			b.Metadata = nil // So that unpacking it reports the damage.
		}
		each(storage.ID(hash), b)
		return nil
	})
}

func (x index) Links(ctx context.Context, nodes []storage.ID) (map[storage.ID][]storage.ID, error) {
	const query = "SELECT a, groupUniqArray(b) FROM hmz.links WHERE a IN (%s) GROUP BY a"
	links := map[storage.ID][]storage.ID{}
	return links, x.readByIDs(ctx, query, nodes, func(rows driver.Rows) error {
		var node int64
		var others []int64
		err := rows.Scan(&node, &others)
		links[storage.ID(node)] = convert[storage.ID](others)
		return err
	})
}

func (x index) Extents(ctx context.Context, nodes []storage.ID) (map[storage.ID]storage.Extent, error) {
	const query = `
		SELECT stream, max(last), toInt64(sum(head_size)), toInt64(sum(body_size))
		FROM hmz.blocks WHERE stream IN (%s) GROUP BY stream`
	extents := map[storage.ID]storage.Extent{}
	return extents, x.readByIDs(ctx, query, nodes, func(rows driver.Rows) error {
		var stream int64
		var e storage.Extent
		err := rows.Scan(&stream, (*int64)(&e.Last), &e.Metadata, &e.Content)
		extents[storage.ID(stream)] = e
		return err
	})
}

func (x index) Tombstones(ctx context.Context, streams []storage.ID) (map[storage.ID]storage.Tombstone, error) {
	const query = "SELECT stream, max(heads_upto), max(bodies_upto) FROM hmz.pruned WHERE stream IN (%s) GROUP BY stream"
	tombstones := map[storage.ID]storage.Tombstone{}
	return tombstones, x.readByIDs(ctx, query, streams, func(rows driver.Rows) error {
		var stream int64
		var tombstone storage.Tombstone
		err := rows.Scan(&stream, (*int64)(&tombstone.Metadata), (*int64)(&tombstone.Content))
		tombstones[storage.ID(stream)] = tombstone
		return err
	})
}

func (x index) StreamsOf(ctx context.Context, person string) (streams []storage.ID, err error) {
	query := "SELECT DISTINCT stream FROM hmz.blocks WHERE position(source, " + quote(storage.SourcePrefix(person)) + ") = 1"
	err = x.read(ctx, query, func(rows driver.Rows) error {
		var stream int64
		err := rows.Scan(&stream)
		streams = append(streams, storage.ID(stream))
		return err
	})
	return streams, err
}

func (x index) IdleStreams(ctx context.Context, pruning storage.Pruning) ([]storage.ID, error) {
	extents := map[storage.ID]storage.Extent{}
	query := fmt.Sprintf(`
		SELECT stream, max(last), toInt64(sum(body_size))
		FROM hmz.blocks GROUP BY stream HAVING max(last) < %d`, pruning.Before)
	err := x.read(ctx, query, func(rows driver.Rows) error {
		var stream int64
		var e storage.Extent
		err := rows.Scan(&stream, (*int64)(&e.Last), &e.Content)
		extents[storage.ID(stream)] = e
		return err
	})

	streams := slices.Sorted(maps.Keys(extents))
	if err != nil || !pruning.KeepCosts {
		return streams, err
	}
	tombstones, err := x.Tombstones(ctx, streams)
	return slices.DeleteFunc(streams, func(stream storage.ID) bool {
		return extents[stream].Content == 0 && extents[stream].Last < tombstones[stream].Content
	}), err
}
