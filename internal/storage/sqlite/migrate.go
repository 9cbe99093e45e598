package sqlite

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/schemas"
)

// upgradeTimeout is how long a process waits for another one that is upgrading the store.
const upgradeTimeout = 10 * time.Minute

// upgrade brings the store to the newest format, unless another process does so first.
func (s *Store) upgrade(ctx context.Context, path string, progress io.Writer) error {
	timeout := busyTimeout
	var found int
	err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found)
	if err == nil && found == format {
		return nil
	}
	if 0 < found && found < format {
		timeout = upgradeTimeout
		defer storage.ShowUpgrade(progress, format)()
	}
	// Switching to WAL does not wait for a lock, and processes may race to it.
	deadline := time.Now().Add(timeout)
	for {
		err := s.migrate(ctx, path)
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// migrate is one transaction, so if it is interrupted the store is as it was.
func (s *Store) migrate(ctx context.Context, path string) error {
	var found int
	if err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); err != nil || found == format {
		return err
	}
	if found > format {
		return fmt.Errorf("it has format %d and this hmz reads up to %d: upgrade hmz", found, format)
	}

	if err := os.Chmod(path, 0o600); err != nil {
		return err
	}
	const layout = "PRAGMA page_size = 8192; PRAGMA auto_vacuum = incremental; PRAGMA journal_mode = wal"
	if _, err := s.db.ExecContext(ctx, layout); err != nil {
		return err
	}

	return s.write(ctx, func(w *writer) {
		w.scan("PRAGMA user_version", nil, &found)
		for next := found + 1; next <= format && w.err == nil; next++ {
			var script string
			script, w.err = schemas.Migration("sqlite", next)
			w.script(fmt.Sprintf("%s; PRAGMA user_version = %d", script, next))
		}
	})
}
