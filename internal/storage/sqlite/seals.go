package sqlite

import (
	"context"
	"database/sql"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/hmz/hmz/internal/storage"
)

// A mark says which blocks a tree had when it was read: those of some streams, up to an id.
type mark struct {
	Upto     int64
	Streams  int64 // Their hash.
	Removals int64 // How often facts had been removed from the store.
}

func (m mark) encode() []byte {
	encoded, _ := binary.Append(nil, binary.LittleEndian, m) // It has a fixed size.
	return encoded
}

// hashOfStreams takes each stream once. Streams are hashes already.
func hashOfStreams(streams []storage.ID) (hash int64) {
	for _, stream := range streams {
		hash += int64(stream)
	}
	return hash
}

func (s *Store) removals(ctx context.Context) (count int64, err error) {
	err = s.read(ctx, "SELECT prunes FROM state", nil, func(rows *sql.Rows) error { return rows.Scan(&count) })
	return count, err
}

// saveSeal replaces a summary's seal. Removing facts deletes the seals that cover them, so
// one that was made before a removal is not stored after it.
func (w *writer) saveSeal(summary int64, seal *storage.Seal) {
	w.exec("DELETE FROM seals WHERE summary = ?", summary)
	var m mark
	if _, err := binary.Decode(seal.Mark, binary.LittleEndian, &m); err == nil && len(seal.Data) > 0 {
		w.exec("INSERT INTO seals SELECT ?, ?, ?, ? FROM state WHERE prunes = ?", summary, m.Upto, m.Streams, seal.Data, m.Removals)
	}
}

// Updates implements storage.Store.
func (s *Store) Updates(
	ctx context.Context, version storage.IndexVersion, streams []storage.ID,
) iter.Seq2[storage.Tree, error] {
	return s.eachTree(ctx, streams, func(stream storage.ID, removals int64) (storage.Tree, error) {
		tree, holds, err := s.afterSeal(ctx, version, stream)
		if holds || err != nil {
			return completed(tree, removals), err
		}
		whole, err := s.wholeTree(ctx, stream, storage.MetadataOnly, removals)
		whole.IsIndexed = true
		whole.HadSeal = true
		return whole, err
	})
}

// afterSeal reads a tree's seal, if it has one, and the blocks after it. It reports false for a seal that does
// not hold: one that has just been replaced, or that lacks a stream which has since joined with older blocks.
func (s *Store) afterSeal(
	ctx context.Context, version storage.IndexVersion, stream storage.ID,
) (tree storage.Tree, holds bool, err error) {
	// With max, SQLite takes the other columns from the same row.
	const query = treeNodes + `,
		seal AS MATERIALIZED (
			SELECT members.summary AS summary, coalesce(max(coalesce(upto, 0)), 0) AS upto
			FROM family CROSS JOIN members ON stream = node AND recipe = ?2 LEFT JOIN seals USING (summary))
		SELECT id, stream, iif(id > upto, heads, NULL), coalesce(summary, 0), upto
		FROM seal CROSS JOIN family CROSS JOIN blocks ON stream = node`
	var summary, upto int64
	var covered []storage.ID
	err = s.read(ctx, query, []any{int64(stream), int64(version)}, func(rows *sql.Rows) error {
		var id int64
		var b storage.Block
		err := rows.Scan(&id, (*int64)(&b.Stream), &b.Metadata, &summary, &upto)
		tree.Revision = max(tree.Revision, id)
		tree.Streams = append(tree.Streams, b.Stream)
		if id > upto {
			tree.Blocks = append(tree.Blocks, b)
		} else {
			covered = append(covered, b.Stream)
		}
		return err
	})
	tree.IsIndexed = summary != 0
	tree.HadSeal = upto != 0
	if err != nil || !tree.HadSeal {
		return tree, true, err
	}

	const data = "SELECT data FROM seals WHERE summary = ? AND upto = ? AND streams = ?"
	err = s.read(ctx, data, []any{summary, upto, hashOfStreams(sortedSet(covered))}, func(rows *sql.Rows) error {
		return rows.Scan(&tree.Seal)
	})
	return tree, tree.Seal != nil, err
}

// barriersOf lists the ids of blocks that no merge may cross: the last that a seal covers, and the last that was sent.
func (s *Store) barriersOf(ctx context.Context, stream int64) ([]int64, error) {
	return s.blockIDs(ctx, `
		SELECT upto FROM members JOIN seals USING (summary) WHERE stream = ?1
		UNION ALL SELECT upto FROM sent WHERE stream = ?1`, stream)
}

// splitAt divides groups of ascending ids after each barrier, and drops those that are left with one id.
func splitAt(groups [][]int64, barriers []int64) [][]int64 {
	for _, barrier := range barriers {
		var divided [][]int64
		for _, ids := range groups {
			at, _ := slices.BinarySearch(ids, barrier+1)
			divided = append(divided, ids[:at], ids[at:])
		}
		groups = slices.DeleteFunc(divided, func(ids []int64) bool { return len(ids) < 2 })
	}
	return groups
}
