package pi

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/snapshot"
	"github.com/hmz/hmz/collector/internal/sniff"
	"github.com/hmz/hmz/internal/model"
)

// The same file holds credentials: only the columns named in this file are ever selected.
var clawDatabases = &producer.Source{
	Name:         "OpenClaw database",
	Version:      2,
	ReadDatabase: readClawDatabase,
	Tables: []string{
		"session_windows", "transcript_events", "session_transcript_archives", "session_transcript_cold_archives",
		"session_nodes", "trajectory_runtime_events", "acp_parent_stream_events", // These repeat the usage of entries.
		"context_engine_turn_outbox", "session_input_completions", "cache_entries",
		"auth_profile_store", "auth_profile_state",
	},
}

// A database has no room for a parser's state, so each read of a session runs up to what is new in
// silence. Times, and so checkpoints, are Unix milliseconds.
const (
	// backdated is how long before its commit an entry may be dated.
	backdated = 60_000
	// runUp is how many entries are read in silence, besides those of the minute before.
	runUp = 256
	// maxDecoded bounds the size of a compressed entry or archive.
	maxDecoded = 256 << 20
)

const (
	windowsQuery = `SELECT session_id, %s, %s FROM session_windows WHERE %[2]s >= ?`
	spawnerQuery = `SELECT session_id FROM session_windows WHERE session_key = ?1 ORDER BY %[1]s > ?2, abs(%[1]s - ?2) LIMIT 1`
	// lastOldQuery finds the last entry before a moment, if any entry follows it.
	lastOldQuery = `
		SELECT seq FROM (SELECT seq FROM transcript_events WHERE session_id = ?1 AND created_at < ?2 ORDER BY seq DESC LIMIT 1)
		WHERE seq < (SELECT max(seq) FROM transcript_events WHERE session_id = ?1)`
	// earlierQuery finds what a run-up must not miss: the header, and the latest settings.
	earlierQuery  = `SELECT min(seq) FROM transcript_events WHERE session_id = ?1`
	settingsQuery = earlierQuery + ` UNION SELECT max(seq) FROM transcript_event_identities
		WHERE session_id = ?1 AND seq < ?2 AND event_type IN ('model_change', 'thinking_level_change') GROUP BY event_type`
	eventsQuery = `
		SELECT seq, %s, coalesce(event_json, ''), %s FROM transcript_events WHERE session_id = ?1 AND %s ORDER BY seq`
	// delegatesQuery lists the sessions of other CLIs in which OpenClaw has had turns run.
	delegatesQuery = `
		SELECT ids.key, ids.value, updated_at
		FROM session_nodes, json_each(iif(json_valid(entry_json), entry_json, '{}'), '$.cliSessionIds') ids
		WHERE updated_at >= ? AND ids.type = 'text'`
)

// archiveQueries select the archives that are not, or not yet, files.
var archiveQueries = []struct {
	table, query string
	hasRows      bool
}{{
	table: "session_transcript_archives",
	query: `SELECT archive_blob, encoding = 'zstd' FROM session_transcript_archives
		WHERE published_at IS NULL AND created_at >= ?`,
}, {
	table:   "session_transcript_cold_archives",
	query:   `SELECT archive_blob, true FROM session_transcript_cold_archives WHERE storage = 'sqlite' AND archived_at >= ?`,
	hasRows: true,
}}

// A clawScan reads what has changed in an agent's database.
type clawScan struct {
	db            *snapshot.Snapshot
	path          string
	events        snapshot.Columns // Those of transcript_events.
	decoder       *zstd.Decoder
	w             emit.Writer
	rowDone       func() error
	since, newest int64
}

// A window is a session. Its key stands for one window after another, as the conversation is reset.
type window struct {
	id, key, spawner, parent, title, previous, reason string
	created, updated                                  int64
}

