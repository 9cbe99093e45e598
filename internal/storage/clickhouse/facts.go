package clickhouse

import (
	"context"
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/storage"
)

const (
	// writeLimit is how long an Append may take. See overlap.
	writeLimit = 30 * time.Second
	// kinStep is how many streams have their families looked up at once.
	kinStep = 4096
	// readStep is about how many bytes of blocks are read at once.
	readStep = 16 << 20
	// fewFamilies are read without asking for their size first.
	fewFamilies = 8
	// largeBodies, in packed bytes, gain little from being compressed with their neighbours.
	largeBodies = 4 << 10
)

// Append implements store.Store. There are no transactions, so each table is
// written only after those that a reader will turn to from it.
func (s *Store) Append(ctx context.Context, blocks []storage.Block, cursors []storage.Cursor) (err error) {
	ctx, cancel := context.WithTimeout(ctx, writeLimit)
	defer cancel()
	if len(cursors) > 0 {
		blocks, cursors, err = storage.Unpruned(ctx, index{s}, blocks, cursors)
		if err != nil {
			return err
		}
	}
	var links, facts, changes, files [][]any
	batch := rand.Int64()
	for _, b := range blocks {
		row, err := rowOf(b)
		if err != nil {
			return err
		}
		stream := int64(b.Stream)
		facts = append(facts, row)
		changes = append(changes, []any{batch, stream, b.Last})
		for _, link := range b.Links {
			links = append(links, []any{stream, int64(link), b.Last}, []any{int64(link), stream, b.Last})
		}
	}
	now := time.Now().UnixNano()
	for i, c := range cursors {
		files = append(files, []any{c.Path, now + int64(i), c.Size, c.Modified, c.Version, c.State})
	}
	if err := s.insert(ctx, "links", "a Int64, b Int64, last Int64", links); err != nil {
		return err
	}
	if err := s.insert(ctx, "blocks", blockColumns, facts); err != nil {
		return err
	}
	if err := s.insert(ctx, "changes", changeColumns, changes); err != nil {
		return err
	}
	return s.insert(ctx, "cursors", "path String, written Int64, size Int64, modified Int64, version Int64, state String", files)
}

const changeColumns = "batch Int64, stream Int64, last Int64"

const blockColumns = "stream Int64, hash UInt64, last Int64, head_size UInt32, body_size UInt32, heads String, bodies String, packed_bodies String"

// rowOf gives the values of blockColumns. Small blocks compress well only together,
// so that is left to ClickHouse. Large bodies stay packed, which spares it
// compressing them again at every merge.
func rowOf(b storage.Block) ([]any, error) {
	var packed []byte
	var bodySize int
	if len(b.Content) >= largeBodies && !b.Plain {
		size, err := storage.InflatedSize(b.Content)
		if err != nil {
			return nil, err
		}
		packed = b.Content
		bodySize = size
		b.Content = nil
	}
	heads, bodies, err := b.Inflate(nil, nil)
	hash := xxhash.Sum64(heads) ^ bits.RotateLeft64(xxhash.Sum64(bodies), 1) ^ bits.RotateLeft64(xxhash.Sum64(packed), 2)
	return []any{int64(b.Stream), hash, b.Last, uint32(len(heads)), uint32(bodySize + len(bodies)), heads, bodies, packed}, err
}

// Cursors implements store.Store.
func (s *Store) Cursors(ctx context.Context, paths ...string) (map[string]storage.Cursor, error) {
	const query = "SELECT path, size, modified, version, state FROM hmz.cursors FINAL"
	cursors := map[string]storage.Cursor{}
	each := func(rows driver.Rows) error {
		var c storage.Cursor
		err := rows.Scan(&c.Path, &c.Size, &c.Modified, &c.Version, &c.State)
		if len(c.State) == 0 {
			c.State = nil
		}
		cursors[c.Path] = c
		return err
	}
	if len(paths) == 0 {
		return cursors, s.read(ctx, query, each)
	}
	for some := range slices.Chunk(paths, 50) {
		if err := s.read(ctx, query+" WHERE path IN ("+join(some, quote)+")", each); err != nil {
			return nil, err
		}
	}
	return cursors, nil
}

