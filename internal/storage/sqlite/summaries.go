package sqlite

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"iter"

	"github.com/hmz/hmz/internal/storage"
)

// recipesKept lets a server and commands of other versions or prices share the
// store without emptying each other's cache.
const recipesKept = 3

// A mark is the id of the recipe's row above this many bits of a block's id, so
// that Save can tell when the cache was emptied after Changed.
const blockBits = 40

var errEvicted = errors.New("readers with other versions or prices emptied the cache meanwhile: try again")

// Changed implements store.Store.
func (s *Store) Changed(ctx context.Context, recipe storage.IndexVersion) (streams []storage.ID, mark int64, err error) {
	const query = `
		SELECT stream, max(id), coalesce((SELECT id FROM recipes WHERE recipe = ?1), 0) FROM blocks NOT INDEXED
		WHERE id > coalesce((SELECT mark FROM recipes WHERE recipe = ?1), 0) GROUP BY stream ORDER BY 2`
	var row int64
	err = s.read(ctx, query, []any{int64(recipe)}, func(rows *sql.Rows) error {
		var stream int64
		err := rows.Scan(&stream, &mark, &row)
		streams = append(streams, storage.ID(stream))
		return err
	})
	if err == nil && mark > 0 && row == 0 {
		err = s.write(ctx, func(w *writer) { row = w.use(int64(recipe)) })
	}
	return streams, row<<blockBits | mark, err
}

// use returns the id of a recipe's row, which may take the place of the least recently used.
func (w *writer) use(recipe int64) (row int64) {
	const next = "(SELECT coalesce(max(used), 0) + 1 FROM recipes)"
	w.scan("SELECT coalesce(max(id), 0) FROM recipes WHERE recipe = ?", []any{recipe}, &row)
	if row != 0 {
		w.exec("UPDATE recipes SET used = "+next+" WHERE id = ?", row)
		return row
	}
	w.scan("INSERT INTO recipes (recipe, used, mark) VALUES (?, "+next+", 0) RETURNING id", []any{recipe}, &row)
	w.exec("DELETE FROM recipes WHERE id NOT IN (SELECT id FROM recipes ORDER BY used DESC LIMIT ?)", recipesKept)
	w.exec("DELETE FROM summaries WHERE recipe NOT IN (SELECT recipe FROM recipes)")
	w.exec("DELETE FROM members WHERE recipe NOT IN (SELECT recipe FROM recipes)")
	w.exec("DELETE FROM tags WHERE summary NOT IN (SELECT id FROM summaries)")
	return row
}

// Save implements store.Store.
func (s *Store) Save(ctx context.Context, recipe storage.IndexVersion, summaries []storage.Summary, mark int64) error {
	return s.write(ctx, func(w *writer) {
		row := w.use(int64(recipe))
		if w.err == nil && mark != 0 && mark>>blockBits != row {
			w.err = errEvicted
		}
		for _, summary := range summaries {
			if len(summary.Streams) > 0 {
				w.replace(int64(recipe), summary)
			}
		}
		w.exec("UPDATE recipes SET mark = max(mark, ?) WHERE id = ?", mark&(1<<blockBits-1), row)
	})
}

// replace stores a summary unless another reader has stored a newer one, or
// its family has been pruned.
// Families only grow, so of two that share a stream the newer holds the older.
func (w *writer) replace(recipe int64, summary storage.Summary) {
	var older string
	var stamp, id int64
	var stored bool
	streams := list(summary.Streams)
	w.scan(`
		SELECT json_group_array(DISTINCT summary), coalesce(max(stamp), 0), EXISTS (SELECT 1 FROM blocks WHERE stream = ?)
		FROM json_each(?) j CROSS JOIN members m ON m.stream = j.value AND m.recipe = ? CROSS JOIN summaries s ON s.id = m.summary`,
		[]any{int64(summary.Streams[0]), streams, recipe}, &older, &stamp, &stored)
	if stamp >= summary.Revision || !stored {
		return
	}
	if stamp > 0 {
		w.exec("DELETE FROM summaries WHERE id IN (SELECT value FROM json_each(?))", older)
		w.exec("DELETE FROM tags WHERE summary IN (SELECT value FROM json_each(?))", older)
	}
	w.scan("INSERT INTO summaries (recipe, family, stamp, last, data) VALUES (?, ?, ?, ?, ?) RETURNING id",
		[]any{recipe, int64(summary.Streams[0]), summary.Revision, summary.Last, summary.Data}, &id)
	w.exec("INSERT OR REPLACE INTO members SELECT value, ?, ? FROM json_each(?)", recipe, id, streams)
	w.exec("INSERT OR IGNORE INTO tags SELECT ?, value FROM json_each(?)", id, hexList(summary.Tags))
}

// Summaries implements store.Store.
func (s *Store) Summaries(ctx context.Context, recipe storage.IndexVersion, filter storage.Filter) iter.Seq2[storage.Summary, error] {
	query := "SELECT family, stamp, last, data FROM summaries WHERE recipe = ? AND last >= ? AND length(data) > 0"
	args := []any{int64(recipe), filter.Since}
	if len(filter.Prefixes) > 0 {
		query += ` AND +id IN (
			SELECT summary FROM json_each(?) CROSS JOIN tags ON tag >= value AND tag < value || 'g')`
		args = append(args, hexList(filter.Prefixes))
	}
	return func(yield func(storage.Summary, error) bool) {
		stopped := false
		err := s.read(ctx, query+" ORDER BY last DESC, family DESC", args, func(rows *sql.Rows) error {
			summary := storage.Summary{Streams: make([]storage.ID, 1)}
			if err := rows.Scan((*int64)(&summary.Streams[0]), &summary.Revision, &summary.Last, (*sql.RawBytes)(&summary.Data)); err != nil {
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

// hexList is list for texts that JSON might not carry whole.
func hexList(texts []string) string {
	encoded := make([]string, len(texts))
	for i, text := range texts {
		encoded[i] = hex.EncodeToString([]byte(text))
	}
	return list(encoded)
}
