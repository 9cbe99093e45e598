package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/hmz/hmz/internal/storage"
)

// What one transaction takes on, since other writers wait for it.
const (
	pruneStep  = 64  // Trees removed.
	shrinkStep = 512 // Pages given back.
)

// Prune implements storage.Store.
func (s *Store) Prune(ctx context.Context, pruning storage.Pruning) (storage.Pruned, error) {
	before, err := s.size(ctx)
	if err != nil {
		return storage.Pruned{}, err
	}
	if err := s.clampFutureTimes(ctx, pruning); err != nil {
		return storage.Pruned{}, err
	}

	pruned, err := storage.Prune(ctx, index{s}, pruning, pruneStep)
	if err != nil || pruning.DryRun {
		return pruned, err
	}
	if err := s.shrink(ctx, 0); err != nil {
		return pruned, err
	}

	if pruned.Trees+len(pruning.Files) > 0 { // The log still holds what was removed.
		if err := s.truncateWAL(ctx, time.Second); err != nil {
			return pruned, err
		}
	}
	after, err := s.size(ctx)
	pruned.Freed = max(before-after, 0)
	return pruned, err
}

// clampFutureTimes makes blocks that are dated in the future age from the present.
// It serves stores that were written without storage.Date.
func (s *Store) clampFutureTimes(ctx context.Context, pruning storage.Pruning) error {
	now := time.Now()
	if pruning.DryRun || len(pruning.Streams) > 0 || !storage.ClockIsPlausible(now) {
		return nil
	}
	var ids []int64
	tomorrow := now.Add(24 * time.Hour).UnixNano()
	err := s.read(ctx, "SELECT id FROM blocks WHERE last > ?", []any{tomorrow}, func(rows *sql.Rows) error {
		var id int64
		err := rows.Scan(&id)
		ids = append(ids, id)
		return err
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.write(ctx, func(w *writer) {
		w.exec("UPDATE blocks SET last = ?2 WHERE id"+inList, jsonList(ids), now.UnixNano())
	})
}

func (s *Store) size(ctx context.Context) (bytes int64, err error) {
	const query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
	err = s.db.QueryRowContext(ctx, query).Scan(&bytes)
	return bytes, err
}

// shrink gives free pages back to the disk, if there are more than spare.
func (s *Store) shrink(ctx context.Context, spare int) error {
	var free int
	if err := s.db.QueryRowContext(ctx, "PRAGMA freelist_count").Scan(&free); err != nil || free <= spare {
		return err
	}
	vacuum := fmt.Sprintf("PRAGMA incremental_vacuum(%d)", shrinkStep)
	for ; free > 0; free -= shrinkStep {
		if err := s.write(ctx, func(w *writer) { w.script(vacuum) }); err != nil {
			return err
		}
	}
	return s.truncateWAL(ctx, 0) // Only that shortens the file.
}

// truncateWAL empties the log into the file. If readers hold it up for longer than wait, a later one does.
func (s *Store) truncateWAL(ctx context.Context, wait time.Duration) error {
	_, err := s.db.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf(
		"PRAGMA busy_timeout = %d; PRAGMA wal_checkpoint(truncate); PRAGMA busy_timeout = %d",
		wait.Milliseconds(), busyTimeout.Milliseconds()))
	return err
}
