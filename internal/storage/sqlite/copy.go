package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// About this many facts, or packed bytes, are sent at once.
const (
	copyBatchFacts = 16384
	copyBatchBytes = 2 << 20
)

// A Copying says how to copy a store.
type Copying struct {
	Place  string           // Tells this store from its own backups: its machine and folder.
	Again  bool             // Start from the beginning.
	Change func(*fact.Fact) // If set, is applied to every fact.
}

// CopyTo appends to another store the facts that it has not been sent yet, and counts them.
// The other store remembers how far the copy got, in a cursor whose Size is the id of the
// last block sent, so an interrupted copy resumes. The files' cursors are copied last.
func (s *Store) CopyTo(ctx context.Context, to storage.Store, copying Copying) (copied int64, err error) {
	// The cursors are read before the blocks, so that none is ahead of the facts that are copied.
	files, err := s.Cursors(ctx)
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

	// The copy goes past newest, since compaction can move old facts into a later block.
	var facts []fact.Fact
	for {
		before := position.Size
		facts, position.Size, err = s.factsAfter(ctx, facts[:0], before)
		if err != nil {
			return copied, err
		}
		if position.Size == before {
			break
		}
		if copying.Change != nil {
			for i := range facts {
				copying.Change(&facts[i])
			}
		}
		blocks := storage.Pack(facts)
		storage.Date(blocks, model.TimeOf(time.Now()))
		if err := to.Append(ctx, blocks, []storage.Cursor{position}); err != nil {
			return copied, err
		}
		copied += int64(len(facts))
	}

	maps.DeleteFunc(files, func(path string, c storage.Cursor) bool {
		theirs, ok := known[path]
		return ok && theirs.Modified >= c.Modified
	})
	return copied, to.Append(ctx, nil, slices.Collect(maps.Values(files)))
}

// factsAfter appends a batch of facts from the blocks after an id, and returns the last block's id.
func (s *Store) factsAfter(ctx context.Context, facts []fact.Fact, id int64) ([]fact.Fact, int64, error) {
	const query = "SELECT id, heads, bodies FROM blocks WHERE id > ? ORDER BY id"
	size := 0
	err := s.read(ctx, query, []any{id}, func(rows *sql.Rows) (err error) {
		var b storage.Block
		if err := rows.Scan(&id, &b.Metadata, &b.Content); err != nil {
			return err
		}
		facts, err = storage.Unpack(facts, []storage.Block{b})
		if err != nil {
			return err
		}
		size += len(b.Metadata) + len(b.Content)
		if len(facts) >= copyBatchFacts || size >= copyBatchBytes {
			return errStop
		}
		return nil
	})
	return facts, id, err
}
