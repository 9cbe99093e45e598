package query

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// An overlay holds the active families as of one position of the feed. They take
// the place of their stored summaries, which may be older. It is read-only.
type overlay struct {
	recipe   storage.IndexVersion
	position storage.Position
	byStream map[storage.ID]*activeFamily
	families []*activeFamily // In the order of summaries.
	size     int
}

func newOverlay(recipe storage.IndexVersion, position storage.Position, byStream map[storage.ID]*activeFamily) *overlay {
	o := &overlay{recipe: recipe, position: position, byStream: byStream}
	for stream, f := range byStream {
		if stream == f.family {
			o.families = append(o.families, f)
			o.size += f.size
		}
	}
	slices.SortFunc(o.families, func(a, b *activeFamily) int { return a.compare(b.Last, b.family) })
	return o
}

// compare puts the latest first, as a store does.
func (f *activeFamily) compare(last model.Time, family storage.ID) int {
	return cmp.Or(cmp.Compare(last, f.Last), cmp.Compare(family, f.family))
}

func (f *activeFamily) passes(filter storage.Filter) bool {
	return len(f.Sessions) > 0 && f.Last >= model.Time(filter.Since) && (len(filter.Prefixes) == 0 || slices.ContainsFunc(filter.Prefixes, func(prefix string) bool {
		i, _ := slices.BinarySearch(f.tags, prefix)
		return i < len(f.tags) && strings.HasPrefix(f.tags[i], prefix)
	}))
}

// summaries yields the whole digests that have one of the tags, or with none
// given all, that were active since a moment. The latest comes first.
func (p *pass) summaries(tags []string, since model.Time) iter.Seq2[*digest, error] {
	return func(yield func(*digest, error) bool) {
		filter := storage.Filter{Prefixes: tags, Since: int64(since)}
		active := slices.DeleteFunc(slices.Clone(p.overlay.families), func(f *activeFamily) bool { return !f.passes(filter) })
		for summary, err := range p.store.Summaries(p.ctx, p.recipe, filter) {
			var d *digest
			if err == nil {
				d, err = p.unlessActive(summary)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for ; len(active) > 0 && active[0].compare(model.Time(summary.Last), summary.Streams[0]) < 0; active = active[1:] {
				if !yield(active[0].digest, nil) {
					return
				}
			}
			if d != nil && !yield(d, nil) {
				return
			}
		}
		for _, f := range active {
			if !yield(f.digest, nil) {
				return
			}
		}
	}
}

// unlessActive is the summary's digest, or nil if an active family holds any of the same.
func (p *pass) unlessActive(summary storage.Summary) (*digest, error) {
	streams := summary.Streams
	if len(p.overlay.families) > 0 && summary.Revision > p.overlay.position.Revision {
		// Another process has just saved it, and may have seen it join an active one.
		stored, err := p.store.Tree(p.ctx, streams[0], storage.MetadataOnly)
		if err != nil {
			return nil, err
		}
		streams = append(stored.Streams, streams[0])
	}
	if slices.ContainsFunc(streams, func(stream storage.ID) bool { return p.overlay.byStream[stream] != nil }) {
		return nil, nil
	}
	return p.digestOf(summary)
}
