package storage

import (
	"context"
	"errors"
)

// A Feed is a Store that can hand over the blocks that are new, so that a reader
// which holds a family in memory need not read it again.
type Feed interface {
	// Position is where the feed stands now.
	Position(ctx context.Context, recipe IndexVersion) (Position, error)

	// After returns the heads of the blocks stored since a position, and the position
	// after them. Some of their facts may have come before. It returns ErrFarBehind if
	// they are too many, or if facts or the recipe's summaries were removed meanwhile.
	After(ctx context.Context, recipe IndexVersion, from Position) ([]Block, Position, error)

	// LeadsOn reports whether a node has blocks, or links to any but the given nodes.
	LeadsOn(ctx context.Context, node ID, known []ID) (bool, error)
}

// ErrFarBehind means that a reader must catch up by Changed instead.
var ErrFarBehind = errors.New("too much has changed")

// A Position is a moment in a Feed.
type Position struct {
	Revision   int64 // No family had a higher one, and any that grows will.
	Checkpoint int64 // Stands for the blocks up to here, as one from Changed does.
	Epoch      int64 // The Feed's own.
}
