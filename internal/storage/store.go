// Package storage defines where facts are kept. A store knows nothing of what
// they mean: it appends blocks, reads them back by family, and caches what the
// fold made of each family.
package storage

import (
	"context"
	"iter"
)

// An ID is the hash of a stream's name, or of a name that links streams. A
// collision only makes two families one, which changes no reading.
type ID int64

// A Block is some facts of one stream.
type Block struct {
	Stream            ID
	Links             []ID  // Not read back.
	Last              int64 // What it ages by: the latest time that a fact names, or zero. See Date. Not read back.
	Metadata, Content []byte
	Plain             bool // They are not compressed. Only reading gives such a block.
}

// A Cursor is how far the collector has read a file. State is the collector's.
type Cursor struct {
	Path           string
	Size, Modified int64
	Version        int64
	State          []byte

	// Stream and Last are those of the file's latest fact. They are not stored.
	Stream ID
	Last   int64
}

// NoState replaces the State of a file whose work was pruned, since that may hold
// text. If the file grows, it is read from its start.
const NoState = "{}"

// A Tree is every block that links join to a stream, read at one moment.
type Tree struct {
	Streams  []ID  // Sorted. The first names the family.
	Revision int64 // Grows whenever the family does.
	Blocks   []Block
}

// A Summary caches the fold of one family.
type Summary struct {
	Streams  []ID // Only the first is read back.
	Revision int64
	Last     int64    // The time of its latest activity.
	Tags     []string // What it can be found by. Not read back.
	Data     []byte   // Empty if there is nothing to show.

	// Only a Summer keeps these, and only for Sum.
	First   int64
	Rollups []Rollup
}

// An IndexVersion identifies what summaries were made with: the fold and the prices.
type IndexVersion int64

// A Filter picks summaries. The zero value picks all.
type Filter struct {
	Prefixes []string // If any, one of them starts one of its tags.
	Since    int64    // Its last activity is no earlier.
}

// Depth says how much of a block to read.
type Depth uint8

// The depths.
const (
	MetadataOnly Depth = iota
	WithContent
)

// A Store is safe for concurrent use, and by several processes.
type Store interface {
	// Append stores blocks and cursors, and returns once they are durable. No
	// cursor is stored without the blocks. Repeating a call is harmless.
	// Blocks that come with a cursor do not bring back what Prune has removed.
	Append(ctx context.Context, blocks []Block, cursors []Cursor) error

	// Cursors returns those of the given files, or with none given, of all.
	Cursors(ctx context.Context, paths ...string) (map[string]Cursor, error)

	// Tree reads the family of a stream. It is empty if nothing is stored.
	Tree(ctx context.Context, stream ID, depth Depth) (Tree, error)

	// Trees yields the family of each stream, in order, but none twice and
	// none that is empty. It takes far fewer round trips than Family for each.
	Trees(ctx context.Context, streams []ID, depth Depth) iter.Seq2[Tree, error]

	// Changed lists the streams that have blocks which the recipe's summaries may
	// not cover, whoever wrote them, and a mark that stands for those blocks.
	// The mark means something only to this Store's Save.
	Changed(ctx context.Context, recipe IndexVersion) (streams []ID, mark int64, err error)

	// Save caches summaries in place of older ones that share a stream with them.
	// A mark from Changed, unless zero, says that its blocks are now covered.
	Save(ctx context.Context, recipe IndexVersion, summaries []Summary, mark int64) error

	// Summaries yields those that have data, latest first. No two share a stream.
	// A family that joins another meanwhile may be missed. Data lasts until the next is yielded.
	Summaries(ctx context.Context, recipe IndexVersion, filter Filter) iter.Seq2[Summary, error]

	// Head is cheap to ask, and changes whenever the stored facts do.
	Head(ctx context.Context) (int64, error)

	// Prune removes the families that have been silent since some time.
	Prune(ctx context.Context, pruning Pruning) (Pruned, error)

	// Compact does the upkeep that changes no reading. It is cheap when none is due.
	Compact(ctx context.Context) error

	// Ping reports why the store could not take a write now.
	Ping(ctx context.Context) error

	Close() error
}
