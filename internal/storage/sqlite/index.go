package sqlite

import (
	"context"
	"database/sql"

	"github.com/hmz/hmz/internal/storage"
)

// index implements storage.Index.
type index struct{ *Store }

// Index implements storage.Store.
func (s *Store) Index() storage.Index { return index{s} }

func (x index) Blocks(ctx context.Context, streams []storage.ID, each func(storage.Block)) error {
	const query = "SELECT " + blockColumns + " FROM blocks WHERE stream" + inList
	return x.read(ctx, query, []any{jsonList(streams)}, func(rows *sql.Rows) error {
		_, b, err := scanBlock(rows.Scan)
		if err == nil {
			each(b)
		}
		return err
	})
}

func (x index) AddTombstones(ctx context.Context, tombstones map[storage.ID]storage.Tombstone) error {
	return x.write(ctx, func(w *writer) { w.addTombstones(tombstones) })
}

func (w *writer) addTombstones(tombstones map[storage.ID]storage.Tombstone) {
	for stream, tombstone := range tombstones {
		w.exec(`INSERT INTO pruned VALUES (?1, ?2, ?3)
			ON CONFLICT DO UPDATE SET heads_upto = max(heads_upto, ?2), bodies_upto = max(bodies_upto, ?3)`,
			int64(stream), int64(tombstone.Metadata), int64(tombstone.Content))
	}
}

func (x index) Links(ctx context.Context, nodes []storage.ID) (map[storage.ID][]storage.ID, error) {
	links := map[storage.ID][]storage.ID{}
	return links, x.read(ctx, "SELECT a, b FROM links WHERE a"+inList, []any{jsonList(nodes)},
		func(rows *sql.Rows) error {
			var a, b storage.ID
			err := rows.Scan(&a, &b)
			links[a] = append(links[a], b)
			return err
		})
}

func (x index) Extents(ctx context.Context, nodes []storage.ID) (map[storage.ID]storage.Extent, error) {
	const query = `
		SELECT stream, max(last), sum(length(heads)), coalesce(sum(length(bodies)), 0)
		FROM blocks WHERE stream` + inList + " GROUP BY stream"
	extents := map[storage.ID]storage.Extent{}
	return extents, x.read(ctx, query, []any{jsonList(nodes)}, func(rows *sql.Rows) error {
		var stream storage.ID
		var e storage.Extent
		err := rows.Scan(&stream, (*int64)(&e.Last), &e.Metadata, &e.Content)
		extents[stream] = e
		return err
	})
}

func (x index) Tombstones(ctx context.Context, streams []storage.ID) (map[storage.ID]storage.Tombstone, error) {
	const query = "SELECT stream, heads_upto, bodies_upto FROM pruned WHERE stream" + inList
	tombstones := map[storage.ID]storage.Tombstone{}
	return tombstones, x.read(ctx, query, []any{jsonList(streams)}, func(rows *sql.Rows) error {
		var stream storage.ID
		var tombstone storage.Tombstone
		err := rows.Scan(&stream, (*int64)(&tombstone.Metadata), (*int64)(&tombstone.Content))
		tombstones[stream] = tombstone
		return err
	})
}

// IdleStreams lists them in the order in which they were stored, so that a step empties whole pages.
func (x index) IdleStreams(ctx context.Context, pruning storage.Pruning) ([]storage.ID, error) {
	const query = `
		SELECT stream FROM blocks LEFT JOIN pruned USING (stream) GROUP BY stream
		HAVING max(last) < ? AND (NOT ? OR sum(length(bodies)) > 0 OR max(last) >= coalesce(bodies_upto, 0))
		ORDER BY min(id)`
	return x.streams(ctx, query, int64(pruning.Before), pruning.KeepCosts)
}

func (x index) StreamsOf(ctx context.Context, person string) ([]storage.ID, error) {
	return x.streams(ctx, "SELECT DISTINCT stream FROM blocks WHERE instr(source, ?) = 1", storage.SourcePrefix(person))
}

// streams returns the one column of a query.
func (s *Store) streams(ctx context.Context, query string, args ...any) (streams []storage.ID, err error) {
	err = s.read(ctx, query, args, func(rows *sql.Rows) error {
		var stream storage.ID
		err := rows.Scan(&stream)
		streams = append(streams, stream)
		return err
	})
	return streams, err
}

// oldBlocks are those of the streams in ?1 from before the time in ?2.
const oldBlocks = " FROM blocks WHERE stream" + inList + " AND last < ?2"

func (x index) Remove(
	ctx context.Context, nodes []storage.ID, tombstones map[storage.ID]storage.Tombstone, pruning storage.Pruning,
) error {
	ids := jsonList(nodes)
	return x.writeToFree(ctx, func(w *writer) {
		w.addTombstones(tombstones)
		w.deleteRows(nodes)
		if pruning.KeepCosts {
			w.dropText("SELECT id"+oldBlocks+" ORDER BY id", ids, int64(pruning.Before))
			return
		}
		w.exec("DELETE"+oldBlocks, ids, int64(pruning.Before))
		w.exec("DELETE FROM links WHERE a"+inList+" AND NOT EXISTS (SELECT 1 FROM blocks WHERE stream IN (a, b))", ids)
		// Blocks that have just arrived take new ids, so that they are summarised again.
		var newest int64
		w.scan("SELECT coalesce(max(id), 0) FROM blocks", nil, &newest)
		w.exec(`INSERT INTO blocks (stream, last, heads, bodies, source)
			SELECT stream, last, heads, bodies, source FROM blocks WHERE stream`+inList, ids)
		w.exec("DELETE FROM blocks WHERE stream"+inList+" AND id <= ?2", ids, newest)
	})
}

// dropText stores the blocks that a query picks again, without their text. Their new ids make every
// reader summarise them again. A damaged block loses its content, and stays for a reader to report.
func (w *writer) dropText(query string, args ...any) {
	for _, id := range w.numbers(query, args...) {
		var b storage.Block
		var source string
		w.scan("DELETE FROM blocks WHERE id = ? RETURNING stream, last, heads, coalesce(source, '')", []any{id},
			(*int64)(&b.Stream), (*int64)(&b.Last), &b.Metadata, &source)
		b.Source = storage.DecodeSource(source)
		if plain, _, damage := b.WithoutText(); damage == nil {
			b = plain
		}
		b.Content = nil
		w.insertBlock(&b)
		w.keepSent(b.Stream, id)
	}
}

func (x index) ResetCursors(ctx context.Context, paths []string) error {
	return x.writeInSteps(ctx, len(paths), len(paths), func(w *writer, from, to int) {
		w.exec("UPDATE cursors SET state = ?2 WHERE path"+inList, jsonList(paths[from:to]), []byte(storage.NoState))
	})
}
