package sqlite

import (
	"context"
	"database/sql"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// An Outbox is a store's record of what one team's server has been sent.
type Outbox struct {
	store  *Store
	server string
}

// Outbox returns that of the server at a URL.
func (s *Store) Outbox(server string) Outbox { return Outbox{store: s, server: server} }

// A Position is a point in the store's two feeds of changes. Its tags are a stored format.
type Position struct {
	Block   int64 `json:"block"`
	Rewrite int64 `json:"rewrite"`
}

// Sent is what the server has of one stream.
type Sent struct {
	Stream storage.ID
	// An Edition is one sending of the stream from its start. It is zero if there has been none.
	Edition  int64
	Rewrite  int64 // The stream's latest when the edition began.
	Upto     int64 // The id of the last block.
	Complete bool  // The edition has taken the place of the earlier ones.
}

// An Unsent is a stream of which the server lacks something.
type Unsent struct {
	Sent         // Without an Edition if a new one is needed.
	Latest int64 // The id of the last block to send.
	Bytes  int64 // Of the blocks to send, as they are stored.
	Oldest model.Time
	Pruned model.Time // The time up to which the stream has lost its facts here.
}

// An OutboxTree is a row of the index, with the streams that it covers.
type OutboxTree struct {
	Row      []byte // Empty if the tree has nothing to show.
	Streams  []storage.ID
	Revision int64
}

// Name tells the store from any other, but for its backups.
func (o Outbox) Name(ctx context.Context) (name string, err error) {
	err = o.store.db.QueryRowContext(ctx, "SELECT name FROM state").Scan(&name)
	return name, err
}

// Changed lists the streams that have changed since a position, the earliest first, and returns the position now.
func (o Outbox) Changed(ctx context.Context, since Position) (streams []storage.ID, now Position, err error) {
	const query = `
		SELECT stream, max(id), 0 FROM blocks NOT INDEXED WHERE id > ?1 GROUP BY stream
		UNION ALL SELECT stream, 0, id FROM rewrites WHERE id > ?2 ORDER BY 2`
	now = since
	err = o.store.read(ctx, query, []any{since.Block, since.Rewrite}, func(rows *sql.Rows) error {
		var stream storage.ID
		var at Position
		err := rows.Scan(&stream, &at.Block, &at.Rewrite)
		streams = append(streams, stream)
		now = Position{Block: max(now.Block, at.Block), Rewrite: max(now.Rewrite, at.Rewrite)}
		return err
	})
	return streams, now, err
}

// TreeOf finds the row that covers a stream. With none, the tree has only that stream and no revision.
func (o Outbox) TreeOf(ctx context.Context, version storage.IndexVersion, stream storage.ID) (tree OutboxTree, err error) {
	const row = "SELECT id, stamp, data FROM members JOIN summaries ON id = summary WHERE stream = ? AND members.recipe = ?"
	var id int64
	err = o.store.read(ctx, row, []any{int64(stream), int64(version)}, func(rows *sql.Rows) error {
		return rows.Scan(&id, &tree.Revision, &tree.Row)
	})
	if err != nil || id == 0 {
		return OutboxTree{Streams: []storage.ID{stream}}, err
	}
	const members = treeNodes + " SELECT stream FROM family CROSS JOIN members ON stream = node AND recipe = ?2 WHERE summary = ?3"
	tree.Streams, err = o.store.streams(ctx, members, int64(stream), int64(version), id)
	return tree, err
}

// UnsentOf says what the server lacks of a stream's blocks up to an id. It is nil if that is nothing.
// An edition from before the given one does not count.
func (o Outbox) UnsentOf(ctx context.Context, stream storage.ID, upto, firstEdition int64) (*Unsent, error) {
	const state = `
		SELECT coalesce(edition, 0), coalesce(rewrite, 0), coalesce(upto, 0), coalesce(complete, 0),
			coalesce((SELECT id FROM rewrites WHERE stream = ?1), 0), coalesce((SELECT heads_upto FROM pruned WHERE stream = ?1), 0)
		FROM (SELECT 1) LEFT JOIN sent ON stream = ?1 AND server = ?2`
	u := &Unsent{Sent: Sent{Stream: stream}}
	var rewrite int64
	err := o.store.read(ctx, state, []any{int64(stream), o.server}, func(rows *sql.Rows) error {
		return rows.Scan(&u.Edition, &u.Rewrite, &u.Upto, &u.Complete, &rewrite, (*int64)(&u.Pruned))
	})
	if err != nil {
		return nil, err
	}
	wasRewritten := u.Edition != 0 && u.Rewrite != rewrite
	if wasRewritten || u.Edition < max(firstEdition, 1) {
		u.Sent = Sent{Stream: stream, Rewrite: rewrite}
	}

	const blocks = `
		SELECT coalesce(max(id), 0), coalesce(sum(length(heads) + coalesce(length(bodies), 0)), 0), coalesce(min(nullif(last, 0)), 0)
		FROM blocks WHERE stream = ? AND id > ? AND id <= ?`
	err = o.store.read(ctx, blocks, []any{int64(stream), u.Upto, upto}, func(rows *sql.Rows) error {
		return rows.Scan(&u.Latest, &u.Bytes, (*int64)(&u.Oldest))
	})
	isUnfinished := u.Edition != 0 && !u.Complete
	if err != nil || u.Latest == 0 && !wasRewritten && !isUnfinished {
		return nil, err
	}
	return u, nil
}

// NextBlocks reads the first few of a stream's blocks that are yet to be sent, with their ids.
func (o Outbox) NextBlocks(ctx context.Context, u *Unsent, depth storage.Depth) (ids []int64, blocks []storage.Block, err error) {
	const query = `
		SELECT id, stream, last, heads, iif(?4, bodies, NULL), coalesce(source, '') FROM blocks
		WHERE stream = ?1 AND id > ?2 AND id <= ?3 ORDER BY id`
	size := 0
	err = o.store.read(ctx, query, []any{int64(u.Stream), u.Upto, u.Latest, depth == storage.WithContent}, func(rows *sql.Rows) error {
		id, b, err := scanBlock(rows.Scan)
		ids = append(ids, id)
		blocks = append(blocks, b)
		size += len(b.Metadata) + len(b.Content)
		if err == nil && size >= copyBatchBytes {
			return errStop
		}
		return err
	})
	return ids, blocks, err
}

func (o Outbox) cursorName() string { return "sent to " + o.server }

// State is what Save was last given, or nil.
func (o Outbox) State(ctx context.Context) ([]byte, error) {
	cursors, err := o.store.Cursors(ctx, o.cursorName())
	return cursors[o.cursorName()].State, err
}

// Save records what the server has acknowledged, together with the sender's own state.
func (o Outbox) Save(ctx context.Context, state []byte, sent []Sent) error {
	return o.store.write(ctx, func(w *writer) {
		w.exec("INSERT OR REPLACE INTO cursors VALUES (?, 0, 0, 0, ?)", o.cursorName(), state)
		for _, s := range sent {
			w.exec("INSERT OR REPLACE INTO sent VALUES (?, ?, ?, ?, ?, ?)", int64(s.Stream), o.server, s.Edition, s.Rewrite, s.Upto, s.Complete)
		}
	})
}

// keepSent is called when a block has just been stored again under a new id. A stream that was sent whole stays so.
func (w *writer) keepSent(stream storage.ID, formerID int64) {
	w.exec(`
		UPDATE sent SET upto = last_insert_rowid() WHERE stream = ?1 AND upto >= ?2
		AND NOT EXISTS (SELECT 1 FROM blocks WHERE stream = ?1 AND id > upto AND id < last_insert_rowid())`, int64(stream), formerID)
}
