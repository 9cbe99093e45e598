package indexer

import (
	"errors"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// listedFor is how long a row lists each request by itself. A query whose rates need more assembles the tree.
const listedFor = model.DefaultWindow + model.ClockTolerance

// sealing says when the earlier turns of a tree are sealed.
type sealing struct {
	after int // The number of open facts that makes it worth it.
	keep  int // How many stay open at least, since the latest turns are those that late reports are about.
}

var defaultSealing = sealing{after: 1024, keep: 128}

// maxCutsTried bounds the work that is spent on a tree that cannot be sealed.
const maxCutsTried = 3

// dormantAfter is how long a tree has had no work when it is no longer expected to grow.
const dormantAfter = 24 * time.Hour

// errSealBroken means that a tree has to be read and assembled whole.
var errSealBroken = errors.New("new facts change what was sealed")

// factBuffers hold the facts of a tree while it is assembled.
var factBuffers = sync.Pool{New: func() any { return new([]fact.Fact) }}

// unpack appends the facts of the blocks that can be read, and counts the others.
func unpack(buffer []fact.Fact, blocks []storage.Block) (_ []fact.Fact, lost int) {
	facts, err := storage.Unpack(buffer, blocks)
	if err == nil {
		return facts, 0
	}
	for _, block := range blocks {
		facts, err = storage.Unpack(buffer, []storage.Block{block})
		if err != nil {
			lost++
			block.Content = nil // The numbers may have survived the text.
			facts, err = storage.Unpack(buffer, []storage.Block{block})
		}
		if err == nil {
			buffer = facts
		}
	}
	return buffer, lost
}

// withFacts decodes blocks for use, and counts those that are lost. If use panics, all are: a fault in
// assembling one tree must not stop every report. The facts are valid only until use returns.
func withFacts(blocks []storage.Block, use func([]fact.Fact)) (lost int) {
	buffer := factBuffers.Get().(*[]fact.Fact)
	defer factBuffers.Put(buffer)
	defer func() {
		if recover() != nil {
			lost = len(blocks)
		}
	}()

	*buffer, lost = unpack((*buffer)[:0], blocks)
	use(*buffer)
	return lost
}

// Assemble assembles all of a tree's blocks that can be read, and counts the others.
func Assemble(blocks []storage.Block, prices *pricing.Catalog) (tree *model.SessionTree, lost int) {
	tree = new(model.SessionTree)
	lost = withFacts(blocks, func(facts []fact.Fact) { tree = assemble.Assemble(facts, prices) })
	return tree, lost
}

// Summarize makes the summary of a tree within a range of time, for a query that no row answers.
// It counts the blocks that it leaves out.
func Summarize(
	blocks []storage.Block, prices *pricing.Catalog, within model.TimeRange, recentFrom model.Time,
) (summary *model.Summary, lost int) {
	summary = new(model.Summary)
	lost = withFacts(blocks, func(facts []fact.Fact) {
		assemble.Borrow(facts, prices, nil, func(x *assemble.Assembly) {
			own := new(model.Summary)
			addTurns(own, x.Tree, within, recentFrom)
			own.Finish()
			summary = own
		})
	})
	return summary, lost
}

// addTurns extends an unfinished summary, and its findings.
func addTurns(summary *model.Summary, tree *model.SessionTree, within model.TimeRange, recentFrom model.Time) {
	assemble.Extend(summary, tree, within, recentFrom)
	analysis.AddFindings(summary, tree, within)
}

// A treeIndexer makes the rows of trees, as of one moment and with one set of prices.
type treeIndexer struct {
	prices  *pricing.Catalog
	now     model.Time
	sealing sealing
}

// indexed is the outcome of indexing one tree.
type indexed struct {
	sums
	row    Row
	sealed *sealedTree // Set if more of the tree has been sealed.
}

// index makes a tree's row. It returns errSealBroken if the tree came with a seal that does not serve.
func (x treeIndexer) index(tree storage.Tree) (storage.Summary, error) {
	result := indexed{sums: sums{whole: new(model.Summary)}}
	err := errSealBroken
	lost := withFacts(tree.Blocks, func(facts []fact.Fact) {
		earlier := &sealedTree{open: facts}
		if tree.Seal != nil {
			earlier, err = decodeSealed(tree.Seal, facts)
			if err != nil {
				return
			}
		}
		result, err = x.update(earlier, tree.IsIndexed)
	})
	if tree.Seal != nil && (err != nil || lost > 0) {
		return storage.Summary{}, errSealBroken
	}

	result.row.Lost = lost
	summary := storage.Summary{
		Streams:  tree.Streams,
		Revision: tree.Revision,
		First:    result.whole.First,
		Last:     result.whole.Last,
		Tags:     tagsOf(result.whole),
	}
	if lost > 0 {
		summary.Tags = append(summary.Tags, DamagedTag)
	}
	if lost > 0 || len(result.whole.Sessions) > 0 {
		summary.Data = result.row.encode()
		summary.Usage = usageOf(summary.Data)
	}

	switch {
	case result.sealed != nil && lost == 0:
		summary.Seal = &storage.Seal{Mark: tree.Mark, Data: result.sealed.encode()}
	case tree.Seal == nil && tree.HadSeal:
		summary.Seal = new(storage.Seal)
	}
	return summary, nil
}

// usageOf decodes a row again when its usage is wanted. Until then the summary's
// own texts would keep all the facts of its tree in memory.
func usageOf(data []byte) func() []*model.SessionSummary {
	return func() []*model.SessionSummary {
		row, _ := ParseRow(data) // It has just been encoded.
		summary, _ := row.Whole(TotalsOnly)
		return summary.Sessions
	}
}

// update assembles the open part of a tree, and seals more of it if that has become large.
func (x treeIndexer) update(earlier *sealedTree, isGrowing bool) (result indexed, err error) {
	err = errSealBroken
	assemble.Borrow(earlier.open, x.prices, earlier.seal, func(assembly *assemble.Assembly) {
		result, err = x.summarize(earlier, assembly.Tree)
		if err != nil || len(earlier.open) < x.sealing.after {
			return
		}
		if isGrowing || x.now.Sub(result.whole.Last) < dormantAfter {
			result.sealed = x.seal(earlier, assembly, result.row)
		}
	})
	return result, err
}

func (x treeIndexer) summarize(earlier *sealedTree, open *model.SessionTree) (indexed, error) {
	all, err := earlier.extend(open, x.now.Add(-listedFor))
	if err != nil {
		return indexed{}, err
	}
	all.finish(x.now)
	return indexed{sums: all, row: all.row()}, nil
}

// seal seals an assembly at the latest cut that works, or returns nil. A cut works if an update
// from it, with nothing new, gives the very summary that the assembly gave.
func (x treeIndexer) seal(earlier *sealedTree, assembly *assemble.Assembly, want Row) *sealedTree {
	cuts := assembly.Cuts(x.sealing.keep)
	for _, cut := range cuts[:min(len(cuts), maxCutsTried)] {
		split := assembly.Split(cut)
		if split == nil {
			continue
		}
		recentFrom := x.now.Add(-listedFor)
		closed, err := earlier.extend(split.Sealed, recentFrom)
		if err != nil {
			return nil
		}
		closed.whole.DropRecent(recentFrom)
		if closed.afterGap != nil {
			closed.afterGap.DropRecent(recentFrom)
		}

		sealed := &sealedTree{seal: split.Seal, sums: closed.row(), open: split.Open}
		works := false
		assemble.Borrow(sealed.open, x.prices, sealed.seal, func(trial *assemble.Assembly) {
			got, err := x.summarize(sealed, trial.Tree)
			works = err == nil && got.row.whole.equals(want.whole)
		})
		if works {
			return sealed
		}
	}
	return nil
}
