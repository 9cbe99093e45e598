package sqlite

import (
	"context"
	"database/sql"
	"iter"

	"github.com/hmz/hmz/internal/store"
)

// recipesKept lets a server and commands of other versions or prices share the
// store without emptying each other's cache.
const recipesKept = 3

// Changed implements store.Store.
func (s *Store) Changed(ctx context.Context, recipe store.Recipe) (streams []store.ID, mark int64, err error) {
	const query = `
		SELECT stream, max(id) FROM blocks NOT INDEXED
		WHERE id > coalesce((SELECT mark FROM recipes WHERE recipe = ?), 0) GROUP BY stream ORDER BY 2`
	err = s.read(ctx, query, []any{int64(recipe)}, func(rows *sql.Rows) error {
		var stream int64
		err := rows.Scan(&stream, &mark)
		streams = append(streams, store.ID(stream))
		return err
	})
	return streams, mark, err
}

// Save implements store.Store.
func (s *Store) Save(ctx context.Context, recipe store.Recipe, summaries []store.Summary, mark int64) error {
	return s.write(ctx, func(w *writer) {
		var known bool
		if w.scan("SELECT count(*) FROM recipes WHERE recipe = ?", []any{int64(recipe)}, &known); !known {
			w.exec("INSERT INTO recipes (recipe, mark) VALUES (?, 0)", int64(recipe))
			w.exec("DELETE FROM recipes WHERE id <= (SELECT max(id) FROM recipes) - ?", recipesKept)
			w.exec("DELETE FROM summaries WHERE recipe NOT IN (SELECT recipe FROM recipes)")
			w.exec("DELETE FROM members WHERE recipe NOT IN (SELECT recipe FROM recipes)")
			w.exec("DELETE FROM tags WHERE summary NOT IN (SELECT id FROM summaries)")
		}
		for _, summary := range summaries {
			w.replace(int64(recipe), summary)
		}
		w.exec("UPDATE recipes SET mark = max(mark, ?) WHERE recipe = ?", mark, int64(recipe))
	})
}

// replace stores a summary unless another reader has stored a newer one.
// Families only grow, so of two that share a stream the newer holds the older.
func (w *writer) replace(recipe int64, summary store.Summary) {
	var older string
	var stamp, id int64
	streams := list(summary.Streams)
	w.scan(`
		SELECT json_group_array(DISTINCT summary), coalesce(max(stamp), 0)
		FROM json_each(?) j CROSS JOIN members m ON m.stream = j.value AND m.recipe = ? CROSS JOIN summaries s ON s.id = m.summary`,
		[]any{streams, recipe}, &older, &stamp)
	if stamp >= summary.Stamp {
		return
	}
	if stamp > 0 {
		w.exec("DELETE FROM summaries WHERE id IN (SELECT value FROM json_each(?))", older)
		w.exec("DELETE FROM tags WHERE summary IN (SELECT value FROM json_each(?))", older)
	}
	w.scan("INSERT INTO summaries (recipe, family, stamp, last, data) VALUES (?, ?, ?, ?, ?) RETURNING id",
		[]any{recipe, int64(summary.Streams[0]), summary.Stamp, summary.Last, summary.Data}, &id)
	w.exec("INSERT OR REPLACE INTO members SELECT value, ?, ? FROM json_each(?)", recipe, id, streams)
	w.exec("INSERT OR IGNORE INTO tags SELECT ?, value FROM json_each(?)", id, list(summary.Tags))
}

// Summaries implements store.Store.
func (s *Store) Summaries(ctx context.Context, recipe store.Recipe, filter store.Filter) iter.Seq2[store.Summary, error] {
	query := "SELECT family, stamp, last, data FROM summaries WHERE recipe = ? AND last >= ? AND length(data) > 0"
	args := []any{int64(recipe), filter.Since}
	if len(filter.Prefixes) > 0 {
		query += ` AND +id IN (
			SELECT summary FROM json_each(?) CROSS JOIN tags ON tag >= value AND tag < value || char(1114111))`
		args = append(args, list(filter.Prefixes))
	}
	return func(yield func(store.Summary, error) bool) {
		stopped := false
		err := s.read(ctx, query+" ORDER BY last DESC, family DESC", args, func(rows *sql.Rows) error {
			summary := store.Summary{Streams: make([]store.ID, 1)}
			if err := rows.Scan((*int64)(&summary.Streams[0]), &summary.Stamp, &summary.Last, &summary.Data); err != nil {
				return err
			}
			if stopped = !yield(summary, nil); stopped {
				return errStop
			}
			return nil
		})
		if err != nil && !stopped {
			yield(store.Summary{}, err)
		}
	}
}
