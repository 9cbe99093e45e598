package sqlite

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
)

// work is some calls of a session, each with about 400 bytes of text.
func work(session string, from, count int) (facts []fact.Fact) {
	words := strings.Fields("the test of a handler returns error when context is closed before request value and func package import nil")
	for i := from; i < from+count; i++ {
		random := rand.New(rand.NewPCG(uint64(storage.IDOf(session)), uint64(i)))
		f := storagetest.Call(session, i+2)
		f.Key = fmt.Sprintf("%016x", random.Uint64())
		for len(f.Content.Output) < 400 {
			f.Content.Output += words[random.IntN(len(words))] + " "
		}
		facts = append(facts, f)
	}
	return facts
}

const sessions, calls = 20, 400

// fill stores the same work in batches of a size, as agents that work at once send it.
func (h testStore) fill(batch int, afterEach func()) {
	for from := 0; from < calls; from += batch {
		var facts []fact.Fact
		for session := range sessions {
			facts = append(facts, work(fmt.Sprint(session), from, batch)...)
		}
		h.Append(facts...)
		afterEach()
	}
}

func (h testStore) perCall() int {
	h.truncateWAL()
	return len(h.file()) / (sessions * calls)
}

func TestSmallBatchesEndUpNearlyAsSmallAsLargeOnes(t *testing.T) {
	t.Parallel()
	large := openIn(t, t.TempDir())
	large.fill(calls, func() {})
	for _, every := range []int{1, 7, calls / 8} {
		h := openIn(t, t.TempDir())
		batches := 0
		h.fill(8, func() {
			batches++
			if batches%every == 0 {
				h.Must(h.s.Compact(t.Context()))
			}
		})
		h.Must(h.s.shrink(t.Context(), 0))
		h.Holds("7", work("7", 0, calls)...)
		if blocks := len(h.Tree("7").Blocks); blocks > 5 || h.perCall() > large.perCall()*5/4 {
			t.Errorf("compacted every %d batches: %d blocks and %d bytes a call, against %d",
				every, blocks, h.perCall(), large.perCall())
		}
	}
}

func TestCommandsCompactAStoreThatHasNoServer(t *testing.T) {
	t.Parallel()
	h := openIn(t, t.TempDir())
	h.Must(h.s.Append(t.Context(), slices.Repeat(storage.Pack(work("a", 0, 1)), compactOnCloseBlocks), nil))
	h.Must(h.s.Close())
	h.Equal("blocks", len(openIn(t, h.folder).Tree("a").Blocks) < 10, true)
}

func TestPruningFreesTheDisk(t *testing.T) {
	t.Parallel()
	for _, batch := range []int{8, calls} {
		h := openIn(t, t.TempDir())
		h.fill(batch, func() {})
		h.Refresh(1)
		full := h.perCall()
		for _, step := range []struct {
			keepCosts bool
			most      int
		}{{true, full / 2}, {false, full / 8}} {
			before := len(h.file())
			pruned, err := h.s.Prune(t.Context(), storage.Pruning{Before: storagetest.Day(2), KeepCosts: step.keepCosts})
			h.Must(err)
			h.Equal("pruned", pruned, storage.Pruned{Trees: sessions, Freed: int64(before - len(h.file()))})
			if h.perCall() > step.most {
				t.Errorf("batches of %d, %+v: %d bytes a call are left of %d", batch, step, h.perCall(), full)
			}
		}
	}
}
