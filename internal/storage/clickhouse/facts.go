package clickhouse

import (
	"cmp"
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/storage"
)

const (
	// writeTimeout is how long an Append may take. See overlap.
	writeTimeout = 30 * time.Second
	// treeLookupBatch is how many streams have their trees looked up at once.
	treeLookupBatch = 4096
	// readBatchBytes is about how many bytes of blocks are read at once.
	readBatchBytes = 16 << 20
	// fewTrees are read without asking for their size first.
	fewTrees = 8
	// largeContent is the packed size from which content gains little by being compressed with its neighbours.
	largeContent = 4 << 10
)

// Append implements storage.Store. There are no transactions, so each table is
// written only after those that a reader will turn to from it.
func (s *Store) Append(ctx context.Context, blocks []storage.Block, cursors []storage.Cursor) (err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if len(cursors) > 0 {
		blocks, cursors, err = storage.DropPruned(ctx, index{s}, blocks, cursors)
		if err != nil {
			return err
		}
	}
	if err := s.insertBlocks(ctx, blocks, 0); err != nil {
		return err
	}
	return s.insertCursors(ctx, cursors)
}

// insertBlocks stores blocks as one batch. A salt keeps them apart from equal ones that are stored.
func (s *Store) insertBlocks(ctx context.Context, blocks []storage.Block, salt uint64) error {
	var links, facts, changes [][]any
	batch := rand.Int64()
	for _, b := range blocks {
		row, err := rowOf(b, salt)
		if err != nil {
			return err
		}
		stream := int64(b.Stream)
		facts = append(facts, row)
		changes = append(changes, []any{batch, stream, int64(b.Last)})
		for _, link := range b.Links {
			links = append(links, []any{stream, int64(link), int64(b.Last)}, []any{int64(link), stream, int64(b.Last)})
		}
	}

	if err := s.insert(ctx, "links", "a Int64, b Int64, last Int64", links); err != nil {
		return err
	}

	if err := s.insert(ctx, "blocks", blockColumns, facts); err != nil {
		return err
	}
	return s.insert(ctx, "changes", changeColumns, changes)
}

func (s *Store) insertCursors(ctx context.Context, cursors []storage.Cursor) error {
	var files [][]any
	now := time.Now().UnixNano()
	for i, c := range cursors {
		files = append(files, []any{c.Path, cmp.Or(c.Order, now+int64(i)), c.Size, int64(c.Modified), c.Version, c.State})
	}
	return s.insert(ctx, "cursors", cursorColumns, files)
}

const (
	blockColumns = "stream Int64, hash UInt64, last Int64, head_size UInt32, body_size UInt32, " +
		"heads String, bodies String, packed_bodies String, source String"
	changeColumns = "batch Int64, stream Int64, last Int64"
	cursorColumns = "path String, written Int64, size Int64, modified Int64, version Int64, state String"
)

// rowOf gives the values of blockColumns. Small blocks compress well only together,
// so that is left to ClickHouse. Large content stays packed, which spares it
// compressing it again at every merge.
func rowOf(b storage.Block, salt uint64) ([]any, error) {
	var packed []byte
	var contentSize int
	if len(b.Content) >= largeContent && !b.Plain {
		size, err := storage.InflatedSize(b.Content)
		if err != nil {
			return nil, err
		}
		packed = b.Content
		contentSize = size
		b.Content = nil
	}

	metadata, content, err := b.Inflate(nil, nil)
	source := b.Source.Encode()
	hash := salt ^ xxhash.Sum64(metadata) ^
		bits.RotateLeft64(xxhash.Sum64(content), 1) ^
		bits.RotateLeft64(xxhash.Sum64(packed), 2)
	if source != "" {
		hash ^= bits.RotateLeft64(xxhash.Sum64String(source), 3)
	}
	contentSize += len(content)
	return []any{
		int64(b.Stream), hash, int64(b.Last), uint32(len(metadata)), uint32(contentSize),
		metadata, content, packed, source,
	}, err
}

// Cursors implements storage.Store.
func (s *Store) Cursors(ctx context.Context, paths ...string) (map[string]storage.Cursor, error) {
	cursors := map[string]storage.Cursor{}
	if len(paths) == 0 {
		return cursors, s.readCursors(ctx, "1", cursors)
	}
	for some := range slices.Chunk(paths, 50) {
		if err := s.readCursors(ctx, "path IN ("+join(some, quote)+")", cursors); err != nil {
			return nil, err
		}
	}
	return cursors, nil
}

// CursorOutlines implements storage.Store.
func (s *Store) CursorOutlines(ctx context.Context, each func(storage.Cursor)) error {
	return s.read(ctx, "SELECT path, size, modified, version, notEmpty(state) FROM hmz.cursors FINAL", func(rows driver.Rows) error {
		var c storage.Cursor
		var hasState uint8
		err := rows.Scan(&c.Path, &c.Size, (*int64)(&c.Modified), &c.Version, &hasState)
		each(c.Outline(hasState != 0))
		return err
	})
}

// CursorsUnder implements storage.Store.
func (s *Store) CursorsUnder(ctx context.Context, prefix string) (map[string]storage.Cursor, error) {
	cursors := map[string]storage.Cursor{}
	return cursors, s.readCursors(ctx, "path >= "+quote(prefix)+" AND path <= "+quote(prefix+"\U0010ffff"), cursors)
}

func (s *Store) readCursors(ctx context.Context, condition string, into map[string]storage.Cursor) error {
	return s.read(ctx, "SELECT path, size, modified, version, state FROM hmz.cursors FINAL WHERE "+condition, func(rows driver.Rows) error {
		var c storage.Cursor
		err := rows.Scan(&c.Path, &c.Size, (*int64)(&c.Modified), &c.Version, &c.State)
		if len(c.State) == 0 {
			c.State = nil
		}
		into[c.Path] = c
		return err
	})
}