func readClawDatabase(
	ctx context.Context, path string, since int64, w emit.Writer, rowDone func() error,
) (checkpoint int64, _ error) {
	err := snapshot.Read(ctx, path, func(db *snapshot.Snapshot) error {
		if !db.Has("session_windows", "transcript_events") {
			return producer.ErrForeign
		}
		events, err := db.Columns(ctx, "transcript_events")
		if err != nil {
			return err
		}
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxDecoded))
		if err != nil {
			return err
		}
		defer decoder.Close()

		s := clawScan{db: db, path: path, events: events, decoder: decoder, w: w, rowDone: rowDone, since: since}
		for _, read := range []func(context.Context) error{s.version, s.windows, s.archives, s.delegates} {
			if err := read(ctx); err != nil {
				return err
			}
		}
		checkpoint = db.Checkpoint(since, s.newest)
		return nil
	})
	return checkpoint, err
}

func (s *clawScan) version(ctx context.Context) error {
	columns, err := s.db.Columns(ctx, "schema_meta")
	if err != nil || !columns["app_version"] {
		return err
	}
	var version string
	err = s.db.Query(ctx, `SELECT coalesce(max(app_version), '') FROM schema_meta`).Each(nil, &version)
	s.w.CLIVersion(version)
	return err
}

// createdIn is an expression for when a window was made.
func createdIn(windows snapshot.Columns) string {
	return windows.Or("created_at", windows.Or("started_at", "0"))
}

func (s *clawScan) windows(ctx context.Context) error {
	columns, err := s.db.Columns(ctx, "session_windows")
	if err != nil {
		return err
	}
	var selected []string
	for column := range strings.FieldsSeq("session_key spawned_by parent_session_key display_name previous_session_id reason") {
		selected = append(selected, columns.Or(column, "''"))
	}
	selected = append(selected, createdIn(columns))
	updated := fmt.Sprintf("max(%s, %s)", columns.Or("updated_at", "0"), columns.Or("transcript_updated_at", "0"))

	var v window
	return s.db.Query(ctx, fmt.Sprintf(windowsQuery, strings.Join(selected, ", "), updated), s.since).Each(func() error {
		s.newest = max(s.newest, v.updated)
		s.describe(ctx, &v)
		return s.entries(ctx, &v)
	}, &v.id, &v.key, &v.spawner, &v.parent, &v.title, &v.previous, &v.reason, &v.created, &v.updated)
}

func (s *clawScan) describe(ctx context.Context, v *window) {
	session := emit.Session{ID: v.id, Title: v.title, Labels: model.Labels{CLI: openClaw}}
	spawner := v.spawner
	if strings.Contains(v.key, ":subagent:") { // Any other session with a parent is a thread or a fork.
		spawner = cmp.Or(spawner, v.parent)
	}
	if spawner != "" {
		session.Parent = s.sessionOf(ctx, spawner, v.created)
		session.Background = true
	}
	s.w.SessionHint(session)
}

// sessionOf finds the window that a key stood for at a moment, in this database or in another agent's.
// It is empty if there is none, or it cannot be read: the two sessions then count apart.
func (s *clawScan) sessionOf(ctx context.Context, key string, at int64) (id string) {
	find := func(db *snapshot.Snapshot) error {
		columns, err := db.Columns(ctx, "session_windows")
		if err != nil {
			return err
		}
		return db.Query(ctx, fmt.Sprintf(spawnerQuery, createdIn(columns)), key, at).Each(nil, &id)
	}
	if folder := folderOfKey(s.path, key); find(s.db) == nil && id == "" && folder != "" {
		_ = snapshot.Read(ctx, filepath.Join(folder, "agent", clawDatabase), find)
	}
	return id
}

