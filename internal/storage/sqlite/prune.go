package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// What one transaction takes on, since other writers wait for it.
const (
	pruneStep  = 64  // Trees removed.
	shrinkStep = 512 // Pages given back.
	pieceStep  = 256 // Blocks removed, of a tree that is too large to remove at once.
)

// Prune implements storage.Store.
func (s *Store) Prune(ctx context.Context, pruning storage.Pruning) (storage.Pruned, error) {
	pruned, err := s.prune(ctx, pruning)
	if IsOutOfSpace(err) {
		err = fmt.Errorf("the disk of %s is too full to prune: free a few megabytes on it, and prune again to go on: %w",
			s.folder(), err)
	}
	return pruned, err
}

func (s *Store) prune(ctx context.Context, pruning storage.Pruning) (storage.Pruned, error) {
	before, err := s.size(ctx)
	if err != nil {
		return storage.Pruned{}, err
	}
	if err := s.clampFutureTimes(ctx, pruning); err != nil {
		return storage.Pruned{}, err
	}

	pruned, err := s.removeIdle(ctx, pruning)
	if err != nil || pruning.DryRun {
		return pruned, err
	}
	if err := s.shrink(ctx, 0); err != nil {
		return pruned, err
	}

	if pruned.Trees+len(pruning.Files) > 0 { // The log still holds what was removed.
		if err := s.truncateWAL(ctx, readerWait); err != nil {
			return pruned, err
		}
	}
	s.keepReserve()
	after, err := s.size(ctx)
	pruned.Freed = max(before-after, 0)
	return pruned, err
}

// removeIdle takes ever smaller steps while the disk is too full for them. Each attempt finds
// what the one before has left.
func (s *Store) removeIdle(ctx context.Context, pruning storage.Pruning) (total storage.Pruned, err error) {
	for _, step := range []int{pruneStep, pruneStep / 8, 1} {
		var remover storage.Index = index{s}
		if step == 1 {
			remover = piecewiseIndex{index{s}}
		}
		var pruned storage.Pruned
		pruned, err = storage.Prune(ctx, remover, pruning, step)
		total.Trees += pruned.Trees
		if !IsOutOfSpace(err) {
			break
		}
	}
	return total, err
}

// A piecewiseIndex is given one tree at a time, and removes it in pieces if it is too large for the
// room that is left. If it is interrupted, the next pruning finds the tree again.
type piecewiseIndex struct{ index }

func (x piecewiseIndex) Remove(
	ctx context.Context, nodes []storage.ID, tombstones map[storage.ID]storage.Tombstone, pruning storage.Pruning,
) error {
	if err := x.index.Remove(ctx, nodes, tombstones, pruning); !IsOutOfSpace(err) {
		return err
	}
	ids, err := x.blockIDs(ctx, "SELECT id"+oldBlocks+" ORDER BY last, id", jsonList(nodes), int64(pruning.Before))
	if err != nil || len(ids) == 0 {
		return err
	}
	if pruning.KeepCosts {
		return x.dropTextInPieces(ctx, nodes, ids, tombstones, pruning.Before)
	}

	// With no rows, what is left of the tree shows in no total. Its latest block goes last.
	err = x.writeInSteps(ctx, len(ids)-1, pieceStep, func(w *writer, from, to int) {
		if from == 0 {
			w.addTombstones(tombstones)
		}
		w.deleteRows(nodes)
		w.exec("DELETE FROM blocks WHERE id"+inList, jsonList(ids[from:to]))
	})
	if err != nil {
		return err
	}
	return x.index.Remove(ctx, nodes, tombstones, pruning)
}

func (x piecewiseIndex) dropTextInPieces(
	ctx context.Context, nodes []storage.ID, ids []int64, tombstones map[storage.ID]storage.Tombstone, before model.Time,
) error {
	slices.Sort(ids) // So that a piece empties whole pages.
	err := x.writeInSteps(ctx, len(ids), pieceStep, func(w *writer, from, to int) {
		w.deleteRows(nodes)
		w.dropText("SELECT id FROM blocks WHERE id"+inList, jsonList(ids[from:to]))
	})
	if err != nil {
		return err
	}
	// Compaction may have moved text to another block meanwhile. The newest is stored again in any case,
	// so that the tree counts as changed.
	const rest = "SELECT id" + oldBlocks + " AND length(bodies) > 0 UNION SELECT max(id)" + oldBlocks + " HAVING count(*) > 0"
	return x.writeToFree(ctx, func(w *writer) {
		w.addTombstones(tombstones)
		w.deleteRows(nodes)
		w.dropText(rest, jsonList(nodes), int64(before))
	})
}

func (s *Store) blockIDs(ctx context.Context, query string, args ...any) (ids []int64, err error) {
	err = s.read(ctx, query, args, func(rows *sql.Rows) error {
		var id int64
		err := rows.Scan(&id)
		ids = append(ids, id)
		return err
	})
	return ids, err
}

// clampFutureTimes makes blocks that are dated in the future age from the present.
// It serves stores that were written without storage.Date.
func (s *Store) clampFutureTimes(ctx context.Context, pruning storage.Pruning) error {
	now := time.Now()
	if pruning.DryRun || len(pruning.Streams) > 0 || !storage.ClockIsPlausible(now) {
		return nil
	}
	tomorrow := now.Add(24 * time.Hour).UnixNano()
	ids, err := s.blockIDs(ctx, "SELECT id FROM blocks WHERE last > ?", tomorrow)
	if err != nil {
		return err
	}
	return s.writeInSteps(ctx, len(ids), pieceStep, func(w *writer, from, to int) {
		w.exec("UPDATE blocks SET last = ?2 WHERE id"+inList, jsonList(ids[from:to]), now.UnixNano())
	})
}

const sizeQuery = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"

func (s *Store) size(ctx context.Context) (bytes int64, err error) {
	err = s.db.QueryRowContext(ctx, sizeQuery).Scan(&bytes)
	return bytes, err
}

// shrink gives free pages back to the disk, if there are more than spare. It empties the log in any
// case, so that a disk that fills later finds few pages there.
func (s *Store) shrink(ctx context.Context, spare int) error {
	var free int
	if err := s.db.QueryRowContext(ctx, "PRAGMA freelist_count").Scan(&free); err != nil {
		return err
	}
	if free > spare {
		err := s.writeInSteps(ctx, free, shrinkStep, func(w *writer, from, to int) {
			w.script(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", to-from))
		})
		if err != nil {
			return err
		}
	}
	return s.truncateWAL(ctx, 0) // Only that shortens the file.
}

// truncateWAL empties the log into the file. If readers hold it up for longer than wait, a later one does.
func (s *Store) truncateWAL(ctx context.Context, wait time.Duration) error {
	ctx = context.WithoutCancel(ctx)
	conn, err := s.writes.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()

	// A connection that has not read the schema would wait for itself.
	const checkpoint = "SELECT 1 FROM sqlite_schema LIMIT 0; PRAGMA busy_timeout = %d; PRAGMA wal_checkpoint(truncate)"
	_, err = conn.ExecContext(ctx, fmt.Sprintf(checkpoint, wait.Milliseconds()))
	_, resetErr := conn.ExecContext(ctx, fmt.Sprintf("PRAGMA busy_timeout = %d", busyTimeout.Milliseconds()))
	return errors.Join(err, resetErr)
}
