package storage

import (
	"context"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/fact"
)

// A Pruning says what to remove. A family goes whole or not at all, since a part
// of one would fold to other totals.
type Pruning struct {
	Before    int64 // A family goes if its latest time is earlier.
	KeepCosts bool  // Only text goes, so every total stays and can be priced anew.
	DryRun    bool  // Nothing goes.

	Streams []ID     // If any, only their families may go.
	Files   []string // The paths of the cursors that are to have NoState.
}

// Pruned is what a Pruning removed.
type Pruned struct {
	Trees int
	Freed int64 // Bytes given back to the disk, if the store can tell.
}

// A Tombstone says what was pruned from a stream: all facts up to Heads, and the text of
// all before Bodies. A Bodies that equals the stream's latest time is from when titles
// were spared, so such a stream is pruned again.
type Tombstone struct{ Metadata, Content int64 }

// Prune is Store.Prune for a store that removes up to step families at once.
func Prune(ctx context.Context, index Index, pruning Pruning, step int) (pruned Pruned, err error) {
	silent := pruning.Streams
	if len(silent) == 0 {
		silent, err = index.Silent(ctx, pruning)
		if err != nil {
			return pruned, err
		}
	}
	seen := map[ID]bool{}
	for streams := range slices.Chunk(silent, step) {
		kindreds, err := TreeNodes(ctx, index, streams, seen)
		if err != nil {
			return pruned, err
		}
		extents, err := index.Extents(ctx, slices.Concat(kindreds...))
		if err != nil {
			return pruned, err
		}
		kindreds = slices.DeleteFunc(kindreds, func(nodes []ID) bool {
			last := Total(extents, nodes).Last
			return last == 0 || last >= pruning.Before // With no time yet, it may be about to begin.
		})
		nodes := slices.Concat(kindreds...)
		if len(nodes) > 0 && !pruning.DryRun {
			if err := index.Remove(ctx, nodes, horizonsOf(nodes, extents, pruning), pruning); err != nil {
				return pruned, err
			}
		}
		pruned.Trees += len(kindreds)
	}
	if len(pruning.Files) == 0 || pruning.DryRun {
		return pruned, nil
	}
	return pruned, index.ForgetFiles(ctx, pruning.Files)
}

func horizonsOf(nodes []ID, extents map[ID]Extent, pruning Pruning) map[ID]Tombstone {
	horizons := map[ID]Tombstone{}
	for _, node := range nodes {
		e, stored := extents[node]
		switch {
		case !stored:
		case pruning.KeepCosts:
			horizons[node] = Tombstone{Content: e.Last + 1}
		default:
			horizons[node] = Tombstone{Metadata: e.Last, Content: e.Last + 1}
		}
	}
	return horizons
}

// Unpruned returns what was read from files without what has been pruned before.
func Unpruned(ctx context.Context, index Index, blocks []Block, cursors []Cursor) ([]Block, []Cursor, error) {
	var streams []ID
	for _, b := range blocks {
		streams = append(streams, b.Stream)
	}
	for _, c := range cursors {
		streams = append(streams, c.Stream)
	}
	horizons, err := index.Tombstones(ctx, streams)
	if err != nil || len(horizons) == 0 {
		return blocks, cursors, err
	}
	var kept []Block
	for _, b := range blocks {
		horizon, pruned := horizons[b.Stream]
		if pruned && b.Last != 0 && b.Last <= horizon.Metadata {
			continue
		}
		if pruned {
			b, err = horizon.apply(b)
			if err != nil {
				return nil, nil, err
			}
		}
		kept = append(kept, b)
	}
	cursors = slices.Clone(cursors)
	for i, c := range cursors {
		if c.Last != 0 && c.Last <= horizons[c.Stream].Content {
			cursors[i].State = []byte(NoState)
		}
	}
	return kept, cursors, nil
}

// apply keeps what is new in a block. What describes the session stays, for that work's sake.
func (h Tombstone) apply(b Block) (Block, error) {
	facts, err := Unpack(nil, []Block{b})
	if err != nil {
		return b, err
	}
	facts = slices.DeleteFunc(facts, func(f fact.Fact) bool {
		return f.Kind != fact.Session && lastOf(&f) != 0 && lastOf(&f) <= h.Metadata
	})
	for i := range facts {
		if min(lastOf(&facts[i]), b.Last) <= h.Content {
			facts[i].Redact()
		}
	}
	return b.holding(facts), nil
}

// Retention says how long text, and all of the work, are kept. Zero is for ever.
type Retention struct{ Text, Work time.Duration }

// Prunings are what is due. They move once a day, since each makes ClickHouse rewrite its files.
func (r Retention) Prunings(now time.Time) (due []Pruning) {
	before := func(age time.Duration) int64 { return now.Add(-age).Truncate(24 * time.Hour).UnixNano() }
	if r.Work != 0 {
		due = append(due, Pruning{Before: before(r.Work)})
	}
	if r.Text != 0 {
		due = append(due, Pruning{Before: before(r.Text), KeepCosts: true})
	}
	return due
}
