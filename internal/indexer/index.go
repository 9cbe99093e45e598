package indexer

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// An Index is the rows that one pass has brought up to date. It is read-only.
type Index struct {
	Version storage.IndexVersion
	Prices  *pricing.Catalog

	store storage.Store
	// unsaved are the rows that the store would not take. A store that cannot be written must still answer.
	unsaved []storage.Summary
}

// Rows yields the rows that a filter picks, latest first. Each one's Data is valid only until the next.
func (x *Index) Rows(ctx context.Context, filter storage.Filter) iter.Seq2[storage.Summary, error] {
	stored := x.store.Summaries(ctx, x.Version, filter)
	if len(x.unsaved) == 0 {
		return stored
	}

	return func(yield func(storage.Summary, error) bool) {
		rows := slices.DeleteFunc(slices.Clone(x.unsaved), func(row storage.Summary) bool { return !matches(row, filter) })
		replaced := map[storage.ID]bool{}
		for _, row := range x.unsaved {
			for _, stream := range row.Streams {
				replaced[stream] = true
			}
		}
		for row, err := range stored {
			if err != nil {
				yield(row, err)
				return
			}
			if !replaced[row.Streams[0]] {
				row.Data = slices.Clone(row.Data)
				rows = append(rows, row)
			}
		}

		slices.SortFunc(rows, func(a, b storage.Summary) int {
			return cmp.Or(cmp.Compare(b.Last, a.Last), cmp.Compare(b.Streams[0], a.Streams[0]))
		})
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func matches(row storage.Summary, filter storage.Filter) bool {
	if len(row.Data) == 0 || row.Last < filter.Since {
		return false
	}
	hasPrefix := func(prefix string) bool {
		return slices.ContainsFunc(row.Tags, func(tag string) bool { return strings.HasPrefix(tag, prefix) })
	}
	return len(filter.Prefixes) == 0 || slices.ContainsFunc(filter.Prefixes, hasPrefix)
}

// IsSaved reports whether the store has all of the rows.
func (x *Index) IsSaved() bool { return len(x.unsaved) == 0 }
