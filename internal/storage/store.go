// Package storage defines where facts are kept. A store does not interpret them.
//
// A stream is the facts of one session or trace. A store appends them in blocks, which
// are never updated in place. A block may link its stream to other names, such as a parent
// session or a trace id. Streams and linked names are the nodes of a graph, and a tree is
// one connected part of it: all that is needed to assemble a session and its subagents.
// A store reads blocks back a tree at a time, and keeps the indexer's row, a Summary, for each tree.
//
// The backends are the packages sqlite and clickhouse. Package storagetest holds both
// to the contracts that are written here.
package storage

import (
	"context"
	"iter"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/search"
)

// An ID is the hash of a stream's name, or of a name that links streams. A collision
// only joins two trees, which changes no result.
type ID int64

// A Block is some facts of one stream, encoded and compressed.
type Block struct {
	Stream ID
	// Source is where the facts came from. Tree and Trees leave it empty.
	Source Source
	// Links are the other nodes that the facts name. Reads leave it empty.
	Links []ID
	// Last is the latest time that a fact names, or zero. Retention goes by it; see Date.
	// Reads leave it zero.
	Last model.Time
	// Metadata is the facts without their Content, which is stored apart so that
	// most reads can skip it.
	Metadata, Content []byte
	// Filter is the packed search.Filter of the Content, if that is worth one. Reads leave it empty.
	Filter []byte
	// Plain says that Metadata and Content are not compressed. Only a read returns such a block.
	Plain bool
}

// A Cursor is how far the collector has read a file.
type Cursor struct {
	Path     string
	Size     int64
	Modified model.Time
	Version  int64  // Of the reader.
	State    []byte // The reader's saved state, which a store does not interpret.

	// Order, unless zero, rises with each cursor of the Path, which several machines may then write.
	// Otherwise the latest is the one that was written last, by its writer's clock. Reads leave it zero.
	Order int64

	// Stream and Last are those of the file's latest fact. Append uses them to tell
	// whether the file's work was pruned, and does not store them.
	Stream ID
	Last   model.Time
}

// NoState replaces the State of a file whose work was pruned, since that may hold
// text. If the file grows, it is read from its start.
const NoState = "{}"

var noState = []byte(NoState)

// Outline is the cursor for CursorOutlines, given whether it has a State.
func (c Cursor) Outline(hasState bool) Cursor {
	if hasState {
		c.State = noState
	}
	return c
}

// A Tree is every block that links join to a stream, read at one moment.
type Tree struct {
	Streams  []ID  // Sorted. The first names the tree.
	Revision int64 // Grows whenever the tree does.
	Blocks   []Block
	// Mark tells the store, in a Seal, which blocks the tree had. It is opaque.
	Mark []byte

	IsSifted bool

	// Only Updates sets the rest.
	Seal      []byte // The Data of the tree's seal, if that holds. Blocks are then only those that it does not cover.
	HadSeal   bool   // The tree has a seal, whether or not it holds.
	IsIndexed bool   // The tree has had a summary, if the store can tell.
}

// A Seal is what the indexer keeps of a tree so as not to read its earlier blocks again.
// It holds for as long as the tree only gains blocks.
type Seal struct {
	Mark []byte // That of the Tree that it covers.
	Data []byte // Empty to delete the tree's seal.
}

// A Summary is the row of one tree, so that a listing need not read its blocks.
type Summary struct {
	Streams  []ID       // The tree's. Reads return only the first.
	Revision int64      // The tree's, when it was summarised.
	Last     model.Time // The time of its latest activity.
	Tags     []string   // What a Filter can find it by. Reads leave it empty.
	Data     []byte     // Empty if there is nothing to show.

	// Reads leave the rest empty.
	First model.Time
	// Usage, unless nil, gives the totals of its sessions, for a store that also offers those to other programs.
	Usage func() []*model.SessionSummary
	Seal  *Seal // Nil leaves the tree's seal as it is.
}

// An IndexVersion identifies the code and the prices that summaries were made with.
// Each version has rows of its own, which a store may drop.
type IndexVersion int64

// A Filter picks summaries. The zero value picks all.
type Filter struct {
	Prefixes []string   // If not empty, a tag of the summary must start with one of them.
	Since    model.Time // The summary's Last must be this time or later.
	// Rare says that few summaries have such tags, so that it is quicker to look those up than to go by time.
	Rare bool
}

// Depth says how much of a block to read.
type Depth uint8

// The depths.
const (
	MetadataOnly Depth = iota
	WithContent
)

