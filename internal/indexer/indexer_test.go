package indexer

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var lives = flag.Uint64("lives", 40, "how many session trees the property test tries")

var prices = pricing.NewCatalog(map[string]pricing.UserPrice{"large": {Input: new(3.0), Output: new(15.0), CacheRead: new(0.3)}}, nil)

// eager seals as soon as it can, so that most facts arrive close to a cut.
var eager = sealing{after: 12, keep: 1}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// differences compares a row with what assembling all the blocks at once gives, for both of its summaries.
func differences(t *testing.T, data []byte, blocks []storage.Block, now model.Time) string {
	row := new(Row)
	if len(data) > 0 {
		var err error
		row, err = ParseRow(data)
		must(t, err)
	}
	compare := func(got *model.Summary, err error, from model.Time) string {
		must(t, err)
		want, lost := Summarize(blocks, prices, model.TimeRange{From: from}, now.Add(-listedFor))
		if lost+row.Lost > 0 {
			t.Fatal("blocks were lost")
		}
		if len(want.Sessions)+len(got.Sessions) == 0 || encodeSummary(want).equals(encodeSummary(got)) {
			return ""
		}
		return cmp.Diff(want, got, cmpopts.EquateEmpty())
	}

	whole, err := row.Whole(Everything)
	diff := compare(whole, err, 0)
	if row.Gap != (Gap{}) {
		after, err := row.AfterGap(Everything)
		diff += compare(after, err, row.Gap.After+1) + compare(after, err, row.Gap.Before)
	}
	return diff
}

func TestIncrementalEqualsWhole(t *testing.T) {
	var updates, fromSeals int
	for seed := range *lives {
		l := newLife(seed, 20)
		x := treeIndexer{prices: prices, now: model.Time(epoch), sealing: eager}
		var blocks []storage.Block
		var seal []byte
		var covered int

		for step, batch := range l.batches() {
			blocks = append(blocks, storage.Pack(batch)...)
			x.now = x.now.Add(time.Minute)
			summary, err := x.index(storage.Tree{Blocks: blocks[covered:], Seal: seal, IsIndexed: true})
			updates++
			if errors.Is(err, errSealBroken) {
				seal = nil
				covered = 0
				summary, err = x.index(storage.Tree{Blocks: blocks, IsIndexed: true})
			} else if seal != nil {
				fromSeals++
			}
			must(t, err)

			if diff := differences(t, summary.Data, blocks, x.now); diff != "" {
				t.Fatalf("seed %d (habits %b), step %d (-whole +incremental):\n%s", seed, l.habits, step, diff)
			}
			if summary.Seal != nil {
				seal = summary.Seal.Data
				covered = len(blocks)
			}
		}
	}
	t.Logf("%d of %d updates began from a seal", fromSeals, updates)
	if fromSeals < updates/2 {
		t.Error("too few did for the test to mean much")
	}
}

// A counting store counts the facts that the indexer reads, and can refuse to save.
type counting struct {
	storage.Store
	read    int
	refuses bool
}

func (c *counting) count(tree storage.Tree) {
	facts, _ := unpack(nil, tree.Blocks)
	c.read += len(facts)
}

func (c *counting) Tree(ctx context.Context, stream storage.ID, depth storage.Depth) (storage.Tree, error) {
	tree, err := c.Store.Tree(ctx, stream, depth)
	c.count(tree)
	return tree, err
}

func (c *counting) Updates(ctx context.Context, version storage.IndexVersion, streams []storage.ID) iter.Seq2[storage.Tree, error] {
	return func(yield func(storage.Tree, error) bool) {
		for tree, err := range c.Store.Updates(ctx, version, streams) {
			c.count(tree)
			if !yield(tree, err) {
				return
			}
		}
	}
}

func (c *counting) Save(ctx context.Context, version storage.IndexVersion, rows []storage.Summary, checkpoint int64) error {
	if c.refuses {
		return errors.New("the disk is full")
	}
	return c.Store.Save(ctx, version, rows, checkpoint)
}

func openStore(t *testing.T, folder string) storage.Store {
	store, err := sqlite.Open(t.Context(), folder)
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func indexerOn(store storage.Store, sealing sealing) *Indexer {
	x := New(store, func() *pricing.Catalog { return prices })
	x.now = func() time.Time { return time.Unix(0, epoch) }
	x.sealing = sealing
	return x
}

func TestRowsEqualTheLogThroughRestartsMergesAndFailedSaves(t *testing.T) {
	for seed := range uint64(6) {
		l := newLife(seed, 20)
		folder := t.TempDir()
		store := openStore(t, folder)
		for step, batch := range l.batches() {
			must(t, store.Append(t.Context(), storage.Pack(batch), nil))
			switch l.IntN(12) {
			case 0:
				must(t, store.Compact(t.Context()))
			case 1:
				must(t, store.Close())
				store = openStore(t, folder)
			case 2, 3, 4, 5:
				continue
			}

			index, err := indexerOn(&counting{Store: store, refuses: l.IntN(8) == 0}, eager).CatchUp(t.Context())
			must(t, err)
			seen := map[storage.ID]bool{}
			for row, err := range index.Rows(t.Context(), storage.Filter{}) {
				must(t, err)
				tree, err := store.Tree(t.Context(), row.Streams[0], storage.MetadataOnly)
				must(t, err)
				if diff := differences(t, row.Data, tree.Blocks, model.Time(epoch)); diff != "" || seen[tree.Streams[0]] {
					t.Fatalf("seed %d, step %d: a tree has two rows, or a wrong one (-log +row):\n%s", seed, step, diff)
				}
				seen[tree.Streams[0]] = true
			}
		}
	}
}

// plainTurn is a prompt and its answer, a minute after the turn before.
func plainTurn(number int) []fact.Fact {
	start := epoch + int64(number)*int64(time.Minute)
	turn := fact.Fact{Kind: fact.Turn, Key: fmt.Sprint("turn", number), Session: "s", Start: start}
	request := fact.Fact{
		Kind: fact.Request, Key: fmt.Sprint("request", number), ParentKey: turn.Key, Session: "s", Model: "large",
		Start: start, End: start + 1e9, Flags: fact.Final | fact.HasUsage, Tokens: model.Tokens{Output: 1},
	}
	if number%2 == 1 { // Nor does an id that is reused tie a turn to the earlier ones.
		request.Alias = "relay"
		request.Flags |= fact.IssuedAlias
	}
	return []fact.Fact{turn, request}
}

func TestOneMoreTurnReadsNoEarlierOnes(t *testing.T) {
	const turns = 3000
	store := &counting{Store: openStore(t, t.TempDir())}
	var unsent []fact.Fact
	for number := range turns + 3 {
		unsent = append(unsent, plainTurn(number)...)
		if number < turns-1 {
			continue
		}
		must(t, store.Append(t.Context(), storage.Pack(unsent), nil))
		unsent = nil
		must(t, store.Compact(t.Context()))
		store.read = 0
		index, err := indexerOn(store, defaultSealing).CatchUp(t.Context())
		must(t, err)
		if since := 2 * (number - turns + 1); number >= turns && store.read != since {
			t.Errorf("turn %d read %d facts, and %d have come since the seal", number, store.read, since)
		}
		for row, err := range index.Rows(t.Context(), storage.Filter{}) {
			must(t, err)
			tree, err := store.Tree(t.Context(), row.Streams[0], storage.MetadataOnly)
			must(t, err)
			if diff := differences(t, row.Data, tree.Blocks, model.Time(epoch)); diff != "" {
				t.Fatal(diff)
			}
		}
	}
}
