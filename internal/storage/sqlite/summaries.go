package sqlite

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"iter"

	"github.com/hmz/hmz/internal/storage"
)

// versionsKept lets a server and commands of other versions or prices share the
// store without emptying each other's cache.
const versionsKept = 3

// blockBits is how many of a checkpoint's low bits hold a block's id.
const blockBits = 40

// makeCheckpoint packs the id of an index version's row with the id of the last block covered.
// An evicted version gets a new row, so Save can tell that the cache was emptied after Changed.
func makeCheckpoint(cacheID, blockID int64) int64 { return cacheID<<blockBits | blockID }

func cacheIDOf(checkpoint int64) int64 { return checkpoint >> blockBits }

func blockIDOf(checkpoint int64) int64 { return checkpoint & (1<<blockBits - 1) }

var errEvicted = errors.New("readers with other versions or prices emptied the cache meanwhile: try again")

// Changed implements storage.Store.
func (s *Store) Changed(ctx context.Context, version storage.IndexVersion) ([]storage.ID, int64, error) {
	const query = `
		SELECT stream, max(id), coalesce((SELECT id FROM recipes WHERE recipe = ?1), 0) FROM blocks NOT INDEXED
		WHERE id > coalesce((SELECT mark FROM recipes WHERE recipe = ?1), 0) GROUP BY stream ORDER BY 2`
	var streams []storage.ID
	var lastBlock, cacheID int64
	err := s.read(ctx, query, []any{int64(version)}, func(rows *sql.Rows) error {
		var stream int64
		err := rows.Scan(&stream, &lastBlock, &cacheID)
		streams = append(streams, storage.ID(stream))
		return err
	})
	if err == nil && lastBlock > 0 && cacheID == 0 {
		err = s.write(ctx, func(w *writer) { cacheID = w.touchCache(int64(version)) })
	}
	return streams, makeCheckpoint(cacheID, lastBlock), err
}

// touchCache marks an index version as the most recently used, and returns the id of its row.
// A new version may evict the least recently used one.
func (w *writer) touchCache(version int64) (cacheID int64) {
	const next = "(SELECT coalesce(max(used), 0) + 1 FROM recipes)"
	w.scan("SELECT coalesce(max(id), 0) FROM recipes WHERE recipe = ?", []any{version}, &cacheID)
	if cacheID != 0 {
		w.exec("UPDATE recipes SET used = "+next+" WHERE id = ?", cacheID)
		return cacheID
	}
	w.scan("INSERT INTO recipes (recipe, used, mark) VALUES (?, "+next+", 0) RETURNING id",
		[]any{version}, &cacheID)
	w.exec("DELETE FROM recipes WHERE id NOT IN (SELECT id FROM recipes ORDER BY used DESC LIMIT ?)", versionsKept)
	w.exec("DELETE FROM summaries WHERE recipe NOT IN (SELECT recipe FROM recipes)")
	w.exec("DELETE FROM members WHERE recipe NOT IN (SELECT recipe FROM recipes)")
	w.exec("DELETE FROM tags WHERE summary NOT IN (SELECT id FROM summaries)")
	return cacheID
}

// Save implements storage.Store.
func (s *Store) Save(
	ctx context.Context, version storage.IndexVersion, summaries []storage.Summary, checkpoint int64,
) error {
	return s.write(ctx, func(w *writer) {
		cacheID := w.touchCache(int64(version))
		if w.err == nil && checkpoint != 0 && cacheIDOf(checkpoint) != cacheID {
			w.err = errEvicted
		}
		for _, summary := range summaries {
			if len(summary.Streams) > 0 {
				w.replaceSummary(int64(version), summary)
			}
		}
		w.exec("UPDATE recipes SET mark = max(mark, ?) WHERE id = ?", blockIDOf(checkpoint), cacheID)
	})
}

// replaceSummary stores a summary unless another reader has stored a newer one, or
// its tree has been pruned.
// Trees only grow, so of two that share a stream the newer holds the older.
func (w *writer) replaceSummary(version int64, summary storage.Summary) {
	var older string
	var revision, id int64
	var stored bool
	streams := jsonList(summary.Streams)
	w.scan(`
		SELECT json_group_array(DISTINCT summary), coalesce(max(stamp), 0),
			EXISTS (SELECT 1 FROM blocks WHERE stream = ?)
		FROM json_each(?) j
			CROSS JOIN members m ON m.stream = j.value AND m.recipe = ?
			CROSS JOIN summaries s ON s.id = m.summary`,
		[]any{int64(summary.Streams[0]), streams, version}, &older, &revision, &stored)

	if revision >= summary.Revision || !stored {
		return
	}
	if revision > 0 {
		w.exec("DELETE FROM summaries WHERE id IN (SELECT value FROM json_each(?))", older)
		w.exec("DELETE FROM tags WHERE summary IN (SELECT value FROM json_each(?))", older)
	}
	w.scan("INSERT INTO summaries (recipe, family, stamp, last, data) VALUES (?, ?, ?, ?, ?) RETURNING id",
		[]any{version, int64(summary.Streams[0]), summary.Revision, int64(summary.Last), summary.Data}, &id)
	w.exec("INSERT OR REPLACE INTO members SELECT value, ?, ? FROM json_each(?)", version, id, streams)
	w.exec("INSERT OR IGNORE INTO tags SELECT ?, value FROM json_each(?)", id, hexList(summary.Tags))
}

// Summaries implements storage.Store.
func (s *Store) Summaries(
	ctx context.Context, version storage.IndexVersion, filter storage.Filter,
) iter.Seq2[storage.Summary, error] {
	query := "SELECT family, stamp, last, data FROM summaries WHERE recipe = ? AND last >= ? AND length(data) > 0"
	args := []any{int64(version), int64(filter.Since)}
	if len(filter.Prefixes) > 0 {
		// Tags are in hexadecimal, so 'g' sorts after whatever can follow a prefix.
		query += ` AND +id IN (
			SELECT summary FROM json_each(?) CROSS JOIN tags ON tag >= value AND tag < value || 'g')`
		args = append(args, hexList(filter.Prefixes))
	}

	return func(yield func(storage.Summary, error) bool) {
		stopped := false
		err := s.read(ctx, query+" ORDER BY last DESC, family DESC", args, func(rows *sql.Rows) error {
			summary := storage.Summary{Streams: make([]storage.ID, 1)}
			data := (*sql.RawBytes)(&summary.Data)
			if err := rows.Scan((*int64)(&summary.Streams[0]), &summary.Revision, (*int64)(&summary.Last), data); err != nil {
				return err
			}
			stopped = !yield(summary, nil)
			if stopped {
				return errStop
			}
			return nil
		})
		if err != nil && !stopped {
			yield(storage.Summary{}, err)
		}
	}
}

// hexList is jsonList for texts that JSON might not carry whole.
func hexList(texts []string) string {
	encoded := make([]string, len(texts))
	for i, text := range texts {
		encoded[i] = hex.EncodeToString([]byte(text))
	}
	return jsonList(encoded)
}
