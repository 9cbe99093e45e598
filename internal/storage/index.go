package storage

import (
	"context"
	"slices"
)

// An Index answers the questions from which every store finds families and
// decides what to prune. A node is a stream, or a name that only links streams.
type Index interface {
	// Links returns the nodes that are one link from each of the given ones.
	Links(ctx context.Context, nodes []ID) (map[ID][]ID, error)
	// Extents returns those of the nodes that have blocks.
	Extents(ctx context.Context, nodes []ID) (map[ID]Extent, error)
	// Tombstones returns those of the streams that have been pruned.
	Tombstones(ctx context.Context, streams []ID) (map[ID]Tombstone, error)
	// Silent lists the streams whose blocks are all older than the pruning's time, and
	// may still have what it removes.
	Silent(ctx context.Context, pruning Pruning) ([]ID, error)
	// Remove records the horizons, and removes what the nodes hold of what the
	// pruning removes, also from the summaries. Anything later, which has just arrived, stays.
	Remove(ctx context.Context, nodes []ID, horizons map[ID]Tombstone, pruning Pruning) error
	// ForgetFiles gives the cursors of some files NoState.
	ForgetFiles(ctx context.Context, paths []string) error
}

// An Extent is the latest time that some blocks name, and their size in bytes.
type Extent struct{ Last, Metadata, Content int64 }

// Total is the extent of some nodes together.
func Total(extents map[ID]Extent, nodes []ID) (total Extent) {
	for _, node := range nodes {
		e := extents[node]
		total = Extent{max(total.Last, e.Last), total.Metadata + e.Metadata, total.Content + e.Content}
	}
	return total
}

// TreeNodes returns the nodes of each stream's family, in the order of the
// streams. It leaves out the nodes in seen, and adds the rest to it.
func TreeNodes(ctx context.Context, index Index, streams []ID, seen map[ID]bool) ([][]ID, error) {
	links := map[ID][]ID{}
	for next := streams; ; {
		var unknown []ID
		for _, node := range next {
			if _, asked := links[node]; !asked && !seen[node] {
				links[node] = nil
				unknown = append(unknown, node)
			}
		}
		next = nil
		if len(unknown) == 0 {
			break
		}
		found, err := index.Links(ctx, unknown)
		if err != nil {
			return nil, err
		}
		for node, others := range found {
			links[node] = others
			next = append(next, others...)
		}
	}
	// A link that has just been stored may have been seen from one end only.
	back := map[ID][]ID{}
	for node, others := range links {
		for _, other := range others {
			back[other] = append(back[other], node)
		}
	}
	var kindreds [][]ID
	for _, stream := range streams {
		var nodes []ID
		for queue := []ID{stream}; len(queue) > 0; queue = queue[1:] {
			if node := queue[0]; !seen[node] {
				seen[node] = true
				nodes = append(nodes, node)
				queue = append(append(queue, links[node]...), back[node]...)
			}
		}
		slices.Sort(nodes)
		if len(nodes) > 0 {
			kindreds = append(kindreds, nodes)
		}
	}
	return kindreds, nil
}
