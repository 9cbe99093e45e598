package sqlite

import (
	"github.com/cespare/xxhash/v2"

	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"iter"

	"github.com/hmz/hmz/internal/storage"
)

// versionsKept lets a server and commands of other versions or prices share the
// store without dropping each other's rows.
const versionsKept = 3

// blockBits is how many of a checkpoint's low bits hold a block's id.
const blockBits = 40

// makeCheckpoint packs the id of an index version's row with the id of the last block covered.
// An evicted version gets a new row, so Save can tell that its rows were dropped after Changed.
func makeCheckpoint(versionID, blockID int64) int64 { return versionID<<blockBits | blockID }

func versionIDOf(checkpoint int64) int64 { return checkpoint >> blockBits }

func blockIDOf(checkpoint int64) int64 { return checkpoint & (1<<blockBits - 1) }

var errEvicted = errors.New("readers with other versions or prices dropped these rows meanwhile: try again")

// Changed implements storage.Store.
func (s *Store) Changed(ctx context.Context, version storage.IndexVersion) ([]storage.ID, int64, error) {
	const query = `
		SELECT stream, max(id), coalesce((SELECT id FROM recipes WHERE recipe = ?1), 0) FROM blocks NOT INDEXED
		WHERE id > coalesce((SELECT mark FROM recipes WHERE recipe = ?1), 0) GROUP BY stream ORDER BY 2`
	var streams []storage.ID
	var lastBlock, versionID int64
	err := s.read(ctx, query, []any{int64(version)}, func(rows *sql.Rows) error {
		var stream int64
		err := rows.Scan(&stream, &lastBlock, &versionID)
		streams = append(streams, storage.ID(stream))
		return err
	})
	if err == nil && lastBlock > 0 && versionID == 0 {
		err = s.write(ctx, func(w *writer) { versionID = w.touchVersion(int64(version)) })
	}
	return streams, makeCheckpoint(versionID, lastBlock), err
}

// touchVersion marks an index version as the most recently used, and returns the id of its row.
// A new version may evict the least recently used one.
func (w *writer) touchVersion(version int64) (versionID int64) {
	const next = "(SELECT coalesce(max(used), 0) + 1 FROM recipes)"
	w.scan("SELECT coalesce(max(id), 0) FROM recipes WHERE recipe = ?", []any{version}, &versionID)
	if versionID != 0 {
		w.exec("UPDATE recipes SET used = "+next+" WHERE id = ?", versionID)
		return versionID
	}
	w.scan("INSERT INTO recipes (recipe, used, mark) VALUES (?, "+next+", 0) RETURNING id",
		[]any{version}, &versionID)
	w.exec("DELETE FROM recipes WHERE id NOT IN (SELECT id FROM recipes ORDER BY used DESC LIMIT ?)", versionsKept)
	w.exec("DELETE FROM summaries WHERE recipe NOT IN (SELECT recipe FROM recipes)")
	w.exec("DELETE FROM members WHERE recipe NOT IN (SELECT recipe FROM recipes)")
	return versionID
}

// Save implements storage.Store.
func (s *Store) Save(
	ctx context.Context, version storage.IndexVersion, summaries []storage.Summary, checkpoint int64,
) error {
	return s.write(ctx, func(w *writer) {
		versionID := w.touchVersion(int64(version))
		if w.err == nil && checkpoint != 0 && versionIDOf(checkpoint) != versionID {
			w.err = errEvicted
		}
		for _, summary := range summaries {
			if len(summary.Streams) > 0 {
				w.replaceSummary(int64(version), summary)
			}
		}
		w.exec("UPDATE recipes SET mark = max(mark, ?) WHERE id = ?", blockIDOf(checkpoint), versionID)
	})
}

