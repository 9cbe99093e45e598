package clickhouse

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/storage"
)

// firstPageSize summaries are read before the rest, since most readers stop among them.
const firstPageSize = 256

// Save implements storage.Store.
func (s *Store) Save(
	ctx context.Context, version storage.IndexVersion, summaries []storage.Summary, checkpoint int64,
) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var rows [][]any
	for _, summary := range summaries {
		for i, stream := range summary.Streams {
			// The rows of all streams but the first are blank. They only replace the
			// summaries of trees that have joined this one.
			shown := summary
			if i > 0 || len(summary.Data) == 0 {
				shown = storage.Summary{}
			}
			row := []any{
				int64(version), int64(stream), summary.Revision, int64(summary.First), int64(summary.Last),
				convert[int64](shown.Streams), shown.Tags, shown.Data,
			}
			rows = append(rows, append(row, usageValues(shown)...))
		}
	}

	const columns = "recipe Int64, family Int64, stamp Int64, first Int64, last Int64, " +
		"streams Array(Int64), tags Array(String), data String, "
	if err := s.saveSeals(ctx, version, summaries); err != nil {
		return err
	}
	err := s.insert(ctx, "trees", columns+usageColumns, rows)
	if pending, ok := s.checkpoints.get(checkpoint); ok && err == nil {
		return s.saveCheckpoint(ctx, version, pending)
	}
	return err
}

// matching is the condition for the summaries that a filter picks.
func matching(version storage.IndexVersion, filter storage.Filter) string {
	condition := fmt.Sprintf("recipe = %d AND notEmpty(streams) AND last >= %d", version, filter.Since)
	if len(filter.Prefixes) > 0 {
		tests := join(filter.Prefixes, func(p string) string { return "startsWith(tag, " + quote(p) + ")" })
		condition += " AND arrayExists(tag -> or(0," + tests + "), tags)"
	}
	return condition
}

// Summaries implements storage.Store. It makes two queries: for the first page, and for all.
// The second skips any summary that shares a stream with one of the first page.
func (s *Store) Summaries(
	ctx context.Context, version storage.IndexVersion, filter storage.Filter,
) iter.Seq2[storage.Summary, error] {
	return func(yield func(storage.Summary, error) bool) {
		stopped := false
		yielded := map[int64]bool{} // The streams of the first page.
		read := func(filter storage.Filter, isFirstPage bool) error {
			return s.read(ctx, summariesQuery(version, filter), func(rows driver.Rows) error {
				var summary storage.Summary
				var streams []int64
				if err := rows.Scan(&streams, &summary.Revision, (*int64)(&summary.Last), &summary.Data); err != nil {
					return err
				}
				if slices.ContainsFunc(streams, func(stream int64) bool { return yielded[stream] }) {
					return nil
				}
				if isFirstPage {
					for _, stream := range streams {
						yielded[stream] = true
					}
				}

				summary.Streams = []storage.ID{storage.ID(streams[0])}
				stopped = !yield(summary, nil)
				if stopped {
					return errStop
				}
				return nil
			})
		}

		firstPage := filter
		pageEnd := fmt.Sprintf("SELECT last FROM hmz.trees FINAL WHERE %s ORDER BY last DESC LIMIT %d, 1",
			matching(version, filter), firstPageSize)
		err := s.readRow(ctx, pageEnd, (*int64)(&firstPage.Since))
		if err == nil && firstPage.Since != filter.Since {
			err = read(firstPage, true)
		}
		if err == nil && !stopped {
			err = read(filter, false)
		}
		if err != nil && !stopped {
			yield(storage.Summary{}, err)
		}
	}
}

func summariesQuery(version storage.IndexVersion, filter storage.Filter) string {
	condition := matching(version, filter)
	query := "SELECT streams, stamp, last, data FROM hmz.trees FINAL WHERE " + condition
	if filter.Since != 0 || len(filter.Prefixes) > 0 {
		// Without this, FINAL would read the data of every summary.
		query += " AND family GLOBAL IN (SELECT family FROM hmz.trees WHERE " + condition + ")"
	}
	return query + " ORDER BY last DESC, family DESC"
}
