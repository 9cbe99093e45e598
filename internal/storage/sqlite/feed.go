package sqlite

import (
	"context"
	"database/sql"
	"slices"

	"github.com/hmz/hmz/internal/storage"
)

// What After hands over at most.
const (
	feedBlocks = 2048
	feedBytes  = 2 << 20
)

// Position implements store.Feed.
func (s *Store) Position(ctx context.Context, recipe storage.IndexVersion) (p storage.Position, err error) {
	const query = "SELECT prunes, coalesce((SELECT id FROM recipes WHERE recipe = ?), 0), (SELECT coalesce(max(id), 0) FROM blocks) FROM state"
	var row int64
	err = s.read(ctx, query, []any{int64(recipe)}, func(rows *sql.Rows) error { return rows.Scan(&p.Epoch, &row, &p.Revision) })
	p.Checkpoint = row<<blockBits | p.Revision
	return p, err
}

// After implements store.Feed.
func (s *Store) After(ctx context.Context, recipe storage.IndexVersion, from storage.Position) (blocks []storage.Block, to storage.Position, err error) {
	to, err = s.Position(ctx, recipe)
	if err != nil || to == from {
		return nil, to, err
	}
	row := to.Checkpoint >> blockBits
	if to.Epoch != from.Epoch || row != from.Checkpoint>>blockBits || row == 0 || to.Revision-from.Revision > feedBlocks {
		return nil, to, storage.ErrFarBehind
	}
	// It reads to the very end, since a block may meanwhile have been merged into a later one.
	size := 0
	err = s.read(ctx, "SELECT id, stream, heads FROM blocks WHERE id > ? ORDER BY id", []any{from.Revision}, func(rows *sql.Rows) error {
		var b storage.Block
		err := rows.Scan(&to.Revision, (*int64)(&b.Stream), &b.Metadata)
		blocks = append(blocks, b)
		size += len(b.Metadata)
		if size > feedBytes {
			return storage.ErrFarBehind
		}
		return err
	})
	to.Checkpoint = row<<blockBits | to.Revision
	return blocks, to, err
}

// LeadsOn implements store.Feed.
func (s *Store) LeadsOn(ctx context.Context, node storage.ID, known []storage.ID) (leads bool, err error) {
	const query = "SELECT b FROM links WHERE a = ?1 UNION ALL SELECT NULL WHERE EXISTS (SELECT 1 FROM blocks WHERE stream = ?1)"
	err = s.read(ctx, query, []any{int64(node)}, func(rows *sql.Rows) error {
		var linked sql.NullInt64
		err := rows.Scan(&linked)
		leads = leads || !linked.Valid || !slices.Contains(known, storage.ID(linked.Int64))
		return err
	})
	return leads, err
}
