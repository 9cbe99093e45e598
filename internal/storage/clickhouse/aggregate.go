package clickhouse

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/storage"
)

const rollupColumns = "row_keys Array(Array(Int64)), row_first Array(Int64), row_last Array(Int64), " +
	"row_numbers Array(Array(Int64)), row_sample Array(String), row_members Array(Array(String))"

// rollupValues are those of rollupColumns.
func rollupValues(rollups []storage.Rollup) []any {
	var keys, numbers [][]int64
	var first, last []int64
	var samples []string
	var members [][]string
	for _, r := range rollups {
		keys = append(keys, r.Keys)
		first = append(first, int64(r.First))
		last = append(last, int64(r.Last))
		numbers = append(numbers, r.Numbers)
		samples = append(samples, r.Sample)
		members = append(members, r.Members)
	}
	return []any{keys, first, last, numbers, samples, members}
}

// Sum implements storage.Aggregator. Rollups lie in their summary's row, so FINAL
// counts each tree once, whether or not its older rows have been merged away.
func (s *Store) Sum(
	ctx context.Context, version storage.IndexVersion, aggregation storage.Aggregation,
) (sums []storage.Rollup, excluded []storage.Summary, err error) {
	keys := ""
	members := "emptyArrayString()"
	for _, key := range aggregation.By {
		keys += fmt.Sprintf(", row_keys[%d] * inside", key+1)
	}

	if aggregation.Members {
		members = "groupUniqArrayArray(row_members)"
	}
	// A summary that is not inside the range is a group of its own, and carries its data.
	query := fmt.Sprintf(`
		SELECT inside, own_family, any(stamp), any(last), any(own_data),
			min(row_first), max(row_last), sumForEach(row_numbers), min(row_sample), %s
		FROM (
			SELECT first >= %d AND last <= %d AND notEmpty(row_first) AS inside,
				if(inside, 0, family) AS own_family, if(inside, '', data) AS own_data,
				stamp, last, row_keys, row_first, row_last, row_numbers, row_sample, row_members
			FROM hmz.summaries FINAL WHERE %s AND first <= %[3]d
		) LEFT ARRAY JOIN row_keys, row_first, row_last, row_numbers, row_sample, row_members
		GROUP BY inside, own_family%[5]s`,
		members, aggregation.Since, aggregation.Until, matching(version, aggregation.Filter), keys)

	err = s.read(ctx, query, func(rows driver.Rows) error {
		var inside uint8
		var sum storage.Rollup
		own := storage.Summary{Streams: make([]storage.ID, 1)}
		err := rows.Scan(&inside, (*int64)(&own.Streams[0]), &own.Revision, (*int64)(&own.Last), &own.Data,
			(*int64)(&sum.First), (*int64)(&sum.Last), &sum.Numbers, &sum.Sample, &sum.Members)
		if inside != 0 {
			sums = append(sums, sum)
		} else {
			excluded = append(excluded, own)
		}
		return err
	})
	return sums, excluded, err
}
