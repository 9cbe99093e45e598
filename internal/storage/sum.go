package storage

import "context"

// An Aggregator is a Store that can add up its summaries where they lie.
type Aggregator interface {
	// Sum adds up the roll-ups of the summaries that lie wholly between the
	// filter's Since and Until. It returns apart, as of the same moment, those that
	// reach beyond and those that have no roll-ups.
	Sum(ctx context.Context, recipe IndexVersion, summing Aggregation) (sums []Rollup, apart []Summary, err error)
}

// An Aggregation says what to add up.
type Aggregation struct {
	Filter
	Until   int64
	By      []int // Roll-ups that agree in these of their keys make one sum.
	Members bool  // List them.
}

// A Rollup is a row of numbers that goes with a summary, or the sum of many.
type Rollup struct {
	Keys        []int64  // A sum has none.
	First, Last int64    // A sum has the earliest and the latest.
	Numbers     []int64  // A sum has their totals.
	Sample      string   // A sum has the least.
	Members     []string // A sum has each once, in any order.
}
