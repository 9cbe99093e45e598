package clickhouse

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/storage"
)

// latestFew summaries are read before the rest, since most readers stop among them.
const latestFew = 256

// Save implements store.Store.
func (s *Store) Save(ctx context.Context, recipe storage.IndexVersion, summaries []storage.Summary, mark int64) error {
	ctx, cancel := context.WithTimeout(ctx, writeLimit)
	defer cancel()
	var rows [][]any
	for _, summary := range summaries {
		for i, stream := range summary.Streams {
			shown := summary
			if i > 0 || len(summary.Data) == 0 {
				shown = storage.Summary{}
			}
			row := []any{int64(recipe), int64(stream), summary.Revision, summary.First, summary.Last, convert[int64](shown.Streams), shown.Tags, shown.Data}
			rows = append(rows, append(row, rollupValues(shown.Rollups)...))
		}
	}
	const columns = "recipe Int64, family Int64, stamp Int64, first Int64, last Int64, streams Array(Int64), tags Array(String), data String, "
	err := s.insert(ctx, "summaries", columns+rollupColumns, rows)
	if pending, ok := s.marks.get(mark); ok && err == nil {
		return s.mark(ctx, recipe, pending)
	}
	return err
}

// matching is the condition for the summaries that a filter picks.
func matching(recipe storage.IndexVersion, filter storage.Filter) string {
	condition := fmt.Sprintf("recipe = %d AND notEmpty(streams) AND last >= %d", recipe, filter.Since)
	if len(filter.Prefixes) > 0 {
		condition += " AND arrayExists(tag -> or(0," + join(filter.Prefixes, func(p string) string { return "startsWith(tag, " + quote(p) + ")" }) + "), tags)"
	}
	return condition
}

// Summaries implements store.Store. The latest few are of one moment and the rest
// of the next, without any that has come to share a stream with one of the few.
func (s *Store) Summaries(ctx context.Context, recipe storage.IndexVersion, filter storage.Filter) iter.Seq2[storage.Summary, error] {
	return func(yield func(storage.Summary, error) bool) {
		few := filter
		stopped := false
		yielded := map[int64]bool{}
		read := func(filter storage.Filter, remember bool) error {
			query := "SELECT streams, stamp, last, data FROM hmz.summaries FINAL WHERE " + matching(recipe, filter)
			if filter.Since != 0 || len(filter.Prefixes) > 0 { // FINAL would read the data of all.
				query += " AND family GLOBAL IN (SELECT family FROM hmz.summaries WHERE " + matching(recipe, filter) + ")"
			}
			return s.read(ctx, query+" ORDER BY last DESC, family DESC", func(rows driver.Rows) error {
				var summary storage.Summary
				var streams []int64
				err := rows.Scan(&streams, &summary.Revision, &summary.Last, &summary.Data)
				if err != nil || slices.ContainsFunc(streams, func(stream int64) bool { return yielded[stream] }) {
					return err
				}
				for i := 0; remember && i < len(streams); i++ {
					yielded[streams[i]] = true
				}
				summary.Streams = []storage.ID{storage.ID(streams[0])}
				stopped = !yield(summary, nil)
				if stopped {
					return errStop
				}
				return nil
			})
		}
		err := s.one(ctx, fmt.Sprintf("SELECT last FROM hmz.summaries FINAL WHERE %s ORDER BY last DESC LIMIT %d, 1", matching(recipe, filter), latestFew), &few.Since)
		if err == nil && few.Since != filter.Since {
			err = read(few, true)
		}
		if err == nil && !stopped {
			err = read(filter, false)
		}
		if err != nil && !stopped {
			yield(storage.Summary{}, err)
		}
	}
}
