package query

import (
	"context"
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// An activeTree is one that has grown of late, and is held in memory. It is read-only.
type activeTree struct {
	*treeSummary
	streams  []storage.ID
	nodes    []storage.ID // Every name that its facts link it by, sorted.
	metadata []string     // Of its blocks, inflated. The summary's texts point into them.
	tags     []string
}

// An activation makes active trees, as of one position of the feed.
type activation struct {
	store    storage.Store
	feed     storage.Feed
	catalog  *pricing.Catalog
	revision int64
}

// grow adds blocks to a tree. It returns nil if they join it to more than they hold.
func (a activation) grow(ctx context.Context, f *activeTree, blocks []storage.Block) (*activeTree, error) {
	grown, err := a.assemble(f.streams, max(f.revision, a.revision), f.metadata, blocks)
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

// load reads a stream's tree whole. It returns nil if that has been pruned.
func (a activation) load(ctx context.Context, stream storage.ID) (*activeTree, error) {
	stored, err := a.store.Tree(ctx, stream, storage.MetadataOnly)
	if err != nil || len(stored.Streams) == 0 {
		return nil, err
	}
	return a.assemble(stored.Streams, stored.Revision, nil, stored.Blocks)
}

func (a activation) assemble(
	streams []storage.ID, revision int64, metadata []string, blocks []storage.Block,
) (*activeTree, error) {
	f := &activeTree{
		treeSummary: &treeSummary{tree: streams[0], revision: revision},
		streams:     streams,
		metadata:    slices.Clip(metadata),
	}
	for i := range blocks {
		inflated, _, err := blocks[i].Inflate(nil, nil)
		if err != nil {
			return nil, unreadable(err)
		}
		f.metadata = append(f.metadata, string(inflated))
	}
	buffer := factBuffers.Get().(*[]fact.Fact)
	defer factBuffers.Put(buffer)
	*buffer = (*buffer)[:0]
	for _, text := range f.metadata {
		facts, err := fact.Decode(*buffer, text, "")
		if err != nil {
			return nil, unreadable(err)
		}
		*buffer = facts
		f.size += len(text)
	}
	f.nodes = storage.Nodes(*buffer)
	f.Summary = summarizeWhole(*buffer, a.catalog)
	f.tags = tagsOf(f.Summary)
	return f, nil
}
