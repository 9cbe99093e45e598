package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// bufferSize is about how many bytes of blocks and cursors an import commits at once.
const bufferSize = 1 << 20

// replacingBufferSize takes its place once files replace stored facts, which makes ClickHouse rewrite its own files.
const replacingBufferSize = 4 << 20

// ErrStore marks a failure of the store, which ends an import. A file that
// cannot be read does not.
var ErrStore = errors.New("cannot write to the store")

// A writeBuffer holds what an import has read but not stored, so that no file waits
// for a sync of its own. It is committed in order and never past a failure, so no
// cursor gets ahead of its file's blocks.
type writeBuffer struct {
	commits *committer

	adding   sync.Mutex // Guards the six below.
	blocks   []storage.Block
	cursors  map[string]storage.Cursor
	readings []*storage.Reading // Finished ones, which replace stored facts.
	size     int
	latest   map[storage.ID]model.Time // The latest time of each stream that was ever added, as in its blocks.
	files    []string                  // The path of each cursor that was.

	flushes  atomic.Int64 // Under way, or waiting to be.
	flushing sync.Mutex   // Held during a commit. Guards failure.
	failure  error
}

func (b *writeBuffer) add(
	ctx context.Context, blocks []storage.Block, cursor storage.Cursor, readings ...*storage.Reading,
) error {
	b.adding.Lock()
	b.readings = append(b.readings, readings...)
	if b.cursors == nil {
		b.cursors = map[string]storage.Cursor{}
	}
	b.blocks = append(b.blocks, blocks...)
	b.cursors[cursor.Path] = cursor
	b.size += len(cursor.Path) + len(cursor.State)
	b.files = append(b.files, cursor.Path)
	if b.latest == nil {
		b.latest = map[storage.ID]model.Time{}
	}
	for i := range blocks {
		b.latest[blocks[i].Stream] = max(b.latest[blocks[i].Stream], blocks[i].Last)
		b.size += len(blocks[i].Metadata) + len(blocks[i].Content)
	}
	limit := bufferSize
	if len(b.readings) > 0 {
		limit = replacingBufferSize
	}
	// While a commit is under way files go on being read, but only so far.
	due := b.size >= limit && b.flushes.Load() == 0 || b.size >= limit+3*bufferSize
	b.adding.Unlock()
	if due {
		return b.flush(ctx)
	}
	return storeFailure(ctx.Err())
}

// flush returns once all that was added is durable.
func (b *writeBuffer) flush(ctx context.Context) error {
	b.flushes.Add(1)
	defer b.flushes.Add(-1)
	b.flushing.Lock()
	defer b.flushing.Unlock()
	b.adding.Lock()
	blocks := b.blocks
	cursors := slices.Collect(maps.Values(b.cursors))
	readings := b.readings
	b.readings = nil
	b.blocks = nil
	b.cursors = nil
	b.size = 0
	b.adding.Unlock()
	switch {
	case b.failure != nil:
	case len(readings) > 0:
		b.failure = b.commits.replace(ctx, blocks, cursors, readings)
	default:
		b.failure = b.commits.commit(ctx, blocks, cursors...)
	}
	return storeFailure(cmp.Or(b.failure, ctx.Err()))
}

func storeFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrStore, err)
}
