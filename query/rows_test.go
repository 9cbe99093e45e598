package query_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/storage"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// treeCounter counts the trees that are read whole.
type treeCounter struct {
	storage.Store
	read int
}

func (c *treeCounter) Tree(ctx context.Context, stream storage.ID, depth storage.Depth) (storage.Tree, error) {
	c.read++
	return c.Store.Tree(ctx, stream, depth)
}

func TestTheUsualRangesAreAnsweredFromRowsAlone(t *testing.T) {
	m := New(t)
	for i, start := range []float64{0, 5 * hour, 5*hour + 1200, 5*hour + 2400} {
		turn := Turn(fmt.Sprint(i), "coder", "s", start, start+60)
		m.Send(Attrs{"hmz.workspace": "/shop"}, turn, turn.Chat("claude-haiku-4-5", start+1, start+2, 0, 1<<i))
	}
	store := &treeCounter{Store: m.Store}
	m.UseStore(store)

	if got := m.Status("workspace=/shop").Totals; got.Tokens.Output != 14 || got.Turns != 3 {
		t.Errorf("the latest stretch has %+v", got)
	}
	byRows := m.Cost("start="+Stamp(5*hour+900), "by=session")
	if byRows.Totals.Tokens.Output != 12 || store.read > 0 {
		t.Errorf("since a quarter of an hour there is %+v, and %d trees were read", byRows.Totals, store.read)
	}

	byFacts := m.Cost("start="+Stamp(5*hour+901), "by=session")
	if diff := cmp.Diff(byFacts, byRows); diff != "" || store.read == 0 {
		t.Errorf("%d trees were read (-facts +rows):\n%s", store.read, diff)
	}
}