// A Store holds facts, the collector's cursors and the indexer's rows. It is safe for
// concurrent use, and several processes may open the same one.
type Store interface {
	Log
	CursorStore
	RowStore

	// Compact saves space without changing any fact or revision. It is cheap when there
	// is nothing to do.
	Compact(ctx context.Context) error

	// Check reads and decodes every block, and changes nothing. Damage is a result, not an error.
	Check(ctx context.Context) (Checked, error)

	// Ping returns an error if the store could not take a write at present.
	Ping(ctx context.Context) error

	// Close releases the store's files or connections.
	Close() error
}

// A Log holds the blocks of facts, from which all else can be made again.
type Log interface {
	// Append stores blocks and cursors, and returns once they are durable. A cursor is
	// never stored without the blocks of the same call. After an error the blocks may or
	// may not be stored; a retry is harmless, since readers merge repeated facts.
	// If there are cursors, facts that Prune has removed are not stored again.
	Append(ctx context.Context, blocks []Block, cursors []Cursor) error

	// Replace is Append for files that were read again, and also deletes what their readings
	// replace, with all that was derived from it. Trees that are left are listed by Changed with a
	// higher revision. The cursors are stored last, so after an error the files are read once more.
	Replace(ctx context.Context, blocks []Block, cursors []Cursor, readings []*Reading) error

	// Index returns the store's own view of its streams, for a Reading or a copy.
	Index() Index

	// Tree reads the tree that has a stream, with its blocks in no particular order.
	// If nothing is stored the tree is empty, which is not an error.
	Tree(ctx context.Context, stream ID, depth Depth) (Tree, error)

	// Trees yields the tree of each stream, in the streams' order, but none twice and none
	// that is empty. It may take far fewer round trips than a call of Tree for each.
	// An error is the last thing that it yields.
	Trees(ctx context.Context, streams []ID, depth Depth) iter.Seq2[Tree, error]

	// Sift is Trees with content, for a search. It may leave out any block that has no content,
	// or whose filter does not pass. It then marks the tree as IsSifted.
	Sift(ctx context.Context, streams []ID, passes func(search.Filter) bool) iter.Seq2[Tree, error]

	// Head returns a number that changes whenever facts are appended or pruned.
	// It is cheap enough to poll. Compare it only for equality.
	Head(ctx context.Context) (int64, error)

	// Prune removes the trees that have been idle since pruning.Before, or only their text,
	// together with their summaries.
	Prune(ctx context.Context, pruning Pruning) (Pruned, error)
}

// A CursorStore remembers how far each file has been read. Cursors are written with their blocks.
type CursorStore interface {
	// Cursors returns, by path, the latest cursor of each given file that has one.
	// With no paths it returns all.
	Cursors(ctx context.Context, paths ...string) (map[string]Cursor, error)

	// CursorOutlines calls each with every cursor, with NoState in the place of any State. That is much less to read.
	CursorOutlines(ctx context.Context, each func(Cursor)) error

	// CursorsUnder is Cursors for the paths that have a prefix.
	CursorsUnder(ctx context.Context, prefix string) (map[string]Cursor, error)

	// DeleteCursors forgets how far some files were read. Their facts stay.
	DeleteCursors(ctx context.Context, paths []string) error
}

// A RowStore holds the summaries that the indexer writes and queries select.
type RowStore interface {
	// Changed lists the streams with blocks that the version's summaries may not cover,
	// whichever process wrote them. It lists them again until the checkpoint has been
	// passed to Save. A checkpoint is opaque, and valid only for this Store value.
	Changed(ctx context.Context, version IndexVersion) (streams []ID, checkpoint int64, err error)

	// Updates is Trees without content, for the indexer. A tree whose seal of that version
	// still holds comes with it, and without the blocks that it covers.
	Updates(ctx context.Context, version IndexVersion, streams []ID) iter.Seq2[Tree, error]

	// Save stores summaries. Of two that share a stream, the one with the higher revision
	// is kept, whichever was saved first. A checkpoint from Changed, unless it is zero,
	// records that the blocks which that call saw are covered. Save may fail if the
	// version's rows were dropped since; the caller then starts again from Changed.
	Save(ctx context.Context, version IndexVersion, summaries []Summary, checkpoint int64) error

	// Summaries yields the summaries that match and have data, latest first. No two share
	// a stream, but a tree that joins another during the iteration may be missed.
	// Data is valid only until the next summary is yielded.
	Summaries(ctx context.Context, version IndexVersion, filter Filter) iter.Seq2[Summary, error]
}
