package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hmz/hmz/internal/atomicfile"
)

// ErrLost means that the store's files were deleted, replaced or cut short while it was
// open. SQLite would go on committing to them, and nobody would ever read that.
var ErrLost = errors.New("the store's files were deleted or damaged while it was open: start hmz again")

// watchedFiles notices what happens to the store's files. It only ever stats them, since
// closing a descriptor of its own would release SQLite's locks.
type watchedFiles struct {
	path string

	mu   sync.Mutex
	seen map[string]fs.FileInfo // By suffix.
	lost bool
}

// checkFiles returns ErrLost unless the files are those that were opened, and intact.
// Once it has, it always does.
func (s *Store) checkFiles(ctx context.Context) error {
	w := &s.files
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, suffix := range [...]string{"", "-wal", "-shm"} {
		before := w.seen[suffix]
		now, err := os.Stat(w.path + suffix)
		switch {
		case w.lost:
		case err != nil:
			w.lost = before != nil && errors.Is(err, fs.ErrNotExist)
		case before != nil && !os.SameFile(before, now):
			w.lost = true
		case before != nil && now.Size() < before.Size():
			w.lost = !s.isIntact(ctx)
		}
		if err == nil {
			w.seen[suffix] = now
		}
	}
	if w.lost {
		return ErrLost
	}
	return nil
}

// isIntact tells a file that pruning or a WAL checkpoint has shortened from one that was truncated
// from outside. It reads through a new connection, which has no page in memory.
func (s *Store) isIntact(ctx context.Context) bool {
	info, err := os.Stat(s.files.path)
	if err != nil || info.Size() == 0 {
		return false
	}
	parameters := fmt.Sprintf("mode=ro&_pragma=busy_timeout(%d)", busyTimeout.Milliseconds())
	fresh, err := sql.Open("sqlite", URI(s.files.path, parameters))
	if err != nil {
		return false
	}
	defer fresh.Close()

	ctx = context.WithoutCancel(ctx)
	var size, ignored int64
	const query = `
		SELECT page_count * page_size, prunes + coalesce((SELECT max(id) FROM blocks), 0)
		FROM pragma_page_count, pragma_page_size, state`

	if err := fresh.QueryRowContext(ctx, query).Scan(&size, &ignored); err != nil {
		return isBusy(err)
	}
	if info.Size() >= size || info.Size() >= s.files.seen[""].Size() {
		return true
	}
	var verdict string // The missing pages are in the log, unless they are lost.
	err = fresh.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict)
	return verdict == "ok" || isBusy(err)
}

// probeSize is about what a batch takes.
const probeSize = 64 << 10

// Ping implements storage.Store.
func (s *Store) Ping(ctx context.Context) error {
	if err := s.checkFiles(ctx); err != nil {
		return err
	}
	if _, err := s.Head(ctx); err != nil {
		return err
	}
	if s.failing.Load() {
		err := s.probeDatabase(ctx)
		s.failing.Store(err != nil)
		return err
	}
	return s.probeDisk()
}

// probeDatabase writes a large row and deletes it. After a failed Append, only a write
// of some size shows that writes work again.
func (s *Store) probeDatabase(ctx context.Context) error {
	err := s.write(ctx, func(w *writer) {
		w.exec("INSERT OR REPLACE INTO cursors VALUES ('', 0, 0, 0, randomblob(?))", 4*probeSize)
	})
	if err != nil {
		return err
	}
	return s.write(ctx, func(w *writer) { w.exec("DELETE FROM cursors WHERE path = ''") })
}

// probeDisk writes a temporary file beside the database, which takes no lock.
func (s *Store) probeDisk() error {
	probe, err := atomicfile.Draft(s.folder())
	if err != nil {
		return err
	}
	defer probe.Discard()
	_, err = probe.Write(make([]byte, probeSize))
	return err
}

// IsOutOfSpace reports whether a store failed to open, or to write, because its disk is full.
func IsOutOfSpace(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return errors.Is(err, errNoRoom) || ok && slices.Contains([]int{
		sqlite3.SQLITE_FULL,
		sqlite3.SQLITE_IOERR_WRITE,
		sqlite3.SQLITE_IOERR_SHMSIZE,
		sqlite3.SQLITE_IOERR_SHMOPEN,
		sqlite3.SQLITE_IOERR_FSYNC,
	}, failure.Code())
}

// OpenToRead opens a store on a disk so full that SQLite cannot make the index of its log.
// No other process can have it open then. Every write fails.
func OpenToRead(folder string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(folder, File))
	if err != nil {
		return nil, err
	}
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		return nil, errors.New("its log is yet to be recovered, which takes some room")
	}
	s, err := connect(path, URI(path, "mode=ro&immutable=1"))
	if err != nil {
		return nil, err
	}
	var found int
	err = s.db.QueryRow("PRAGMA user_version").Scan(&found)
	if err == nil && found != format {
		err = fmt.Errorf("it has format %d, and an upgrade takes some room", found)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}
