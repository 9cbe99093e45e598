package sqlite

import (
	"cmp"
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
	Former string           // What an earlier release had for Place.
	Again  bool             // Start from the beginning.
	Change func(*fact.Fact) // If set, is applied to every fact.
}

// CopyTo appends to another store the facts that it has not been sent yet, and counts them.
// The other store remembers how far the copy got, in a cursor whose Size is the id of the
// last block sent, so an interrupted copy resumes. Blocks keep their sources, and replace in the
// other store what they replaced in this one. The files' cursors are copied last.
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
	sent, ok := known[position.Path]
	if !ok {
		sent = known[fmt.Sprintf("store %s at %q", name, copying.Former)]
	}
	if !copying.Again && sent.Size <= newest {
		position.Size = sent.Size
	}
	if err := s.copyTombstones(ctx, to.Index()); err != nil {
		return 0, err
	}

	// The copy goes past newest, since compaction can move old facts into a later block.
	for {
		batch, err := s.batchAfter(ctx, position.Size)
		if err != nil {
			return copied, err
		}
		if batch.lastID == position.Size {
			break
		}
		position.Size = batch.lastID
		if err := batch.send(ctx, to, position, copying.Change); err != nil {
			return copied, err
		}
		copied += int64(batch.count)
	}

	maps.DeleteFunc(files, func(path string, c storage.Cursor) bool {
		theirs, ok := known[path]
		return ok && theirs.Version >= c.Version && theirs.Modified >= c.Modified
	})
	return copied, to.Append(ctx, nil, slices.Collect(maps.Values(files)))
}

// copyTombstones keeps what was pruned here from coming back there when its file is read again.
// Streams that the other store already has are for it to prune.
func (s *Store) copyTombstones(ctx context.Context, to storage.Index) error {
	streams, err := s.streams(ctx, "SELECT stream FROM pruned")
	if err != nil || len(streams) == 0 {
		return err
	}
	ours, oursErr := index{s}.Tombstones(ctx, streams)
	theirs, theirsErr := to.Tombstones(ctx, streams)
	held, heldErr := to.Extents(ctx, streams)
	if err := cmp.Or(oursErr, theirsErr, heldErr); err != nil {
		return err
	}
	maps.DeleteFunc(ours, func(stream storage.ID, tombstone storage.Tombstone) bool {
		_, isHeld := held[stream]
		return isHeld || theirs[stream] == tombstone
	})
	return to.AddTombstones(ctx, ours)
}

// A copyBatch is the facts of some blocks, by their source.
type copyBatch struct {
	facts  map[storage.Source][]fact.Fact
	count  int
	lastID int64
}

// batchAfter reads a batch from the blocks after an id.
func (s *Store) batchAfter(ctx context.Context, id int64) (copyBatch, error) {
	const query = "SELECT " + blockColumns + " FROM blocks WHERE id > ? ORDER BY id"
	batch := copyBatch{facts: map[storage.Source][]fact.Fact{}, lastID: id}
	size := 0
	err := s.read(ctx, query, []any{id}, func(rows *sql.Rows) error {
		id, b, err := scanBlock(rows.Scan)
		if err != nil {
			return err
		}
		before := batch.facts[b.Source]
		facts, err := storage.Unpack(before, []storage.Block{b})
		if err != nil {
			return err
		}
		batch.facts[b.Source] = facts
		batch.count += len(facts) - len(before)
		batch.lastID = id
		size += len(b.Metadata) + len(b.Content)
		if batch.count >= copyBatchFacts || size >= copyBatchBytes {
			return errStop
		}
		return nil
	})
	return batch, err
}

func (c *copyBatch) send(
	ctx context.Context, to storage.Store, position storage.Cursor, change func(*fact.Fact),
) (err error) {
	var blocks []storage.Block
	var readings []*storage.Reading
	for source, facts := range c.facts {
		if change != nil {
			for i := range facts {
				change(&facts[i])
			}
		}
		if source.File != "" {
			reading := storage.NewReading(to.Index(), source)
			facts, err = reading.Add(ctx, facts)
			if err != nil {
				return err
			}
			if reading.Replaces() {
				readings = append(readings, reading)
			}
		}
		blocks = append(blocks, storage.From(source, storage.Pack(facts))...)
	}
	storage.Date(blocks, model.TimeOf(time.Now()))
	if len(readings) == 0 {
		return to.Append(ctx, blocks, []storage.Cursor{position})
	}
	return to.Replace(ctx, blocks, []storage.Cursor{position}, readings)
}
