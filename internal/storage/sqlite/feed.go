package sqlite

import (
	"context"
	"database/sql"
	"slices"

	"github.com/hmz/hmz/internal/storage"
)

// After returns at most this many blocks and bytes.
const (
	maxFeedBlocks = 2048
	maxFeedBytes  = 2 << 20
)

// Position implements storage.Feed.
func (s *Store) Position(ctx context.Context, version storage.IndexVersion) (p storage.Position, err error) {
	const query = `
		SELECT prunes, coalesce((SELECT id FROM recipes WHERE recipe = ?), 0), (SELECT coalesce(max(id), 0) FROM blocks)
		FROM state`
	var cacheID int64
	err = s.read(ctx, query, []any{int64(version)}, func(rows *sql.Rows) error {
		return rows.Scan(&p.Epoch, &cacheID, &p.Revision)
	})
	p.Checkpoint = makeCheckpoint(cacheID, p.Revision)
	return p, err
}

// After implements storage.Feed.
func (s *Store) After(
	ctx context.Context, version storage.IndexVersion, from storage.Position,
) (blocks []storage.Block, to storage.Position, err error) {
	to, err = s.Position(ctx, version)
	if err != nil || to == from {
		return nil, to, err
	}
	cacheID := cacheIDOf(to.Checkpoint)
	pruned := to.Epoch != from.Epoch
	evicted := cacheID == 0 || cacheID != cacheIDOf(from.Checkpoint)
	if pruned || evicted || to.Revision-from.Revision > maxFeedBlocks {
		return nil, to, storage.ErrFarBehind
	}

	// The read goes past to.Revision, since a block may meanwhile have been merged into a later one.
	const query = "SELECT id, stream, heads FROM blocks WHERE id > ? ORDER BY id"
	size := 0
	err = s.read(ctx, query, []any{from.Revision}, func(rows *sql.Rows) error {
		var b storage.Block
		err := rows.Scan(&to.Revision, (*int64)(&b.Stream), &b.Metadata)
		blocks = append(blocks, b)
		size += len(b.Metadata)
		if size > maxFeedBytes {
			return storage.ErrFarBehind
		}
		return err
	})
	to.Checkpoint = makeCheckpoint(cacheID, to.Revision)
	return blocks, to, err
}

// LeadsOn implements storage.Feed.
func (s *Store) LeadsOn(ctx context.Context, node storage.ID, known []storage.ID) (leads bool, err error) {
	const query = `
		SELECT b FROM links WHERE a = ?1
		UNION ALL SELECT NULL WHERE EXISTS (SELECT 1 FROM blocks WHERE stream = ?1)`
	err = s.read(ctx, query, []any{int64(node)}, func(rows *sql.Rows) error {
		var linked sql.NullInt64
		err := rows.Scan(&linked)
		leads = leads || !linked.Valid || !slices.Contains(known, storage.ID(linked.Int64))
		return err
	})
	return leads, err
}
