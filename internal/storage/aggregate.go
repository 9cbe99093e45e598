package storage

import (
	"context"

	"github.com/hmz/hmz/internal/model"
)

// An Aggregator is a Store that can add up rollups in the database.
type Aggregator interface {
	// Sum adds up the rollups of the matching summaries that lie wholly between Since and
	// Until. Those that lie only partly between them, or have no rollups, are returned in
	// excluded for the caller to add. Both results are of the same moment.
	Sum(ctx context.Context, version IndexVersion, aggregation Aggregation) (sums []Rollup, excluded []Summary, err error)
}

// An Aggregation says what to add up.
type Aggregation struct {
	Filter
	Until   model.Time
	By      []int // Rollups that agree in these of their keys make one sum.
	Members bool  // Whether the sums list their Members.
}

// A Rollup is a row of numbers that goes with a summary, or the sum of many.
type Rollup struct {
	Keys        []int64    // A sum has none.
	First, Last model.Time // A sum has the earliest and the latest.
	Numbers     []int64    // A sum has their totals.
	Sample      string     // A sum has the least.
	Members     []string   // A sum has each once, in any order.
}
