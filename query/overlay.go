package query

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// An overlay holds the active trees as of one position of the feed. They take
// the place of their stored summaries, which may be older. It is read-only.
type overlay struct {
	version  storage.IndexVersion
	position storage.Position
	byStream map[storage.ID]*activeTree
	trees    []*activeTree // In the order of summaries.
	size     int
}

func newOverlay(version storage.IndexVersion, position storage.Position, byStream map[storage.ID]*activeTree) *overlay {
	o := &overlay{version: version, position: position, byStream: byStream}
	for stream, f := range byStream {
		if stream == f.tree {
			o.trees = append(o.trees, f)
			o.size += f.size
		}
	}
	slices.SortFunc(o.trees, func(a, b *activeTree) int { return a.compare(b.Last, b.tree) })
	return o
}

// compare puts the latest first, as a store does.
func (f *activeTree) compare(last model.Time, tree storage.ID) int {
	return cmp.Or(cmp.Compare(last, f.Last), cmp.Compare(tree, f.tree))
}

func (f *activeTree) passes(filter storage.Filter) bool {
	if len(f.Sessions) == 0 || f.Last < filter.Since {
		return false
	}
	return len(filter.Prefixes) == 0 || slices.ContainsFunc(filter.Prefixes, func(prefix string) bool {
		i, _ := slices.BinarySearch(f.tags, prefix)
		return i < len(f.tags) && strings.HasPrefix(f.tags[i], prefix)
	})
}

// summaries yields the whole summaries that have one of the tags, or with none
// given all, that were active since a moment. The latest comes first.
func (e *execution) summaries(tags []string, since model.Time) iter.Seq2[*treeSummary, error] {
	return func(yield func(*treeSummary, error) bool) {
		filter := storage.Filter{Prefixes: tags, Since: since}
		active := slices.DeleteFunc(slices.Clone(e.overlay.trees), func(f *activeTree) bool { return !f.passes(filter) })
		for summary, err := range e.store.Summaries(e.ctx, e.version, filter) {
			var d *treeSummary
			if err == nil {
				d, err = e.unlessActive(summary)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for ; len(active) > 0 && active[0].compare(summary.Last, summary.Streams[0]) < 0; active = active[1:] {
				if !yield(active[0].treeSummary, nil) {
					return
				}
			}
			if d != nil && !yield(d, nil) {
				return
			}
		}
		for _, f := range active {
			if !yield(f.treeSummary, nil) {
				return
			}
		}
	}
}

// unlessActive decodes a stored summary, or returns nil if an active tree holds any of the same.
func (e *execution) unlessActive(summary storage.Summary) (*treeSummary, error) {
	streams := summary.Streams
	if len(e.overlay.trees) > 0 && summary.Revision > e.overlay.position.Revision {
		// Another process has just saved it, and may have seen it join an active one.
		stored, err := e.store.Tree(e.ctx, streams[0], storage.MetadataOnly)
		if err != nil {
			return nil, err
		}
		streams = append(stored.Streams, streams[0])
	}
	if slices.ContainsFunc(streams, func(stream storage.ID) bool { return e.overlay.byStream[stream] != nil }) {
		return nil, nil
	}
	return e.decodeSummary(summary)
}
