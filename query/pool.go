package query

import (
	"iter"

	"github.com/hmz/hmz/internal/model"
)

// poolSpending does for cost what a store.Summer does, as the digests go by, so
// that memory follows the rows of the report and not the history. The usage that
// agrees in the given keys becomes one share.
func poolSpending(digests iter.Seq2[*digest, error], by []int, now model.Time) iter.Seq2[*digest, error] {
	return func(yield func(*digest, error) bool) {
		pool := new(model.Summary)
		pooled := map[string]*model.SessionSummary{}
		var p piece
		var key []byte
		add := func(s *model.SessionSummary, usage []model.Usage) *model.SessionSummary {
			p.SessionSummary = model.SessionSummary{Labels: s.Labels, Session: s.Session, Lineage: s.Lineage, Type: s.Type, Usage: usage}
			key = key[:0]
			for _, i := range by {
				key = append(append(key, keys[i].of(&p)...), 0, 1)
			}
			into := pooled[string(key)]
			if into == nil {
				into = new(p.SessionSummary)
				into.Usage = append([]model.Usage(nil), usage...)
				pooled[string(key)] = into
				pool.Sessions = append(pool.Sessions, into)
			} else if len(usage) > 0 {
				into.Usage[0].Add(&usage[0].Sum)
			}
			return into
		}
		for d, err := range digests {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, s := range d.Sessions {
				if s.Metered || s.Skew > 0 || model.IsFuture(s.Last, now) { // Others may restate it, or it is warned of.
					pool.Sessions = append(pool.Sessions, s)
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
		yield(&digest{Summary: pool}, nil)
	}
}
