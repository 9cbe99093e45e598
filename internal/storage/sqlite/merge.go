package sqlite

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/storage"
)

const (
	// fullBlock is a size in bytes beyond which merging saves little.
	fullBlock = 32 << 10
	// mergeStep is about how many bytes are merged in one transaction.
	mergeStep = 256 << 10
	// restFactor times as long as a step took is left to facts that are arriving, and to their readers.
	restFactor = 3
	// sparePages are left free for the blocks to come.
	sparePages = 256
	// untidyBlocks are worth merging at the end of a command.
	untidyBlocks = 1000
)

type sized struct{ id, size int64 }

// A merger is a block that takes the place of some others, and the last one's id.
type merger struct {
	storage.Block
	ids  []int64
	size int64 // Of the others.
}

// Compact implements store.Store. It merges the small blocks of each stream that
// has grown, since they compress badly and are slow to read.
func (s *Store) Compact(ctx context.Context) error { return s.tidy(ctx, time.Minute) }

// tidy leaves the remaining streams for the next time once it has merged for so long.
func (s *Store) tidy(ctx context.Context, limit time.Duration) error {
	var streams, latest []int64
	const grown = "SELECT stream, max(id) FROM blocks NOT INDEXED WHERE id > (SELECT merged FROM state) GROUP BY stream ORDER BY 2"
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
	var mergers []merger
	var pending, done int64
	rest := s.pacer(ctx)
	for i, began := 0, time.Now(); i < len(streams) && (i == 0 || time.Since(began) < limit); i++ {
		blocks, err := s.sizes(ctx, streams[i])
		if err != nil {
			return err
		}
		for _, ids := range plan(blocks) {
			m, err := s.merge(ctx, ids)
			if err != nil {
				return err
			}
			mergers = append(mergers, m)
			pending += m.size
			if pending >= mergeStep {
				if err := s.swap(ctx, mergers, done); err != nil {
					return err
				}
				mergers = nil
				pending = 0
				rest()
			}
		}
		done = latest[i]
	}
	if err := s.swap(ctx, mergers, done); err != nil {
		return err
	}
	return s.shrink(ctx, sparePages)
}

// pacer returns a function to call between steps. It rests if facts have arrived since it last did.
func (s *Store) pacer(ctx context.Context) func() {
	began := time.Now()
	seen := s.appends.Load()
	return func() {
		if appends := s.appends.Load(); appends != seen {
			seen = appends
			select {
			case <-time.After(restFactor * time.Since(began)):
			case <-ctx.Done():
			}
		}
		began = time.Now()
	}
}

func (s *Store) sizes(ctx context.Context, stream int64) (blocks []sized, err error) {
	const query = "SELECT id, length(heads) + coalesce(length(bodies), 0) FROM blocks WHERE stream = ? ORDER BY id"
	err = s.read(ctx, query, []any{stream}, func(rows *sql.Rows) error {
		var b sized
		err := rows.Scan(&b.id, &b.size)
		blocks = append(blocks, b)
		return err
	})
	return blocks, err
}

// tidyBriefly serves a store that no server tidies. Another command carries on if it fails.
func (s *Store) tidyBriefly() {
	ctx := context.Background()
	var behind int
	if s.db.QueryRowContext(ctx, "SELECT coalesce((SELECT max(id) FROM blocks), 0) - merged FROM state").Scan(&behind) == nil && behind >= untidyBlocks {
		_ = s.tidy(ctx, 50*time.Millisecond)
	}
}

// plan groups neighbouring blocks, from the newest back. A block joins a group
// of at least half its size, so a fact is rewritten only a few times. A few blocks
// of a fair size wait for more.
func plan(blocks []sized) (groups [][]int64) {
	var ids []int64
	var size int64
	flush := func() {
		slices.Reverse(ids)
		if len(ids) > 3 || len(ids) > 1 && size < fullBlock/4 {
			groups = append(groups, ids)
		}
		ids = nil
		size = 0
	}
	for _, b := range slices.Backward(blocks) {
		if b.size >= fullBlock || size >= 2*fullBlock || b.size > max(2*size, fullBlock/8) {
			flush()
		}
		if b.size < fullBlock {
			ids = append(ids, b.id)
			size += b.size
		}
	}
	flush()
	return groups
}

// merge reads blocks and merges them. Damaged ones stay as they are, for a reading to report.
func (s *Store) merge(ctx context.Context, ids []int64) (m merger, err error) {
	var blocks []storage.Block
	err = s.read(ctx, "SELECT stream, last, heads, bodies FROM blocks WHERE id"+among, []any{list(ids)}, func(rows *sql.Rows) error {
		var b storage.Block
		err := rows.Scan((*int64)(&b.Stream), &b.Last, &b.Metadata, &b.Content)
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

// swap stores the mergers, but for those whose blocks another process has merged or pruned meanwhile.
func (s *Store) swap(ctx context.Context, mergers []merger, upto int64) error {
	return s.write(ctx, func(w *writer) {
		mergers = slices.DeleteFunc(mergers, func(m merger) bool {
			var count, size int64
			ids := list(m.ids)
			w.scan("SELECT count(*), coalesce(sum(length(heads) + coalesce(length(bodies), 0)), 0) FROM blocks WHERE id"+among, []any{ids}, &count, &size)
			if count == 0 || count != int64(len(m.ids)) || size != m.size {
				return true
			}
			w.exec("DELETE FROM blocks WHERE id"+among, ids)
			return false
		})
		for _, m := range mergers {
			w.exec("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", m.ids[len(m.ids)-1], int64(m.Stream), m.Last, m.Metadata, m.Content)
		}
		w.exec("UPDATE state SET merged = max(merged, ?)", upto)
	})
}
