// Package sqlite is the embedded store: one SQLite file in WAL mode, so that
// commands read and write beside a server.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// format is the newest layout. It is kept in the file's user_version.
const format = 2

// busyTimeout is how long a write waits for another process's.
const busyTimeout = 5 * time.Second

// Store implements storage.Store.
//
// Some SQL names differ from the Go ones: heads and bodies are a block's metadata and content,
// a family is a tree, a stamp is a revision, a recipe is an index version and a mark is a checkpoint.
type Store struct {
	db pool
	// A commit empties the page cache of every other connection, so writes keep to their own.
	writes  pool
	writing chan struct{} // Holds a token while this process writes.
	appends atomic.Int64
	failing atomic.Bool // The latest Append failed, and not for a lock.
	files   watchedFiles
}

// URI names a database file for the driver.
func URI(path, parameters string) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: parameters}).String()
}

// File is the name of the store in its folder.
const File = "hmz.db"

// Open opens the store in a folder, creating both if need be.
func Open(ctx context.Context, folder string) (*Store, error) {
	return OpenWithProgress(ctx, folder, io.Discard)
}

// OpenWithProgress is Open, and says what it is doing if an upgrade takes long.
func OpenWithProgress(ctx context.Context, folder string, progress io.Writer) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(folder, File))
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}

	uri := URI(path, strings.Join([]string{
		"_txlock=immediate",
		fmt.Sprintf("_pragma=busy_timeout(%d)", busyTimeout.Milliseconds()),
		"_pragma=synchronous(full)",
		"_pragma=fullfsync(on)", // On macOS a plain sync stops at the drive's cache.
		"_pragma=temp_store(memory)",
		"_pragma=secure_delete(fast)",
		"_pragma=wal_autocheckpoint(4096)",
		"_pragma=journal_size_limit(33554432)",
	}, "&"))

	s, err := connect(path, uri)
	if err != nil {
		return nil, err
	}
	err = s.upgrade(ctx, path, progress)
	if err == nil {
		err = s.checkFiles(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the store %s: %w", path, err), s.Close())
	}
	return s, nil
}

func connect(path, uri string) (_ *Store, err error) {
	s := &Store{writing: make(chan struct{}, 1), files: watchedFiles{path: path, seen: map[string]fs.FileInfo{}}}
	s.db.DB, err = sql.Open("sqlite", uri)
	if err != nil {
		return nil, err
	}
	s.writes.DB, err = sql.Open("sqlite", uri+"&_pragma=cache_size(-12000)")
	if err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	s.db.SetMaxIdleConns(8)
	return s, nil
}

func isBusy(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY
}

// Folder is where the store is.
func (s *Store) Folder() string { return filepath.Dir(s.files.path) }

// Head implements storage.Store.
func (s *Store) Head(ctx context.Context) (head int64, err error) {
	const query = "SELECT (prunes << ?) + (SELECT coalesce(max(id), 0) FROM blocks) FROM state"
	err = s.read(ctx, query, []any{blockBits}, func(rows *sql.Rows) error { return rows.Scan(&head) })
	return head, err
}

// Close implements storage.Store.
func (s *Store) Close() error {
	appended := s.appends.Swap(0) > 0
	if appended {
		s.compactBriefly()
	}
	err := errors.Join(s.writes.Close(), s.db.Close())
	if appended {
		s.keepReserve() // Only now does the file have all of its pages.
	}
	return err
}
