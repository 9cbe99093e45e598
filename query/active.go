package query

import (
	"context"
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// An activeFamily is one that has grown of late, and is held in memory. It is read-only.
type activeFamily struct {
	*digest
	streams []storage.ID
	nodes   []storage.ID // Every name that its facts link it by, sorted.
	heads   []string     // Of its blocks, inflated. The digest's texts point into them.
	tags    []string
}

// An activation makes active families, as of one position of the feed.
type activation struct {
	store storage.Store
	feed  storage.Feed
	book  *pricing.Catalog
	stamp int64
}

// grow adds blocks to a family. It returns nil if they join it to more than they hold.
func (a activation) grow(ctx context.Context, f *activeFamily, blocks []storage.Block) (*activeFamily, error) {
	grown, err := a.fold(f.streams, max(f.stamp, a.stamp), f.heads, blocks)
	if err != nil {
		return nil, err
	}
	for _, node := range grown.nodes {
		if _, known := slices.BinarySearch(f.nodes, node); !known {
			if leads, err := a.feed.LeadsOn(ctx, node, f.streams); leads || err != nil {
				return nil, err
			}
		}
	}
	return grown, nil
}

// load reads a stream's family whole. It returns nil if that has been pruned.
func (a activation) load(ctx context.Context, stream storage.ID) (*activeFamily, error) {
	stored, err := a.store.Tree(ctx, stream, storage.MetadataOnly)
	if err != nil || len(stored.Streams) == 0 {
		return nil, err
	}
	return a.fold(stored.Streams, stored.Revision, nil, stored.Blocks)
}

func (a activation) fold(streams []storage.ID, stamp int64, heads []string, blocks []storage.Block) (*activeFamily, error) {
	f := &activeFamily{digest: &digest{family: streams[0], stamp: stamp}, streams: streams, heads: slices.Clip(heads)}
	for i := range blocks {
		inflated, _, err := blocks[i].Inflate(nil, nil)
		if err != nil {
			return nil, unreadable(err)
		}
		f.heads = append(f.heads, string(inflated))
	}
	buffer := factBuffers.Get().(*[]fact.Fact)
	defer factBuffers.Put(buffer)
	*buffer = (*buffer)[:0]
	for _, text := range f.heads {
		facts, err := fact.Decode(*buffer, text, "")
		if err != nil {
			return nil, unreadable(err)
		}
		*buffer = facts
		f.size += len(text)
	}
	f.nodes = storage.Nodes(*buffer)
	f.Summary = summarizeWhole(*buffer, a.book)
	f.tags = tagsOf(f.Summary)
	return f, nil
}
