package sqlite

import (
	"context"
	"database/sql"
	"iter"
	"slices"

	"github.com/hmz/hmz/internal/storage"
)

// Append implements storage.Store.
func (s *Store) Append(ctx context.Context, blocks []storage.Block, cursors []storage.Cursor) error {
	if len(cursors) > 0 {
		var err error
		blocks, cursors, err = storage.DropPruned(ctx, index{s}, blocks, cursors)
		if err != nil {
			return err
		}
	}

	s.appends.Add(1)
	err := s.write(ctx, func(w *writer) {
		for _, b := range blocks {
			w.exec("INSERT INTO blocks (stream, last, heads, bodies) VALUES (?, ?, ?, ?)",
				int64(b.Stream), int64(b.Last), b.Metadata, b.Content)
			for _, link := range b.Links {
				w.exec("INSERT OR IGNORE INTO links VALUES (?1, ?2), (?2, ?1)", int64(b.Stream), int64(link))
			}
		}
		for _, c := range cursors {
			w.exec("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?, ?)",
				c.Path, c.Size, int64(c.Modified), c.Version, c.State)
		}
	})
	s.failing.Store(err != nil && !isBusy(err) && ctx.Err() == nil)
	return err
}

// Cursors implements storage.Store.
func (s *Store) Cursors(ctx context.Context, paths ...string) (map[string]storage.Cursor, error) {
	query := "SELECT path, size, modified, version, state FROM cursors"
	var args []any
	if len(paths) > 0 {
		query += " WHERE path IN (SELECT value FROM json_each(?))"
		args = []any{jsonList(paths)}
	}
	cursors := map[string]storage.Cursor{}
	return cursors, s.read(ctx, query, args, func(rows *sql.Rows) error {
		var c storage.Cursor
		err := rows.Scan(&c.Path, &c.Size, (*int64)(&c.Modified), &c.Version, &c.State)
		cursors[c.Path] = c
		return err
	})
}

// Tree implements storage.Store. The revision is the highest id of the tree's blocks.
func (s *Store) Tree(ctx context.Context, stream storage.ID, depth storage.Depth) (storage.Tree, error) {
	const query = `
		WITH RECURSIVE family (node) AS (SELECT ?1 UNION SELECT b FROM family JOIN links ON a = node)
		SELECT id, stream, heads, iif(?2, bodies, NULL) FROM family CROSS JOIN blocks ON stream = node`
	var tree storage.Tree
	err := s.read(ctx, query, []any{int64(stream), depth == storage.WithContent}, func(rows *sql.Rows) error {
		var id int64
		var b storage.Block
		err := rows.Scan(&id, (*int64)(&b.Stream), &b.Metadata, &b.Content)
		tree.Revision = max(tree.Revision, id)
		tree.Streams = append(tree.Streams, b.Stream)
		tree.Blocks = append(tree.Blocks, b)
		return err
	})
	slices.Sort(tree.Streams)
	tree.Streams = slices.Compact(tree.Streams)
	return tree, err
}

// Trees implements storage.Store.
func (s *Store) Trees(ctx context.Context, streams []storage.ID, depth storage.Depth) iter.Seq2[storage.Tree, error] {
	return func(yield func(storage.Tree, error) bool) {
		read := map[storage.ID]bool{}
		for _, stream := range streams {
			if read[stream] {
				continue
			}
			tree, err := s.Tree(ctx, stream, depth)
			if err != nil {
				yield(storage.Tree{}, err)
				return
			}
			if len(tree.Streams) == 0 {
				continue
			}
			// A name that only links streams may lead to a tree that has been yielded.
			if read[tree.Streams[0]] && !slices.Contains(tree.Streams, stream) {
				continue
			}
			for _, member := range tree.Streams {
				read[member] = true
			}
			if !yield(tree, nil) {
				return
			}
		}
	}
}
