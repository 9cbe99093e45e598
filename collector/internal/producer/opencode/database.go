package opencode

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // The driver.

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// Times in the database, and so checkpoints, are Unix milliseconds.
const (
	// lateCommit is how long after its time_updated a row may become visible.
	lateCommit = 5_000
	// longestStep bounds the messages that are searched for a changed part, since
	// no index finds one. A step that takes longer is read when it ends.
	longestStep = 24 * 3_600_000
)

// The same file holds credentials: only these tables are ever read.
const (
	tablesQuery = `
		SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name IN ('session', 'message', 'part')`
	sessionsQuery = `
		SELECT id, coalesce(parent_id, ''), directory, title, time_created, time_updated
		FROM session WHERE time_updated >= ?`
	// A fork begins with copies of its origin's messages, which keep their times.
	messagesQuery = `
		SELECT m.id, m.session_id, m.time_created, m.time_updated, m.data
		FROM message m CROSS JOIN session s ON s.id = m.session_id
		WHERE m.time_updated >= ?1 - ?2 AND m.time_created >= s.time_created
			AND (m.time_updated >= ?1 OR EXISTS (SELECT 1 FROM part p WHERE p.message_id = m.id AND p.time_updated >= ?1))`
	partsQuery = `SELECT id, time_created, time_updated, data FROM part WHERE message_id = ? ORDER BY id`
)

// A scan reads the rows that have changed, from one snapshot of the database.
type scan struct {
	tx            *sql.Tx
	w             emit.Writer
	rowDone       func() error
	since, newest int64
}

// readOnly addresses a database so that nothing is written to it or beside it.
func readOnly(path string) string {
	address := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=ro&_pragma=busy_timeout(5000)",
	}
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) {
		address.RawQuery += "&immutable=1" // Else SQLite would make a log.
	}
	return address.String()
}

func readDatabase(ctx context.Context, path string, since int64, w emit.Writer, rowDone func() error) (int64, error) {
	began := time.Now().UnixMilli()
	db, err := sql.Open("sqlite", readOnly(path))
	if err != nil {
		return 0, err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return 0, err
	}
	defer func() { _ = tx.Rollback() }() // It wrote nothing.
	var tables int
	if err := tx.QueryRowContext(ctx, tablesQuery).Scan(&tables); err != nil {
		return 0, err
	} else if tables != 3 {
		return 0, producer.ErrForeign
	}
	s := scan{tx: tx, w: w, rowDone: rowDone, since: since}
	if err := s.sessions(ctx); err != nil {
		return 0, err
	}
	err = s.messages(ctx)
	return max(since, min(s.newest, began)-lateCommit), err
}

// each scans every row of a query into fields, and calls read.
func each(rows *sql.Rows, err error, read func() error, fields ...any) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := read(); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *scan) sessions(ctx context.Context) error {
	var id, parent, directory, title string
	var created, updated int64
	rows, err := s.tx.QueryContext(ctx, sessionsQuery, s.since)
	return each(rows, err, func() error {
		session := emit.Session{
			ID:      id,
			Parent:  parent,
			Start:   timeOf(created),
			Updated: timeOf(updated),
			Labels:  model.Labels{CLI: cli, Workspace: directory},
		}
		if !strings.HasPrefix(title, "New session - ") {
			session.Title = title
		}
		s.w.SessionHint(session)
		s.newest = max(s.newest, updated)
		return s.rowDone()
	}, &id, &parent, &directory, &title, &created, &updated)
}

func (s *scan) messages(ctx context.Context) error {
	parts, err := s.tx.PrepareContext(ctx, partsQuery)
	if err != nil {
		return err
	}
	defer parts.Close()
	var m message
	var p part
	var data, partData string
	var updated, partUpdated int64
	rows, err := s.tx.QueryContext(ctx, messagesQuery, s.since, longestStep)
	return each(rows, err, func() error {
		m.w = s.w.In(m.session)
		m.Value = s.parse(data)
		m.parts = m.parts[:0]
		s.newest = max(s.newest, updated)
		rows, err := parts.QueryContext(ctx, m.id)
		if err := each(rows, err, func() error {
			p.Value = s.parse(partData)
			p.changed = partUpdated >= s.since || updated >= s.since
			m.parts = append(m.parts, p)
			s.newest = max(s.newest, partUpdated)
			return nil
		}, &p.id, &p.created, &partUpdated, &partData); err != nil {
			return err
		}
		m.read()
		return s.rowDone()
	}, &m.id, &m.session, &m.created, &updated, &data)
}

func (s *scan) parse(data string) rawjson.Value {
	if _, err := rawjson.Check(data); err != nil {
		s.w.Reject(err)
		return rawjson.Value{}
	}
	return rawjson.Parse(data)
}

// timeOf converts Unix milliseconds.
func timeOf(milliseconds int64) model.Time {
	return model.Time(min(max(milliseconds, -1), 9e12)) * model.Time(time.Millisecond)
}
