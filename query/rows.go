package query

import (
	"iter"
	"slices"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// A treeSummary is a summary of one tree.
type treeSummary struct {
	*model.Summary
	tree      TreeID
	revision  int64
	isDamaged bool // It leaves out blocks that cannot be read.

	// row is what it was decoded from, and with how much detail. It is valid only until the next is yielded.
	row    *indexer.Row
	detail indexer.Detail
}

// summaries yields the whole summaries that have one of the tags, or with none
// given all, that were active since a moment. The latest comes first.
func (e *execution) summaries(tags []string, since model.Time) iter.Seq2[*treeSummary, error] {
	return e.decodeRows(tags, since, indexer.Everything)
}

func (e *execution) decodeRows(tags []string, since model.Time, detail indexer.Detail) iter.Seq2[*treeSummary, error] {
	isCommon := func(tag string) bool { return !indexer.IsRare(tag) }
	filter := storage.Filter{Prefixes: tags, Since: since, Rare: !slices.ContainsFunc(tags, isCommon)}
	return func(yield func(*treeSummary, error) bool) {
		for stored, err := range e.index.Rows(e.ctx, filter) {
			var tree *treeSummary
			if err == nil {
				tree, err = e.decode(stored, detail)
			}
			if err == nil && tree.isAside(tags) {
				continue
			}
			if !yield(tree, err) || err != nil {
				return
			}
		}
	}
}

// isAside reports whether a tree holds no work, and was not asked for by its own tag.
func (t *treeSummary) isAside(tags []string) bool {
	return t.isUnknown() && !slices.Contains(tags, unknownTag) || t.isQuotas() && !slices.Contains(tags, indexer.QuotaTag)
}

// decode goes back to the tree's facts if its row is damaged.
func (e *execution) decode(stored storage.Summary, detail indexer.Detail) (*treeSummary, error) {
	tree := &treeSummary{tree: stored.Streams[0], revision: stored.Revision, detail: detail}
	row, err := indexer.ParseRow(stored.Data)
	if err == nil {
		tree.Summary, err = e.visibleSummary(row.Whole, detail)
	}
	if err != nil {
		return e.summarize(tree, model.TimeRange{})
	}
	tree.row = row
	tree.isDamaged = row.Lost > 0
	return tree, nil
}

// scan is summaries, with each narrowed to a range of time.
func (e *execution) scan(tags []string, within model.TimeRange, detail indexer.Detail) iter.Seq2[*treeSummary, error] {
	return func(yield func(*treeSummary, error) bool) {
		for tree, err := range e.decodeRows(tags, within.From, detail) {
			if err == nil {
				tree, err = e.narrow(tree, within)
			}
			if !yield(tree, err) || err != nil {
				return
			}
		}
	}
}

// narrow gives the summary of a tree within a range of time. It assembles the tree again only if
// the row cannot tell: if the range cuts through its work, or the rates need requests that it does not list.
func (e *execution) narrow(whole *treeSummary, within model.TimeRange) (*treeSummary, error) {
	narrowed := *whole
	if !within.Meets(whole.First, whole.Last) {
		narrowed.Summary = new(model.Summary)
		return &narrowed, nil
	}
	if within.From <= whole.First {
		within.From = 0
	}
	if within.Until() >= whole.Last {
		within.To = 0
		within.AsOf = 0
	}

	totalsOnly := whole.detail == indexer.TotalsOnly
	recent := e.now.Add(-e.window)
	listsRecent := totalsOnly || whole.RecentFrom <= recent || whole.Last < recent
	switch {
	case !listsRecent || within.Until() != model.Forever:
	case within.From == 0:
		return whole, nil
	case whole.row != nil && whole.row.Gap.Holds(within.From):
		var err error
		narrowed.Summary, err = e.visibleSummary(whole.row.AfterGap, whole.detail)
		return &narrowed, err
	case totalsOnly && dividesByBucket(whole.Summary, within.From):
		narrowed.Summary = usageSince(whole.Summary, within.From)
		return &narrowed, nil
	}
	return e.summarize(whole, within)
}

// dividesByBucket reports whether the totals since a moment, such as a midnight, are those of whole buckets of usage.
func dividesByBucket(summary *model.Summary, from model.Time) bool {
	hasUndatedCounts := func(s *SessionSummary) bool { return s.Unread > 0 || s.Exclusive > 0 || s.Skew > 0 }
	return from == from.Truncate(model.UsageBucket) && !slices.ContainsFunc(summary.Sessions, hasUndatedCounts)
}

// usageSince drops the earlier usage from a summary's totals.
func usageSince(summary *model.Summary, from model.Time) *model.Summary {
	summary.Sessions = slices.DeleteFunc(summary.Sessions, func(s *SessionSummary) bool { return s.Last < from })
	for _, s := range summary.Sessions {
		s.First = max(s.First, from)
		s.Usage = slices.DeleteFunc(s.Usage, func(u model.Usage) bool { return u.Bucket < from })
	}
	return summary
}

// summarize makes a tree's summary from its facts.
func (e *execution) summarize(tree *treeSummary, within model.TimeRange) (*treeSummary, error) {
	stored, err := e.store.Tree(e.ctx, tree.tree, storage.MetadataOnly)
	if err != nil {
		return nil, err
	}
	summary, lost := indexer.Summarize(stored.Blocks, e.index.Prices, within, e.now.Add(-e.window))
	return &treeSummary{Summary: summary, tree: tree.tree, revision: tree.revision, isDamaged: lost > 0}, nil
}

// findDamage notes the damaged trees that may belong to a scope, though nothing that is left of them was selected.
func (e *execution) findDamage(sc *scope) error {
	for tree, err := range e.decodeRows([]string{indexer.DamagedTag}, 0, indexer.TotalsOnly) {
		if err != nil {
			return err
		}
		hasPlace := func(s *SessionSummary) bool { return s.Workspace != "" || s.Run != "" }
		isElsewhere := slices.ContainsFunc(tree.Sessions, hasPlace)
		if !isElsewhere || slices.ContainsFunc(tree.Sessions, sc.keeps) {
			e.damaged = append(e.damaged, tree.tree)
		}
	}
	return nil
}
