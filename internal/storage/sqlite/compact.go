package sqlite

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/storage"
)

const (
	// fullBlockBytes is a size in bytes beyond which merging saves little.
	fullBlockBytes = 32 << 10
	// mergeBatchBytes is about how many bytes are merged in one transaction.
	mergeBatchBytes = 256 << 10
	// While facts are arriving, compaction pauses for pauseFactor times as long as it worked.
	pauseFactor = 3
	// sparePages are left free for the blocks to come.
	sparePages = 256
	// compactOnCloseBlocks is how many new blocks make Close compact.
	compactOnCloseBlocks = 1000
)

type blockSize struct{ id, size int64 }

// A mergedBlock replaces some blocks, and takes the highest of their ids.
type mergedBlock struct {
	storage.Block
	ids  []int64 // Of the blocks that it replaces, ascending.
	size int64   // Of those blocks together.
}

// Compact implements storage.Store. It merges the small blocks of each stream that
// has grown, since they compress badly and are slow to read.
func (s *Store) Compact(ctx context.Context) error {
	defer s.keepReserve()
	return s.compact(ctx, time.Minute)
}

// compact merges for about as long as limit, and leaves the remaining streams to the next call.
func (s *Store) compact(ctx context.Context, limit time.Duration) error {
	var streams, latest []int64
	const grown = `
		SELECT stream, max(id) FROM blocks NOT INDEXED
		WHERE id > (SELECT merged FROM state) GROUP BY stream ORDER BY 2`
	err := s.read(ctx, grown, nil, func(rows *sql.Rows) error {
		var stream, id int64
		err := rows.Scan(&stream, &id)
		streams = append(streams, stream)
		latest = append(latest, id)
		return err
	})
	if err != nil || len(streams) == 0 {
		return err
	}

	var merged []mergedBlock
	var pending, done int64
	pause := s.pacer(ctx)
	began := time.Now()
	for i, stream := range streams {
		if i > 0 && time.Since(began) >= limit {
			break
		}
		groups, err := s.mergesOf(ctx, stream)
		if err != nil {
			return err
		}
		barriers, err := s.barriersOf(ctx, stream)
		if err != nil {
			return err
		}
		for _, ids := range splitAt(groups, barriers) {
			m, err := s.merge(ctx, ids)
			if err != nil {
				return err
			}
			merged = append(merged, m)
			pending += m.size
			if pending >= mergeBatchBytes {
				if err := s.commitMerges(ctx, merged, done); err != nil {
					return err
				}
				merged = nil
				pending = 0
				pause()
			}
		}
		done = latest[i]
	}
	if err := s.commitMerges(ctx, merged, done); err != nil {
		return err
	}
	return s.shrink(ctx, sparePages)
}

// pacer returns a function to call between batches. It pauses if facts have arrived since its last call.
func (s *Store) pacer(ctx context.Context) func() {
	began := time.Now()
	seen := s.appends.Load()
	return func() {
		if appends := s.appends.Load(); appends != seen {
			seen = appends
			select {
			case <-time.After(pauseFactor * time.Since(began)):
			case <-ctx.Done():
			}
		}
		began = time.Now()
	}
}

// mergesOf plans the merges of a stream's small blocks. Only those of one source are merged.
func (s *Store) mergesOf(ctx context.Context, stream int64) (groups [][]int64, err error) {
	const query = `
		SELECT id, length(heads) + coalesce(length(bodies), 0), coalesce(source, '') FROM blocks
		WHERE stream = ? AND length(heads) + coalesce(length(bodies), 0) < ? ORDER BY id`
	bySource := map[string][]blockSize{}
	err = s.read(ctx, query, []any{stream, fullBlockBytes}, func(rows *sql.Rows) error {
		var b blockSize
		var source string
		err := rows.Scan(&b.id, &b.size, &source)
		bySource[source] = append(bySource[source], b)
		return err
	})
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		groups = append(groups, planMerges(bySource[source])...)
	}
	return groups, err
}

// compactBriefly keeps a store in shape when no server maintains it. If it fails, the next
// command carries on.
func (s *Store) compactBriefly() {
	const query = "SELECT coalesce((SELECT max(id) FROM blocks), 0) - merged FROM state"
	ctx := context.Background()
	var uncompacted int
	err := s.db.QueryRowContext(ctx, query).Scan(&uncompacted)
	if err == nil && uncompacted >= compactOnCloseBlocks {
		_ = s.compact(ctx, 50*time.Millisecond)
	}
}

// planMerges groups neighbouring blocks, from the newest back. A block joins a group
// of at least half its size, so a fact is rewritten only a few times. A few blocks
// of a fair size wait for more.
func planMerges(blocks []blockSize) (groups [][]int64) {
	var ids []int64
	var size int64
	flush := func() {
		slices.Reverse(ids)
		many := len(ids) > 3
		small := len(ids) > 1 && size < fullBlockBytes/4
		if many || small {
			groups = append(groups, ids)
		}
		ids = nil
		size = 0
	}

	for _, b := range slices.Backward(blocks) {
		groupIsFull := size >= 2*fullBlockBytes
		dwarfsGroup := b.size > max(2*size, fullBlockBytes/8)
		if groupIsFull || dwarfsGroup {
			flush()
		}
		ids = append(ids, b.id)
		size += b.size
	}
	flush()
	return groups
}

// merge reads blocks and merges them. Damaged ones stay as they are, for a reader to report.
func (s *Store) merge(ctx context.Context, ids []int64) (m mergedBlock, err error) {
	var blocks []storage.Block
	const query = "SELECT " + blockColumns + " FROM blocks WHERE id" + inList
	err = s.read(ctx, query, []any{jsonList(ids)}, func(rows *sql.Rows) error {
		_, b, err := scanBlock(rows.Scan)
		blocks = append(blocks, b)
		m.size += int64(len(b.Metadata) + len(b.Content))
		return err
	})
	if err == nil && len(blocks) == len(ids) {
		if block, damage := storage.Merge(blocks); damage == nil {
			m.Block = block
			m.ids = ids
		}
	}
	return m, err
}

// commitMerges stores merged blocks in place of their parts, and records that compaction has
// reached the id upto. It skips any whose parts another process has merged or pruned meanwhile.
func (s *Store) commitMerges(ctx context.Context, merged []mergedBlock, upto int64) error {
	return s.write(ctx, func(w *writer) {
		merged = slices.DeleteFunc(merged, func(m mergedBlock) bool {
			var count, size int64
			ids := jsonList(m.ids)
			w.scan(`
				SELECT count(*), coalesce(sum(length(heads) + coalesce(length(bodies), 0)), 0)
				FROM blocks WHERE id`+inList, []any{ids}, &count, &size)
			if count == 0 || count != int64(len(m.ids)) || size != m.size {
				return true
			}
			w.exec("DELETE FROM blocks WHERE id"+inList, ids)
			return false
		})
		for _, m := range merged {
			id := m.ids[len(m.ids)-1]
			w.exec("INSERT INTO blocks (id, stream, last, heads, bodies, source) VALUES (?, ?, ?, ?, ?, ?)",
				id, int64(m.Stream), int64(m.Last), m.Metadata, m.Content, m.Source.Encode())
			if m.Filter != nil {
				w.exec("INSERT OR REPLACE INTO filters VALUES (?, ?)", id, m.Filter)
			}
		}
		w.exec("UPDATE state SET merged = max(merged, ?)", upto)
	})
}
