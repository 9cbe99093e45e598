package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/storage"
)

// What one transaction takes on, since other writers wait for it.
const (
	pruneStep  = 64  // Families removed.
	shrinkStep = 512 // Pages given back.
)

// Prune implements store.Store.
func (s *Store) Prune(ctx context.Context, pruning storage.Pruning) (storage.Pruned, error) {
	before, err := s.size(ctx)
	if err != nil {
		return storage.Pruned{}, err
	}
	if err := s.redate(ctx, pruning); err != nil {
		return storage.Pruned{}, err
	}
	pruned, err := storage.Prune(ctx, index{s}, pruning, pruneStep)
	if err != nil || pruning.DryRun {
		return pruned, err
	}
	if err := s.shrink(ctx, 0); err != nil {
		return pruned, err
	}
	if pruned.Trees+len(pruning.Files) > 0 { // The log still holds what was removed.
		if err := s.checkpoint(ctx, time.Second); err != nil {
			return pruned, err
		}
	}
	after, err := s.size(ctx)
	pruned.Freed = max(before-after, 0)
	return pruned, err
}

// redate does store.Date for the blocks of a store that was written without it: they age from now.
func (s *Store) redate(ctx context.Context, pruning storage.Pruning) error {
	now := time.Now()
	if pruning.DryRun || len(pruning.Streams) > 0 || !storage.IsPlausible(now) {
		return nil
	}
	var ids []int64
	err := s.read(ctx, "SELECT id FROM blocks WHERE last > ?", []any{now.Add(24 * time.Hour).UnixNano()}, func(rows *sql.Rows) error {
		ids = append(ids, 0)
		return rows.Scan(&ids[len(ids)-1])
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.write(ctx, func(w *writer) { w.exec("UPDATE blocks SET last = ?2 WHERE id"+among, list(ids), now.UnixNano()) })
}

func (s *Store) size(ctx context.Context) (bytes int64, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&bytes)
	return bytes, err
}

// shrink gives free pages back to the disk, if there are more than spare.
func (s *Store) shrink(ctx context.Context, spare int) error {
	var free int
	if err := s.db.QueryRowContext(ctx, "PRAGMA freelist_count").Scan(&free); err != nil || free <= spare {
		return err
	}
	for ; free > 0; free -= shrinkStep {
		if err := s.write(ctx, func(w *writer) { w.script(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", shrinkStep)) }); err != nil {
			return err
		}
	}
	return s.checkpoint(ctx, 0) // Only that shortens the file.
}

// checkpoint empties the log into the file. If readers hold it up for longer than wait, a later one does.
func (s *Store) checkpoint(ctx context.Context, wait time.Duration) error {
	_, err := s.db.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf(
		"PRAGMA busy_timeout = %d; PRAGMA wal_checkpoint(truncate); PRAGMA busy_timeout = %d", wait.Milliseconds(), lockWait.Milliseconds()))
	return err
}

// index implements store.Index.
type index struct{ *Store }

const among = " IN (SELECT value FROM json_each(?1))"

func (x index) Links(ctx context.Context, nodes []storage.ID) (map[storage.ID][]storage.ID, error) {
	links := map[storage.ID][]storage.ID{}
	return links, x.read(ctx, "SELECT a, b FROM links WHERE a"+among, []any{list(nodes)}, func(rows *sql.Rows) error {
		var a, b storage.ID
		err := rows.Scan(&a, &b)
		links[a] = append(links[a], b)
		return err
	})
}

func (x index) Extents(ctx context.Context, nodes []storage.ID) (map[storage.ID]storage.Extent, error) {
	const query = "SELECT stream, max(last), sum(length(heads)), coalesce(sum(length(bodies)), 0) FROM blocks WHERE stream" + among + " GROUP BY stream"
	extents := map[storage.ID]storage.Extent{}
	return extents, x.read(ctx, query, []any{list(nodes)}, func(rows *sql.Rows) error {
		var stream storage.ID
		var e storage.Extent
		err := rows.Scan(&stream, &e.Last, &e.Metadata, &e.Content)
		extents[stream] = e
		return err
	})
}

func (x index) Tombstones(ctx context.Context, streams []storage.ID) (map[storage.ID]storage.Tombstone, error) {
	horizons := map[storage.ID]storage.Tombstone{}
	return horizons, x.read(ctx, "SELECT stream, heads_upto, bodies_upto FROM pruned WHERE stream"+among, []any{list(streams)}, func(rows *sql.Rows) error {
		var stream storage.ID
		var h storage.Tombstone
		err := rows.Scan(&stream, &h.Metadata, &h.Content)
		horizons[stream] = h
		return err
	})
}

// Silent lists them in the order in which they were stored, so that a step empties whole pages.
func (x index) Silent(ctx context.Context, pruning storage.Pruning) (streams []storage.ID, err error) {
	const query = `
		SELECT stream FROM blocks LEFT JOIN pruned USING (stream) GROUP BY stream
		HAVING max(last) < ? AND (NOT ? OR sum(length(bodies)) > 0 OR max(last) >= coalesce(bodies_upto, 0)) ORDER BY min(id)`
	err = x.read(ctx, query, []any{pruning.Before, pruning.KeepCosts}, func(rows *sql.Rows) error {
		streams = append(streams, 0)
		return rows.Scan(&streams[len(streams)-1])
	})
	return streams, err
}

func (x index) Remove(ctx context.Context, nodes []storage.ID, horizons map[storage.ID]storage.Tombstone, pruning storage.Pruning) error {
	const old = " FROM blocks WHERE stream" + among + " AND last < ?2"
	ids := list(nodes)
	return x.write(ctx, func(w *writer) {
		for stream, h := range horizons {
			w.exec(`INSERT INTO pruned VALUES (?1, ?2, ?3)
				ON CONFLICT DO UPDATE SET heads_upto = max(heads_upto, ?2), bodies_upto = max(bodies_upto, ?3)`, int64(stream), h.Metadata, h.Content)
		}
		w.exec("UPDATE state SET prunes = prunes + 1")
		var summaries string
		w.scan("SELECT json_group_array(DISTINCT summary) FROM members WHERE stream"+among, []any{ids}, &summaries)
		w.exec("DELETE FROM summaries WHERE id"+among, summaries)
		w.exec("DELETE FROM tags WHERE summary"+among, summaries)
		w.exec("DELETE FROM members WHERE stream"+among, ids)
		if pruning.KeepCosts {
			w.dropText("SELECT id"+old+" ORDER BY id", ids, pruning.Before)
			return
		}
		w.exec("DELETE"+old, ids, pruning.Before)
		w.exec("DELETE FROM links WHERE a"+among+" AND NOT EXISTS (SELECT 1 FROM blocks WHERE stream IN (a, b))", ids)
		// What has just arrived takes new ids, so that it is summed up again.
		var newest int64
		w.scan("SELECT coalesce(max(id), 0) FROM blocks", nil, &newest)
		w.exec("INSERT INTO blocks (stream, last, heads, bodies) SELECT stream, last, heads, bodies FROM blocks WHERE stream"+among, ids)
		w.exec("DELETE FROM blocks WHERE stream"+among+" AND id <= ?2", ids, newest)
	})
}

// dropText stores the blocks that a query picks anew, without their text. Their new ids
// have every reader sum them up again. A damaged one loses its bodies, and stays for a reading to report.
func (w *writer) dropText(query string, args ...any) {
	var listed string
	w.scan("SELECT json_group_array(id) FROM ("+query+")", args, &listed)
	for _, id := range gjson.Parse(listed).Array() {
		var b storage.Block
		w.scan("DELETE FROM blocks WHERE id = ? RETURNING stream, last, heads", []any{id.Int()}, (*int64)(&b.Stream), &b.Last, &b.Metadata)
		if plain, _, damage := b.WithoutText(); damage == nil {
			b = plain
		}
		w.exec("INSERT INTO blocks (stream, last, heads) VALUES (?, ?, ?)", int64(b.Stream), b.Last, b.Metadata)
	}
}

func (x index) ForgetFiles(ctx context.Context, paths []string) error {
	return x.write(ctx, func(w *writer) {
		w.exec("UPDATE cursors SET state = ?2 WHERE path"+among, list(paths), []byte(storage.NoState))
	})
}
