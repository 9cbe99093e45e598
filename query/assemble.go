package query

import (
	"fmt"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// factBuffers hold the facts of a tree while it is assembled.
var factBuffers = sync.Pool{New: func() any { return new([]fact.Fact) }}

// withFacts decodes blocks. The slice is valid only until use returns.
func withFacts(blocks []storage.Block, use func([]fact.Fact)) error {
	buffer := factBuffers.Get().(*[]fact.Fact)
	defer factBuffers.Put(buffer)

	facts, err := storage.Unpack((*buffer)[:0], blocks)
	if err != nil {
		return unreadable(err)
	}
	*buffer = facts
	use(facts)
	return nil
}

func unreadable(err error) error { return fmt.Errorf("cannot read the store: %w", err) }

func assembleBlocks(blocks []storage.Block, prices *pricing.Catalog) (tree *model.SessionTree, err error) {
	err = withFacts(blocks, func(facts []fact.Fact) { tree = assemble.Assemble(facts, prices) })
	return tree, err
}

// summarize makes the summary of a tree within a range of time, with its findings.
func summarize(
	facts []fact.Fact, prices *pricing.Catalog, within model.TimeRange, recentFrom model.Time,
) (summary *model.Summary) {
	assemble.Borrow(facts, prices, func(tree *model.SessionTree) {
		summary = assemble.Summarize(tree, within, recentFrom)
		analysis.AddFindings(summary, tree, within)
	})
	return summary
}

// summarizeWhole makes the summary of all of a tree. That lists only the requests which the
// usual rates may need: a query that needs more assembles the tree again.
func summarizeWhole(facts []fact.Fact, prices *pricing.Catalog) *model.Summary {
	const listed = model.DefaultWindow + model.ClockTolerance
	now := model.TimeOf(time.Now())
	summary := summarize(facts, prices, model.TimeRange{}, now.Add(-listed))
	summary.DropRecent(min(summary.Last, now).Add(-listed))
	return summary
}
