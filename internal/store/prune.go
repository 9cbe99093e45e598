package store

import (
	"context"
	"slices"
)

// A Pruning says what to remove. A family goes whole or not at all, since a part
// of one would fold to other totals.
type Pruning struct {
	Before    int64 // A family goes if its latest time is earlier.
	KeepCosts bool  // Only bodies go, so every total stays and can be priced anew.
	DryRun    bool  // Nothing goes.
}

// Pruned is what a Pruning removed.
type Pruned struct {
	Families int
	Freed    int64 // Bytes given back to the disk, if the store can tell.
}

// A Horizon is the latest time of the heads, and of the bodies, that were pruned from a stream.
type Horizon struct{ Heads, Bodies int64 }

// Prune is Store.Prune for a store that removes up to step families at once.
func Prune(ctx context.Context, index Index, pruning Pruning, step int) (pruned Pruned, err error) {
	silent, err := index.Silent(ctx, pruning)
	if err != nil {
		return pruned, err
	}
	seen := map[ID]bool{}
	for streams := range slices.Chunk(silent, step) {
		kindreds, err := Kindreds(ctx, index, streams, seen)
		if err != nil {
			return pruned, err
		}
		extents, err := index.Extents(ctx, slices.Concat(kindreds...))
		if err != nil {
			return pruned, err
		}
		horizons := map[ID]Horizon{}
		kindreds = slices.DeleteFunc(kindreds, func(nodes []ID) bool {
			last := Total(extents, nodes).Last
			return last == 0 || last >= pruning.Before // With no time yet, it may be about to begin.
		})
		nodes := slices.Concat(kindreds...)
		for _, node := range nodes {
			if e, ok := extents[node]; ok && pruning.KeepCosts {
				horizons[node] = Horizon{Bodies: e.Last}
			} else if ok {
				horizons[node] = Horizon{e.Last, e.Last}
			}
		}
		if len(nodes) > 0 && !pruning.DryRun {
			if err := index.Remove(ctx, nodes, horizons, pruning); err != nil {
				return pruned, err
			}
		}
		pruned.Families += len(kindreds)
	}
	return pruned, nil
}

// Unpruned returns the blocks without what has been pruned before.
func Unpruned(ctx context.Context, index Index, blocks []Block) ([]Block, error) {
	streams := make([]ID, len(blocks))
	for i, b := range blocks {
		streams[i] = b.Stream
	}
	horizons, err := index.Horizons(ctx, streams)
	if err != nil || len(horizons) == 0 {
		return blocks, err
	}
	var kept []Block
	for _, b := range blocks {
		horizon := horizons[b.Stream]
		if b.Last != 0 && b.Last <= horizon.Bodies {
			b.Bodies = nil
		}
		if b.Last == 0 || b.Last > horizon.Heads {
			kept = append(kept, b)
		}
	}
	return kept, nil
}
