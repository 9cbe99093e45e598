package query_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/query"
)

// beside is another process on the same store.
func beside(t *testing.T, m *Machine) *Machine {
	other := New(t)
	other.Env["HMZ_HOME"] = m.Env["HMZ_HOME"]
	other.Restart()
	return other
}

// scattered is the spans of some turns in any order. They make many small trees
// at first, which traces, sessions and subagents join as more arrive.
func scattered(random *rand.Rand) (spans []Span) {
	for i := range 8 {
		n := random.IntN(4)
		start := float64(100 * i)
		turn := Turn(fmt.Sprint("turn", i), fmt.Sprint("agent", n), fmt.Sprint("s", n), start, start+90)
		helper := turn.Subagent("helper", start+10, start+50).With(Attrs{"gen_ai.conversation.id": fmt.Sprint("sub", i)})
		spans = append(spans, turn.Opened(), turn, helper, turn.Chat("house-model", start, start+5, 1000, 100+i),
			helper.Chat("claude-sonnet-4-5", start+11, start+12, 500, i), helper.Tool("grep", "x", start+13, start+14))
	}
	random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
	return spans
}

func TestTwoProcessesOnOneStoreReadWhatOneAloneDoes(t *testing.T) {
	for seed := range uint64(8) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			first := New(t)
			plain := New(t)
			other := beside(t, first)
			for _, m := range []*Machine{first, plain, other} {
				m.SetClock(At(900))
			}
			agrees := func(step int, m *Machine) {
				selection := []string{"everywhere=true", "run=r", "active=true", "at=" + Stamp(450),
					"start=" + Stamp(300)}[random.IntN(5)]
				status := func(m *Machine) *report.Status {
					s, err := m.TryStatus(selection)
					if !errors.Is(err, query.ErrNotFound) { // The run may not have shown yet.
						must(t, err)
					}
					return s
				}
				got := status(m)
				want := status(plain)
				if diff := cmp.Diff(want, got,
					cmpopts.IgnoreFields(report.About{}, "Notes")) + cmp.Diff(plain.Cost("by=session"),
					m.Cost("by=session")); diff != "" {
					t.Fatalf("seed %d, step %d, %s (-plain +got):\n%s", seed, step, selection, diff)
				}
			}
			for step, span := range scattered(random) {
				for _, m := range []*Machine{plain, []*Machine{first, other}[random.IntN(2)]} {
					m.Send(Attrs{"hmz.run.id": "r"}, span)
				}
				switch random.IntN(16) {
				case 3, 4:
					agrees(step, other)
				case 5, 6:
					must(t, other.Store.Compact(t.Context()))
				case 7:
					for _, m := range []*Machine{plain, other} {
						_, err := m.Store.Prune(t.Context(),
							storage.Pruning{Before: model.TimeOf(At(200)), KeepCosts: step%2 == 0})
						must(t, err)
					}
				case 8:
					for _, m := range []*Machine{plain, first} {
						m.Write("data/config.toml", "[prices.house-model]", fmt.Sprint("input = ", step),
							"output = 6", strings.Repeat("#", step))
					}
				}
				if random.IntN(4) > 0 {
					agrees(step, first)
				}
			}
			agrees(-1, first)
			agrees(-2, other)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watched lets something happen in the middle of a query.
type watched struct {
	*sqlite.Store
	meanwhile func() // Happens once, between a query's refresh and its look at the summaries.
}

func (w *watched) Summaries(ctx context.Context, version storage.IndexVersion, filter storage.Filter) iter.Seq2[storage.Summary, error] {
	if happen := w.meanwhile; happen != nil {
		w.meanwhile = nil
		happen()
	}
	return w.Store.Summaries(ctx, version, filter)
}

func TestATreeThatAnotherProcessJoinsMidQueryIsNotCountedTwice(t *testing.T) {
	for i := range 4 { // The joined tree is named after one session or the other.
		synctest.Test(t, func(t *testing.T) {
			m := history(t)
			before := m.Status().Totals.Requests
			other := beside(t, m)
			mine := &watched{Store: m.Store.(*sqlite.Store)}
			m.UseStore(mine)
			m.SetClock(At(100 * hour))
			m.Status()
			turn := Turn("t", "a", "s", 0, 9)
			m.Send(nil, turn, turn.Chat("claude-sonnet-4-5", 1, 2, 10, 1))
			mine.meanwhile = func() {
				other.Send(nil, turn.Subagent("helper", 3, 4).With(Attrs{"gen_ai.conversation.id": fmt.Sprint("sub", i)}))
				other.Status()
			}
			if got := m.Status().Totals.Requests; got != before+1 {
				t.Errorf("got %d requests, want %d", got, before+1)
			}
		})
	}
}
