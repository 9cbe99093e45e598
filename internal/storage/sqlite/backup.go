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
	"strings"

	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/storage"
)

// A Backup says where to copy a store.
type Backup struct {
	Folder  string // The store's.
	To      string
	Replace bool // Whatever file has that name. Otherwise that is an error, fs.ErrExist.
}

// Write copies the store as it is at one moment, while others go on writing to it. It does not migrate
// the store. The copy gets its name only once it has been read back and is on the disk. A block
// that is damaged is copied as it is, and is in the result.
func (b Backup) Write(ctx context.Context) (storage.Checked, error) {
	from, err := filepath.Abs(filepath.Join(b.Folder, File))
	if err != nil {
		return storage.Checked{}, err
	}
	to, err := filepath.Abs(b.To)
	if err != nil {
		return storage.Checked{}, err
	}
	if _, err := os.Stat(from); err != nil {
		return storage.Checked{}, fmt.Errorf("there is no store to back up: %w", err)
	}
	if err := b.checkName(to); err != nil {
		return storage.Checked{}, err
	}

	draft, err := atomicfile.Draft(filepath.Dir(to))
	if err != nil {
		return storage.Checked{}, err
	}
	defer draft.Discard()
	defer os.Remove(draft.Name() + "-journal") // SQLite leaves it after some failures.

	if err := snapshot(ctx, from, draft.Name()); err != nil {
		return storage.Checked{}, fmt.Errorf("cannot copy %s to %s: %w", from, b.To, errors.Join(err, ctx.Err()))
	}
	checked, err := finishCopy(ctx, draft.Name())
	if err != nil {
		return checked, fmt.Errorf("cannot verify the copy of %s: %w", from, err)
	}
	if b.Replace {
		return checked, draft.Replace(to)
	}
	return checked, draft.Create(to)
}

func (b Backup) checkName(to string) error {
	suffix, likeStore := strings.CutPrefix(strings.ToLower(filepath.Base(to)), File)
	ownName := likeStore && slices.Contains([]string{"", "-wal", "-shm", "-journal"}, suffix)
	if ownName && isSameFile(filepath.Dir(to), b.Folder) || isSameFile(to, filepath.Join(b.Folder, File)) {
		return fmt.Errorf("%s is one of the store's own files", b.To)
	}

	info, err := os.Lstat(to)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file: name the file to write", b.To)
	case !b.Replace:
		return fmt.Errorf("%s: %w", b.To, fs.ErrExist)
	}
	return nil
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// snapshot copies a store into an empty file. It leaves out free pages, and so whatever was pruned.
func snapshot(ctx context.Context, from, to string) error {
	s, err := connect(from, URI(from, fmt.Sprintf("mode=rw&_pragma=busy_timeout(%d)", busyTimeout.Milliseconds())))
	if err != nil {
		return err
	}
	found, err := s.storedFormat(ctx)
	if IsOutOfSpace(err) {
		_ = s.Close() // It has not been opened.
		s, err = OpenToRead(filepath.Dir(from))
		if err != nil {
			return fmt.Errorf("its disk is full, and %w", err)
		}
		found, err = s.storedFormat(ctx)
	}
	defer s.Close()

	switch {
	case err != nil:
		return err
	case found == 0:
		return errors.New("it holds nothing yet")
	case found > format:
		return fmt.Errorf("it has format %d and this hmz reads up to %d: upgrade hmz", found, format)
	}
	_, err = s.db.ExecContext(ctx, "VACUUM INTO ?", to)
	return err
}

func (s *Store) storedFormat(ctx context.Context) (found int, err error) {
	err = s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found)
	return found, err
}

// finishCopy puts a copy in WAL mode, as a store must be, and checks it.
func finishCopy(ctx context.Context, path string) (storage.Checked, error) {
	// With an exclusive lock SQLite needs no shared memory, which a network's disk does not have.
	db, err := sql.Open("sqlite", URI(path, "mode=rw&_pragma=locking_mode(exclusive)"))
	if err != nil {
		return storage.Checked{}, err
	}
	_, err = db.ExecContext(ctx, "PRAGMA journal_mode = wal")
	if err := errors.Join(err, db.Close()); err != nil {
		return storage.Checked{}, err
	}

	s, err := connect(path, URI(path, "mode=ro&immutable=1"))
	if err != nil {
		return storage.Checked{}, err
	}
	defer s.Close()
	checked, err := s.Check(ctx)
	if err == nil && len(checked.Faults) > 0 {
		err = errors.New(strings.Join(checked.Faults, "; "))
	}
	return checked, err
}