// replaceSummary stores a summary unless another indexer has stored a newer one, or its tree has been pruned.
func (w *writer) replaceSummary(version int64, summary storage.Summary) {
	shape := shapeOf(summary)
	var id int64
	w.scan(`
		SELECT coalesce(max(id), 0) FROM members JOIN summaries ON id = summary
		WHERE stream = ? AND members.recipe = ? AND shape = ? AND stamp < ?`,
		[]any{int64(summary.Streams[0]), version, shape, summary.Revision}, &id)
	if id == 0 {
		id = w.reshapeSummary(version, summary, shape)
	} else {
		w.exec("UPDATE summaries SET stamp = ?, last = ?, data = ? WHERE id = ?",
			summary.Revision, int64(summary.Last), summary.Data, id)
	}
	if id != 0 && summary.Seal != nil {
		w.saveSeal(id, summary.Seal)
	}
}

func shapeOf(summary storage.Summary) int64 {
	hash := xxhash.New()
	for _, tag := range summary.Tags {
		_, _ = hash.WriteString(tag + "\x00") // A hash takes all that is written.
	}
	return int64(hash.Sum64()) ^ hashOfStreams(summary.Streams)
}

// reshapeSummary stores a summary whose tree is new, or has other streams or tags than before, and returns
// its id or zero. Trees only grow, so of two summaries that share a stream the newer holds the older.
func (w *writer) reshapeSummary(version int64, summary storage.Summary, shape int64) (id int64) {
	var older string
	var revision int64
	var isStored bool
	streams := jsonList(summary.Streams)
	tags := hexList(summary.Tags)
	family := int64(summary.Streams[0])
	w.scan(`
		SELECT json_group_array(DISTINCT m.summary), coalesce(max(stamp), 0), coalesce(max(seals.summary), max(m.summary), 0),
			EXISTS (SELECT 1 FROM blocks WHERE stream = ?)
		FROM json_each(?) j
			CROSS JOIN members m ON m.stream = j.value AND m.recipe = ?
			CROSS JOIN summaries s ON s.id = m.summary
			LEFT JOIN seals ON seals.summary = m.summary`,
		[]any{family, streams, version}, &older, &revision, &id, &isStored)
	if revision >= summary.Revision || !isStored {
		return 0
	}

	values := []any{version, family, summary.Revision, shape, int64(summary.Last), summary.Data}
	if id == 0 {
		w.scan("INSERT INTO summaries (recipe, family, stamp, shape, last, data) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
			values, &id)
	} else { // It takes the place of one of the older, and so keeps that one's seal.
		w.exec("UPDATE summaries SET (recipe, family, stamp, shape, last, data) = (?, ?, ?, ?, ?, ?) WHERE id = ?",
			append(values, id)...)
		w.exec("DELETE FROM summaries WHERE id"+inList+" AND id != ?2", older, id)
		w.exec("DELETE FROM tags WHERE tag NOT"+inList+" AND summary = ?2", tags, id)
	}
	w.exec(`INSERT INTO members SELECT value, ?2, ?3 FROM json_each(?1) WHERE true
		ON CONFLICT DO UPDATE SET summary = ?3 WHERE summary != ?3`, streams, version, id)
	w.exec("INSERT OR IGNORE INTO tags SELECT ?, value FROM json_each(?)", id, tags)
	return id
}

// Summaries implements storage.Store.
func (s *Store) Summaries(
	ctx context.Context, version storage.IndexVersion, filter storage.Filter,
) iter.Seq2[storage.Summary, error] {
	// A + keeps SQLite from using a column's index, and so makes it go by the other.
	byTime := "recipe = ? AND last >= ?"
	byTag := "+id"
	if filter.Rare && len(filter.Prefixes) > 0 {
		byTime = "+recipe = ? AND +last >= ?"
		byTag = "id"
	}
	query := "SELECT family, stamp, last, data FROM summaries WHERE length(data) > 0 AND " + byTime
	args := []any{int64(version), int64(filter.Since)}
	if len(filter.Prefixes) > 0 {
		// Tags are in hexadecimal, so 'g' sorts after whatever can follow a prefix.
		query += " AND " + byTag + ` IN (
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
