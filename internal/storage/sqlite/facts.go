package sqlite

import (
	"context"
	"database/sql"

	"github.com/hmz/hmz/internal/storage"
)

// Append implements storage.Store.
func (s *Store) Append(ctx context.Context, blocks []storage.Block, cursors []storage.Cursor) error {
	return s.Replace(ctx, blocks, cursors, nil)
}

// Replace implements storage.Store, in one transaction.
func (s *Store) Replace(
	ctx context.Context, blocks []storage.Block, cursors []storage.Cursor, readings []*storage.Reading,
) (err error) {
	if len(cursors) > 0 {
		blocks, cursors, err = storage.DropPruned(ctx, index{s}, blocks, cursors)
		if err != nil {
			return err
		}
	}
	s.appends.Add(1)
	err = s.write(ctx, func(w *writer) {
		changed := w.deleteReplaced(storage.ReplacementOf(readings))
		for _, b := range blocks {
			w.insertBlock(&b)
		}
		w.renewTrees(changed, blocks)
		for _, c := range cursors {
			w.exec("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?, ?)",
				c.Path, c.Size, int64(c.Modified), c.Version, c.State)
		}
	})
	s.failing.Store(err != nil && !isBusy(err) && ctx.Err() == nil)
	return err
}

func (w *writer) insertBlock(b *storage.Block) {
	w.exec("INSERT INTO blocks (stream, last, heads, bodies, source) VALUES (?, ?, ?, ?, ?)",
		int64(b.Stream), int64(b.Last), b.Metadata, b.Content, b.Source.Encode())
	if b.Filter != nil {
		w.exec("INSERT OR REPLACE INTO filters VALUES (last_insert_rowid(), ?)", b.Filter)
	}
	for _, link := range b.Links {
		w.exec("INSERT OR IGNORE INTO links VALUES (?1, ?2), (?2, ?1)", int64(b.Stream), int64(link))
	}
}

// blockColumns are what scanBlock reads.
const blockColumns = "id, stream, last, heads, bodies, coalesce(source, '')"

func scanBlock(scan func(into ...any) error) (id int64, b storage.Block, err error) {
	var source string
	err = scan(&id, (*int64)(&b.Stream), (*int64)(&b.Last), &b.Metadata, &b.Content, &source)
	b.Source = storage.DecodeSource(source)
	return id, b, err
}

// DeleteCursors implements storage.Store.
func (s *Store) DeleteCursors(ctx context.Context, paths []string) error {
	return s.write(ctx, func(w *writer) { w.exec("DELETE FROM cursors WHERE path"+inList, jsonList(paths)) })
}

// Cursors implements storage.Store.
func (s *Store) Cursors(ctx context.Context, paths ...string) (map[string]storage.Cursor, error) {
	if len(paths) == 0 {
		return s.cursorsWhere(ctx, "true")
	}
	return s.cursorsWhere(ctx, "path"+inList, jsonList(paths))
}

// CursorOutlines implements storage.Store.
func (s *Store) CursorOutlines(ctx context.Context, each func(storage.Cursor)) error {
	const query = "SELECT path, size, modified, version, state IS NOT NULL FROM cursors INDEXED BY cursor_outlines"
	var c storage.Cursor
	var hasState bool
	into := []any{&c.Path, &c.Size, (*int64)(&c.Modified), &c.Version, &hasState}
	return s.read(ctx, query, nil, func(rows *sql.Rows) error {
		err := rows.Scan(into...)
		each(c.Outline(hasState))
		return err
	})
}

// CursorsUnder implements storage.Store.
func (s *Store) CursorsUnder(ctx context.Context, prefix string) (map[string]storage.Cursor, error) {
	return s.cursorsWhere(ctx, "path BETWEEN ?1 AND ?1 || char(0x10ffff)", prefix)
}

func (s *Store) cursorsWhere(ctx context.Context, condition string, args ...any) (map[string]storage.Cursor, error) {
	query := "SELECT path, size, modified, version, state FROM cursors WHERE " + condition
	cursors := map[string]storage.Cursor{}
	return cursors, s.read(ctx, query, args, func(rows *sql.Rows) error {
		var c storage.Cursor
		err := rows.Scan(&c.Path, &c.Size, (*int64)(&c.Modified), &c.Version, &c.State)
		cursors[c.Path] = c
		return err
	})
}