// Tree implements store.Store.
func (s *Store) Tree(ctx context.Context, stream storage.ID, depth storage.Depth) (storage.Tree, error) {
	for family, err := range s.Trees(ctx, []storage.ID{stream}, depth) {
		return family, err
	}
	return storage.Tree{}, nil
}

// Trees implements store.Store.
func (s *Store) Trees(ctx context.Context, streams []storage.ID, depth storage.Depth) iter.Seq2[storage.Tree, error] {
	return func(yield func(storage.Tree, error) bool) {
		seen := map[storage.ID]bool{}
		for some := range slices.Chunk(streams, kinStep) {
			steps, err := s.plan(ctx, some, depth, seen)
			for i := 0; err == nil && i < len(steps); i++ {
				var families []storage.Tree
				families, err = s.families(ctx, steps[i], depth)
				for _, family := range families {
					if !yield(family, nil) {
						return
					}
				}
			}
			if err != nil {
				yield(storage.Tree{}, err)
				return
			}
		}
	}
}

// plan finds the nodes of the streams' families, and groups them into reads of a bounded size.
func (s *Store) plan(ctx context.Context, streams []storage.ID, depth storage.Depth, seen map[storage.ID]bool) (steps [][][]storage.ID, err error) {
	kindreds, err := storage.TreeNodes(ctx, index{s}, streams, seen)
	if err != nil || len(kindreds) <= fewFamilies {
		return [][][]storage.ID{kindreds}, err
	}
	extents, err := index{s}.Extents(ctx, slices.Concat(kindreds...))
	size := int64(readStep)
	for _, nodes := range kindreds {
		if size >= readStep {
			steps = append(steps, nil)
			size = 0
		}
		total := storage.Total(extents, nodes)
		size += total.Metadata
		if depth == storage.WithContent {
			size += total.Content
		}
		nodes = slices.DeleteFunc(nodes, func(node storage.ID) bool { _, stored := extents[node]; return !stored })
		steps[len(steps)-1] = append(steps[len(steps)-1], nodes)
	}
	return steps, err
}

// families reads the blocks of some kindreds. A stamp is the second at which the
// latest block arrived, above the number of distinct blocks. A merge changes neither.
func (s *Store) families(ctx context.Context, kindreds [][]storage.ID, depth storage.Depth) ([]storage.Tree, error) {
	type tally struct {
		storage.Tree
		arrived uint32
		hashes  []uint64
	}
	tallies := make([]tally, len(kindreds))
	of := map[storage.ID]*tally{}
	for i, nodes := range kindreds {
		for _, node := range nodes {
			of[node] = &tallies[i]
		}
	}
	bodies := "'' AS no_bodies, '' AS no_packed_bodies"
	if depth == storage.WithContent {
		bodies = "bodies, packed_bodies"
	}
	query := "SELECT stream, hash, toUInt32(arrived), heads, " + bodies + " FROM hmz.blocks PREWHERE stream IN (%s)"
	err := s.among(ctx, query, slices.Concat(kindreds...), func(rows driver.Rows) error {
		var hash uint64
		var arrived uint32
		var packed []byte
		b := storage.Block{Plain: true}
		err := rows.Scan((*int64)(&b.Stream), &hash, &arrived, &b.Metadata, &b.Content, &packed)
		if err == nil && len(packed) > 0 {
			b.Content, err = storage.Inflate(nil, packed)
		}
		if err != nil {
			return err
		}
		t := of[b.Stream]
		t.Streams = append(t.Streams, b.Stream)
		t.Blocks = append(t.Blocks, b)
		t.arrived = max(t.arrived, arrived)
		t.hashes = append(t.hashes, hash^uint64(b.Stream))
		return nil
	})
	if err != nil {
		return nil, err
	}
	var families []storage.Tree
	for _, t := range tallies {
		slices.Sort(t.Streams)
		slices.Sort(t.hashes)
		t.Streams = slices.Compact(t.Streams)
		t.Revision = int64(t.arrived)<<30 + int64(len(slices.Compact(t.hashes)))
		if len(t.Streams) > 0 {
			families = append(families, t.Tree)
		}
	}
	return families, nil
}
