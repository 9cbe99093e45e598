package query

import (
	"iter"

	"github.com/hmz/hmz/internal/model"
)

// aggregateUsage does for cost what a storage.Aggregator does, as the summaries go by, so
// that memory follows the rows of the report and not the history. The usage that
// agrees in the given keys becomes one SessionSummary.
func aggregateUsage(summaries iter.Seq2[*treeSummary, error], by []int, now model.Time) iter.Seq2[*treeSummary, error] {
	return func(yield func(*treeSummary, error) bool) {
		all := new(model.Summary)
		byKey := map[string]*model.SessionSummary{}
		var row rollupRow
		var key []byte
		add := func(s *model.SessionSummary, usage []model.Usage) *model.SessionSummary {
			row.SessionSummary = model.SessionSummary{
				Labels: s.Labels, Session: s.Session, Lineage: s.Lineage, Type: s.Type, Usage: usage,
			}
			key = key[:0]
			for _, i := range by {
				key = append(append(key, rollupKeys[i].of(&row)...), 0, 1)
			}
			into := byKey[string(key)]
			if into == nil {
				into = new(row.SessionSummary)
				into.Usage = append([]model.Usage(nil), usage...)
				byKey[string(key)] = into
				all.Sessions = append(all.Sessions, into)
			} else if len(usage) > 0 {
				into.Usage[0].Add(&usage[0].Sum)
			}
			return into
		}

		for tree, err := range summaries {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, s := range tree.Sessions {
				// These stay apart: others may repeat its metrics, or it needs a warning.
				if s.Metered || s.Skew > 0 || model.IsFuture(s.Last, now) {
					all.Sessions = append(all.Sessions, s)
					continue
				}
				counts := add(s, nil)
				counts.Unread += s.Unread
				counts.Exclusive += s.Exclusive
				for i := range s.Usage {
					add(s, s.Usage[i:i+1])
				}
			}
		}
		yield(&treeSummary{Summary: all}, nil)
	}
}
