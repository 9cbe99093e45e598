package storagetest

import (
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/storage"
)

// Sums is the test of a store that is a storage.Aggregator.
var Sums = Test{"rollups are added up once", func(h Harness, _ func() Harness) {
	summary := func(stream storage.ID, revision int64, first, last int, keys ...int64) storage.Summary {
		name := string(rune('a' + stream))
		s := storage.Summary{
			Streams:  []storage.ID{stream},
			Revision: revision,
			First:    Day(first),
			Last:     Day(last),
			Tags:     []string{name},
			Data:     []byte(name),
		}
		for _, key := range keys {
			s.Rollups = append(s.Rollups, storage.Rollup{
				Keys:    []int64{int64(stream), key},
				First:   s.First,
				Last:    s.Last,
				Numbers: []int64{1, 1<<53 + 1},
				Sample:  name,
				Members: []string{name},
			})
		}
		return s
	}
	joined := summary(1, 9, 2, 3, 7, 8)
	joined.Streams = append(joined.Streams, 5)
	for range 2 {
		h.save(1, summary(1, 1, 2, 3, 7), summary(5, 1, 2, 3, 7))
		h.save(1, joined, summary(0, 1, 3, 4, 7, 7), summary(2, 1, 1, 3, 7, 8), summary(3, 1, 3, 3),
			summary(4, 1, 8, 9, 7))
		h.save(2, summary(1, 99, 2, 3, 7))
	}
	check := func(aggregation storage.Aggregation, wantApart string, want ...storage.Rollup) {
		h.Helper()
		sums, excluded, err := h.Store.(storage.Aggregator).Sum(h.Context(), 1, aggregation)
		h.Must(err)
		var data []byte
		for _, s := range excluded {
			data = append(data, s.Data...)
		}
		slices.Sort(data)
		slices.SortFunc(sums, func(a, b storage.Rollup) int { return strings.Compare(a.Sample, b.Sample) })
		for _, sum := range sums {
			slices.Sort(sum.Members)
		}
		h.Equal("apart", string(data), wantApart)
		h.Equal("sums", sums, want)
	}
	check(storage.Aggregation{Filter: storage.Filter{Since: Day(2)}, Until: Day(4), By: []int{1}, Members: true}, "cd",
		storage.Rollup{
			First:   Day(2),
			Last:    Day(4),
			Numbers: []int64{3, 3<<53 + 3},
			Sample:  "a",
			Members: []string{"a", "b"},
		},
		storage.Rollup{First: Day(2), Last: Day(3), Numbers: []int64{1, 1<<53 + 1}, Sample: "b", Members: []string{"b"}})
	check(storage.Aggregation{Filter: storage.Filter{Prefixes: []string{"c", "e"}}, Until: Day(9)}, "",
		storage.Rollup{First: Day(1), Last: Day(9), Numbers: []int64{3, 3<<53 + 3}, Sample: "c"})
	check(storage.Aggregation{Until: 1}, "")
}}
