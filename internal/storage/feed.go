package storage

import (
	"context"
	"errors"
)

// A Feed is a Store that can return just the blocks that are new, so that a reader
// which holds a tree in memory need not read all of it again.
type Feed interface {
	// Position returns the current end of the feed.
	Position(ctx context.Context, version IndexVersion) (Position, error)

	// After returns the blocks stored since a position, without their content, and the
	// position after them. Some of their facts may have been returned before. The error is
	// ErrFarBehind if the blocks are too many, or if facts were pruned or the version's
	// summaries evicted meanwhile.
	After(ctx context.Context, version IndexVersion, from Position) ([]Block, Position, error)

	// LeadsOn reports whether a node has blocks, or links to a node that is not in known:
	// that is, whether a link to it would bring more into a tree.
	LeadsOn(ctx context.Context, node ID, known []ID) (bool, error)
}

// ErrFarBehind means that a reader cannot follow the Feed, and must use Store.Changed instead.
var ErrFarBehind = errors.New("too much has changed")

// A Position is a place in a Feed.
type Position struct {
	Revision   int64 // No tree had a higher revision here, and any that grows afterwards will.
	Checkpoint int64 // Can be passed to Save, as one from Changed can.
	Epoch      int64 // Changes when facts are pruned.
}
