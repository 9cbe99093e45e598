package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
)

// About this many facts, or packed bytes, are sent at once.
const (
	copyStep  = 16384
	copyBytes = 2 << 20
)

// A Copying says how to copy a store.
type Copying struct {
	Place  string           // Tells this store from its own backups: its machine and folder.
	Again  bool             // Start from the beginning.
	Change func(*fact.Fact) // If set, is applied to every fact.
}

// CopyTo appends to another store what it has not been sent yet, and counts the
// facts. That store keeps the position, with the facts, as it does a file's.
func (s *Store) CopyTo(ctx context.Context, to storage.Store, copying Copying) (copied int64, err error) {
	files, err := s.Cursors(ctx) // Before the blocks, which they must not get ahead of.
	if err != nil {
		return 0, err
	}
	var name string
	var newest int64
	const state = "SELECT name, coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'blocks'), 0) FROM state"
	if err := s.db.QueryRowContext(ctx, state).Scan(&name, &newest); err != nil {
		return 0, err
	}
	known, err := to.Cursors(ctx)
	if err != nil {
		return 0, err
	}
	position := storage.Cursor{Path: fmt.Sprintf("store %s at %q", name, copying.Place)}
	if sent := known[position.Path].Size; !copying.Again && sent <= newest {
		position.Size = sent
	}
	var facts []fact.Fact
	for { // To the very end, since a merge can move old facts there.
		before := position.Size
		facts, position.Size, err = s.factsAfter(ctx, facts[:0], before)
		if err != nil || position.Size == before {
			break
		}
		for i := 0; copying.Change != nil && i < len(facts); i++ {
			copying.Change(&facts[i])
		}
		blocks := storage.Pack(facts)
		storage.Date(blocks, time.Now().UnixNano())
		if err := to.Append(ctx, blocks, []storage.Cursor{position}); err != nil {
			return copied, err
		}
		copied += int64(len(facts))
	}
	if err != nil {
		return copied, err
	}
	maps.DeleteFunc(files, func(path string, c storage.Cursor) bool {
		theirs, ok := known[path]
		return ok && theirs.Modified >= c.Modified
	})
	return copied, to.Append(ctx, nil, slices.Collect(maps.Values(files)))
}

// factsAfter appends the facts of the next blocks, and returns the last one's id.
func (s *Store) factsAfter(ctx context.Context, facts []fact.Fact, id int64) ([]fact.Fact, int64, error) {
	size := 0
	err := s.read(ctx, "SELECT id, heads, bodies FROM blocks WHERE id > ? ORDER BY id", []any{id}, func(rows *sql.Rows) error {
		var b storage.Block
		err := rows.Scan(&id, &b.Metadata, &b.Content)
		if err == nil {
			facts, err = storage.Unpack(facts, []storage.Block{b})
		}
		size += len(b.Metadata) + len(b.Content)
		if err == nil && (len(facts) >= copyStep || size >= copyBytes) {
			return errStop
		}
		return err
	})
	return facts, id, err
}
