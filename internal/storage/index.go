package storage

import (
	"context"
	"slices"

	"github.com/hmz/hmz/internal/model"
)

// An Index is what a backend implements to share TreeNodes, Prune, DropPruned and Reading.
// A node is a stream, or a name that only links streams.
type Index interface {
	// Links returns the neighbours of each of the nodes that has any.
	Links(ctx context.Context, nodes []ID) (map[ID][]ID, error)

	// Extents returns the extent of each of the nodes that has blocks.
	Extents(ctx context.Context, nodes []ID) (map[ID]Extent, error)

	// Blocks calls each with the blocks of some streams, with their Source, Last and content.
	Blocks(ctx context.Context, streams []ID, each func(Block)) error
	// AddTombstones records that work was pruned elsewhere, and removes nothing.
	AddTombstones(ctx context.Context, tombstones map[ID]Tombstone) error
	// Tombstones returns the tombstone of each of the streams that has been pruned.
	Tombstones(ctx context.Context, streams []ID) (map[ID]Tombstone, error)

	// StreamsOf lists the streams with blocks that were received from a person. It reads the source of every block.
	StreamsOf(ctx context.Context, person string) ([]ID, error)

	// IdleStreams lists the streams whose blocks are all older than pruning.Before, and
	// which may still hold something that the pruning removes.
	IdleStreams(ctx context.Context, pruning Pruning) ([]ID, error)

	// Remove records the tombstones, deletes the nodes' summaries, and deletes their blocks
	// from before pruning.Before, or with KeepCosts only those blocks' text.
	// A later block, which has arrived since the nodes were chosen, stays.
	Remove(ctx context.Context, nodes []ID, tombstones map[ID]Tombstone, pruning Pruning) error

	// ResetCursors sets the State of the files' cursors to NoState.
	ResetCursors(ctx context.Context, paths []string) error
}

// An Extent is the age and the size of some blocks.
type Extent struct {
	Last              model.Time // The latest of the blocks' Last.
	Metadata, Content int64      // In bytes.
}

// Total is the extent of some nodes together.
func Total(extents map[ID]Extent, nodes []ID) (total Extent) {
	for _, node := range nodes {
		e := extents[node]
		total.Last = max(total.Last, e.Last)
		total.Metadata += e.Metadata
		total.Content += e.Content
	}
	return total
}

// TreeNodes returns the sorted nodes of each stream's tree, in the order of the
// streams. It leaves out the nodes in seen, and adds the rest to it.
func TreeNodes(ctx context.Context, index Index, streams []ID, seen map[ID]bool) ([][]ID, error) {
	links, err := reachableLinks(ctx, index, streams, seen)
	if err != nil {
		return nil, err
	}

	// A link that has just been stored may have been read from one end only.
	reversed := map[ID][]ID{}
	for node, neighbours := range links {
		for _, neighbour := range neighbours {
			reversed[neighbour] = append(reversed[neighbour], node)
		}
	}

	var nodeSets [][]ID
	for _, stream := range streams {
		var nodes []ID
		for queue := []ID{stream}; len(queue) > 0; queue = queue[1:] {
			node := queue[0]
			if seen[node] {
				continue
			}
			seen[node] = true
			nodes = append(nodes, node)
			queue = append(queue, links[node]...)
			queue = append(queue, reversed[node]...)
		}
		if len(nodes) > 0 {
			slices.Sort(nodes)
			nodeSets = append(nodeSets, nodes)
		}
	}
	return nodeSets, nil
}

// reachableLinks returns the neighbours of every node that can be reached from the streams
// without passing one in seen. It searches breadth first, with one query for each level.
func reachableLinks(ctx context.Context, index Index, streams []ID, seen map[ID]bool) (map[ID][]ID, error) {
	links := map[ID][]ID{}
	level := streams
	for {
		var unknown []ID
		for _, node := range level {
			if _, asked := links[node]; !asked && !seen[node] {
				links[node] = nil
				unknown = append(unknown, node)
			}
		}
		if len(unknown) == 0 {
			return links, nil
		}

		found, err := index.Links(ctx, unknown)
		if err != nil {
			return nil, err
		}
		level = nil
		for node, neighbours := range found {
			links[node] = neighbours
			level = append(level, neighbours...)
		}
	}
}
