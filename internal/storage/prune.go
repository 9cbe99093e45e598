package storage

import (
	"context"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A Pruning says what to remove. A tree is pruned whole or not at all, since a part
// of one would assemble to different totals.
type Pruning struct {
	Before    model.Time // A tree is pruned if its latest time is earlier.
	KeepCosts bool       // Remove only text, so that every total stays and can be priced again.
	DryRun    bool       // Count the trees, and remove nothing.
	MayReturn bool       // What is removed may be stored again.

	Streams []ID     // If not empty, only their trees may be pruned.
	Files   []string // The paths of the cursors whose State is to become NoState.
}

// Pruned is what a Pruning removed.
type Pruned struct {
	Trees int
	Freed int64 // Bytes given back to the disk, if the store can tell.
}

// A Tombstone records what was pruned from a stream, so that reading its file again
// does not bring that back.
type Tombstone struct {
	// Metadata is the time up to which whole facts were removed, inclusive.
	Metadata model.Time
	// Content is the time before which text was removed: one more than the stream's latest
	// time. If it equals that time, a release that kept titles wrote it, and the stream
	// is pruned again.
	Content model.Time
}

// Prune implements Store.Prune on an Index. It removes up to step trees at once.
func Prune(ctx context.Context, index Index, pruning Pruning, step int) (pruned Pruned, err error) {
	idle := pruning.Streams
	if len(idle) == 0 {
		idle, err = index.IdleStreams(ctx, pruning)
		if err != nil {
			return pruned, err
		}
	}

	seen := map[ID]bool{}
	for streams := range slices.Chunk(idle, step) {
		nodeSets, err := TreeNodes(ctx, index, streams, seen)
		if err != nil {
			return pruned, err
		}
		extents, err := index.Extents(ctx, slices.Concat(nodeSets...))
		if err != nil {
			return pruned, err
		}
		nodeSets = slices.DeleteFunc(nodeSets, func(nodes []ID) bool {
			last := Total(extents, nodes).Last
			// A tree with no time yet may be a session that is about to begin.
			return last == 0 || last >= pruning.Before
		})
		nodes := slices.Concat(nodeSets...)
		if len(nodes) > 0 && !pruning.DryRun {
			tombstones := tombstonesFor(nodes, extents, pruning)
			if err := index.Remove(ctx, nodes, tombstones, pruning); err != nil {
				return pruned, err
			}
		}
		pruned.Trees += len(nodeSets)
	}
	if len(pruning.Files) == 0 || pruning.DryRun {
		return pruned, nil
	}
	return pruned, index.ResetCursors(ctx, pruning.Files)
}

func tombstonesFor(nodes []ID, extents map[ID]Extent, pruning Pruning) map[ID]Tombstone {
	tombstones := map[ID]Tombstone{}
	for _, node := range nodes {
		e, stored := extents[node]
		switch {
		case !stored:
		case pruning.MayReturn:
			tombstones[node] = Tombstone{}
		case pruning.KeepCosts:
			tombstones[node] = Tombstone{Content: e.Last + 1}
		default:
			tombstones[node] = Tombstone{Metadata: e.Last, Content: e.Last + 1}
		}
	}
	return tombstones
}

// DropPruned returns blocks and cursors that were read from files, less whatever
// has been pruned before. It does not change its arguments.
func DropPruned(ctx context.Context, index Index, blocks []Block, cursors []Cursor) ([]Block, []Cursor, error) {
	var streams []ID
	for _, b := range blocks {
		streams = append(streams, b.Stream)
	}
	for _, c := range cursors {
		streams = append(streams, c.Stream)
	}

	tombstones, err := index.Tombstones(ctx, streams)
	if err != nil || len(tombstones) == 0 {
		return blocks, cursors, err
	}
	var kept []Block
	for _, b := range blocks {
		tombstone := tombstones[b.Stream]
		pruned := tombstone != Tombstone{}
		if pruned && b.Last != 0 && b.Last <= tombstone.Metadata {
			continue
		}
		if pruned {
			b, err = tombstone.apply(b)
			if err != nil {
				return nil, nil, err
			}
		}
		kept = append(kept, b)
	}

	cursors = slices.Clone(cursors)
	for i, c := range cursors {
		if c.Last != 0 && c.Last <= tombstones[c.Stream].Content {
			cursors[i].State = []byte(NoState)
		}
	}
	return kept, cursors, nil
}

// apply returns the block without the facts and the text that were pruned. Session facts
// stay, since they describe the later work too.
func (t Tombstone) apply(b Block) (Block, error) {
	facts, err := Unpack(nil, []Block{b})
	if err != nil {
		return b, err
	}

	facts = slices.DeleteFunc(facts, func(f fact.Fact) bool {
		last := latestTime(&f)
		return f.Kind != fact.Session && last != 0 && last <= t.Metadata
	})
	for i := range facts {
		if min(textTime(&facts[i]), b.Last) <= t.Content {
			facts[i].Redact()
		}
	}
	return b.withFacts(facts), nil
}

// textTime is when a fact's text was written. What lasts has its title or prompt from its start.
func textTime(f *fact.Fact) model.Time {
	lasts := f.Kind == fact.Session || f.Kind == fact.Flow || f.Kind == fact.Turn
	if lasts && f.Start != 0 {
		return model.Time(f.Start)
	}
	return latestTime(f)
}

// Retention says how long text, and all of the work, are kept. Zero is for ever.
type Retention struct{ Text, Work time.Duration }

// Prunings returns the prunings that enforce the retention. Their times are rounded
// down to the day, since each removal makes ClickHouse rewrite its files.
func (r Retention) Prunings(now time.Time) (due []Pruning) {
	before := func(age time.Duration) model.Time {
		return model.TimeOf(now.Add(-age).Truncate(24 * time.Hour))
	}
	if r.Work != 0 {
		due = append(due, Pruning{Before: before(r.Work)})
	}
	if r.Text != 0 {
		due = append(due, Pruning{Before: before(r.Text), KeepCosts: true})
	}
	return due
}