// entries reads a window's entries: in silence up to those that may be new.
func (s *clawScan) entries(ctx context.Context, v *window) error {
	r := newClawParser(func(key string, at model.Time) string { return s.sessionOf(ctx, key, producer.UnixMilli(at)) })
	r.Session = v.id
	r.hasOrigin = v.previous != "" || v.reason != "" && v.reason != "initial"

	var lastOld int64
	if s.since != 0 && s.events["created_at"] {
		if err := s.db.Query(ctx, lastOldQuery, v.id, s.since-2*backdated).Each(nil, &lastOld); err != nil {
			return err
		}
	}
	earlier := earlierQuery
	if s.db.Has("transcript_event_identities") {
		earlier = settingsQuery
	}

	var seq, created int64
	var event string
	var compressed []byte
	isNew := lastOld == 0
	for _, which := range []string{"seq < ?2 AND seq IN (" + earlier + ")", "seq >= ?2"} {
		query := fmt.Sprintf(eventsQuery, s.events.Or("created_at", "0"), s.events.Or("event_zstd", "NULL"), which)
		err := s.db.Query(ctx, query, v.id, lastOld-runUp).Each(func() error {
			isNew = isNew || seq > lastOld && created >= s.since-backdated
			text, err := s.decode([]byte(event), compressed)
			if !isNew {
				_ = parseText(r, text, emit.Writer{}) // A fault was reported when the row was new.
				return nil
			}
			if err != nil {
				s.w.Reject(err)
				return s.rowDone()
			}
			return s.read(r, &r.Thread, strconv.FormatInt(seq, 10), text)
		}, &seq, &created, &event, &compressed)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *clawScan) decode(plain, compressed []byte) (string, error) {
	if len(compressed) == 0 {
		return string(plain), nil
	}
	text, err := s.decoder.DecodeAll(compressed, nil)
	return string(text), err
}

// read gives a record to a parser, whose thread it is, and notes any usage that is not understood.
func (s *clawScan) read(r producer.Parser, thread *producer.Thread, place, text string) error {
	batch := s.w.Batch()
	before := len(batch.Facts)
	err := parseText(r, text, s.w)
	if err != nil {
		s.w.Reject(err)
	} else if record := rawjson.Parse(text); !batch.TakeNotes(before).Accounted && sniff.HasUsage(record) {
		thread.Out().UnknownUsage(emit.Unknown{ID: place, At: thread.Clock, What: sniff.Kind(record)})
	}
	return s.rowDone()
}

func (s *clawScan) archives(ctx context.Context) error {
	for _, archive := range archiveQueries {
		if !s.db.Has(archive.table) {
			continue
		}
		var blob []byte
		var isCompressed bool
		err := s.db.Query(ctx, archive.query, s.since).Each(func() error {
			if !isCompressed {
				return s.archive(string(blob), archive.hasRows)
			}
			text, err := s.decode(nil, blob)
			if err != nil {
				s.w.Reject(err)
				return s.rowDone()
			}
			return s.archive(text, archive.hasRows)
		}, &blob, &isCompressed)
		if err != nil {
			return err
		}
	}
	return nil
}

// archive reads what would be a file: of entries, or of rows that hold them.
func (s *clawScan) archive(text string, hasRows bool) error {
	entries := newClawParser(noSession)
	var r producer.Parser = entries
	if hasRows {
		r = &archiveParser{entries}
	}
	for i, line := range strings.Split(strings.TrimSpace(text), "\n") {
		if err := s.read(r, &entries.Thread, strconv.Itoa(i), line); err != nil {
			return err
		}
	}
	return nil
}

// delegates makes the totals floors for as long as another CLI's account of its turns is missing.
func (s *clawScan) delegates(ctx context.Context) error {
	columns, err := s.db.Columns(ctx, "session_nodes")
	if err != nil || !columns["entry_json"] || !columns["updated_at"] {
		return err
	}
	var provider, session string
	var updated int64
	return s.db.Query(ctx, delegatesQuery, s.since).Each(func() error {
		if cli := otherCLIs[provider]; cli != "" {
			s.w.In(session).ExpectWork(cli, "", model.TimeOf(time.UnixMilli(updated)))
		}
		return nil
	}, &provider, &session, &updated)
}
