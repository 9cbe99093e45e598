package opencode

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/snapshot"
)

var databases = &producer.Source{
	Name:         "opencode",
	Version:      4,
	Roots:        databaseRoots,
	ReadDatabase: readDatabase,
	Tables: []string{
		"session", "message", "part", // Version 1.
		"session_v2", "session_message", "session_part", // Version 2.
		"event",                                                     // It repeats the changes of the others.
		"account", "control_account", "credential", "session_share", // These hold secrets, and are never read.
	},
}

// longestStep bounds, in milliseconds, the messages that are searched for a changed
// part, since no index finds one. A step that takes longer is read when it ends.
const longestStep = 24 * 3_600_000

const (
	// A fork begins with copies of its origin's messages, which keep their times.
	messagesQuery = `
		SELECT m.id, m.session_id, %s, m.time_created, m.time_updated, m.data
		FROM message m CROSS JOIN session s ON s.id = m.session_id
		WHERE m.time_updated >= ?1 - ?2 AND m.time_created >= s.time_created
			AND (m.time_updated >= ?1 OR EXISTS (SELECT 1 FROM part p WHERE p.message_id = m.id AND p.time_updated >= ?1))`
	partsQuery = `SELECT id, time_created, time_updated, data FROM part WHERE message_id = ? ORDER BY id`
)

// A scan reads the rows that have changed. Times in the database, and so checkpoints, are Unix milliseconds.
type scan struct {
	db            *snapshot.Snapshot
	program       string
	w             emit.Writer
	rowDone       func() error
	since, newest int64
}

func readDatabase(
	ctx context.Context, path string, since int64, w emit.Writer, rowDone func() error,
) (checkpoint int64, _ error) {
	err := snapshot.Read(ctx, path, func(db *snapshot.Snapshot) error {
		s := scan{db: db, program: programIn(filepath.Dir(path)), w: w, rowDone: rowDone, since: since}
		if db.Has("kilo_board") || strings.HasPrefix(filepath.Base(path), kilo) {
			s.program = kilo
		}
		err := s.read(ctx)
		checkpoint = db.Checkpoint(since, s.newest)
		return err
	})
	return checkpoint, err
}

// hasVersion1 reports whether the database has the tables of version 1. An upgrade leaves them in place.
func (s *scan) hasVersion1() bool { return s.db.Has("session", "message", "part") }

// sessionsOfVersion2 names the table that the rows of session_message belong to, if there is any.
// Previews of version 2 had no session_v2.
func (s *scan) sessionsOfVersion2() string {
	for _, table := range []string{"session_v2", "session"} {
		if s.db.Has(table, "session_message") {
			return table
		}
	}
	return ""
}

func (s *scan) read(ctx context.Context) error {
	sessions := s.sessionsOfVersion2()
	if !s.hasVersion1() && sessions == "" {
		return producer.ErrForeign
	}

	for _, table := range []string{"session", "session_v2"} {
		if !s.db.Has(table) {
			continue
		}
		if err := s.sessions(ctx, table); err != nil {
			return err
		}
	}
	if s.hasVersion1() {
		if err := s.messages(ctx); err != nil {
			return err
		}
	}
	if sessions == "" {
		return nil
	}
	return s.conversations(ctx, sessions)
}

func (s *scan) sessions(ctx context.Context, table string) error {
	columns, err := s.db.Columns(ctx, table)
	if err != nil {
		return err
	}
	var texts []string
	for _, column := range []string{"parent_id", "fork_session_id", "directory", "title", "agent", "version"} {
		texts = append(texts, columns.Or(column, "''"))
	}
	query := fmt.Sprintf(`SELECT id, %s, time_created, time_updated FROM %s WHERE time_updated >= ? ORDER BY time_created`,
		strings.Join(texts, ", "), table)

	var r session
	return s.db.Query(ctx, query, s.since).Each(func() error {
		r.write(s.w, s.program)
		s.newest = max(s.newest, r.updated)
		return s.rowDone()
	}, &r.id, &r.parent, &r.origin, &r.directory, &r.title, &r.agent, &r.version, &r.created, &r.updated)
}

// messages reads the messages of version 1.
func (s *scan) messages(ctx context.Context) error {
	columns, err := s.db.Columns(ctx, "session")
	if err != nil {
		return err
	}
	query := fmt.Sprintf(messagesQuery, columns.Or("version", "''"))

	var m message
	var p part
	var data, partData string
	var updated, partUpdated int64
	return s.db.Query(ctx, query, s.since, longestStep).Each(func() error {
		m.w = s.w.In(m.session)
		m.Value = s.parse(data)
		m.parts = m.parts[:0]
		s.newest = max(s.newest, updated)
		err := s.db.Query(ctx, partsQuery, m.id).Each(func() error {
			p.Value = s.parse(partData)
			p.changed = partUpdated >= s.since || updated >= s.since
			m.parts = append(m.parts, p)
			s.newest = max(s.newest, partUpdated)
			return nil
		}, &p.id, &p.created, &partUpdated, &partData)
		if err != nil {
			return err
		}
		m.read()
		return s.rowDone()
	}, &m.id, &m.session, &m.version, &m.created, &updated, &data)
}

func (s *scan) parse(data string) rawjson.Value {
	if _, err := rawjson.Check(data); err != nil {
		s.w.Reject(err)
		return rawjson.Value{}
	}
	return rawjson.Parse(data)
}
