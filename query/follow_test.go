package query_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/query"
)

// follow makes a machine's reader follow its store until the test ends.
func follow(t *testing.T, m *Machine) {
	go m.Reader.Follow(t.Context())
	synctest.Wait()
}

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

func TestAFollowerReadsWhatAPlainReaderDoes(t *testing.T) {
	for seed := range uint64(8) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			follower := New(t)
			plain := New(t)
			other := beside(t, follower)
			for _, m := range []*Machine{follower, plain, other} {
				m.SetClock(At(900))
			}
			follow(t, follower)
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
				for _, m := range []*Machine{plain, []*Machine{follower, other}[random.IntN(2)]} {
					m.Send(Attrs{"hmz.run.id": "r"}, span)
				}
				switch random.IntN(16) {
				case 0, 1, 2:
					time.Sleep(11 * time.Second)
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
					for _, m := range []*Machine{plain, follower} {
						m.Write("data/config.toml", "[prices.house-model]", fmt.Sprint("input = ", step),
							"output = 6", strings.Repeat("#", step))
					}
				}
				if random.IntN(4) > 0 {
					agrees(step, follower)
				}
			}
			agrees(-1, follower)
			time.Sleep(11 * time.Second)
			agrees(-2, other)
			time.Sleep(11 * time.Second)
			agrees(-3, follower)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watched counts the trees that are read whole and the summaries that are saved.
type watched struct {
	*sqlite.Store
	read, saved atomic.Int64
	meanwhile   func() // Happens once, between a query's refresh and its look at the summaries.
}

func (w *watched) Tree(ctx context.Context, stream storage.ID, depth storage.Depth) (storage.Tree, error) {
	w.read.Add(1)
	return w.Store.Tree(ctx, stream, depth)
}

func (w *watched) Save(ctx context.Context, recipe storage.IndexVersion, summaries []storage.Summary, mark int64) error {
	w.saved.Add(int64(len(summaries)))
	return w.Store.Save(ctx, recipe, summaries, mark)
}

func (w *watched) Summaries(ctx context.Context, recipe storage.IndexVersion, filter storage.Filter) iter.Seq2[storage.Summary, error] {
	if happen := w.meanwhile; happen != nil {
		w.meanwhile = nil
		happen()
	}
	return w.Store.Summaries(ctx, recipe, filter)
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
			follow(t, m)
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

func TestAFollowerReadsAGrowingTreeOnceAndSavesItLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := history(t)
		m.Status()
		other := beside(t, m)
		mine := &watched{Store: m.Store.(*sqlite.Store)}
		others := &watched{Store: other.Store.(*sqlite.Store)}
		m.UseStore(mine)
		other.UseStore(others)
		m.SetClock(At(100 * hour))
		follow(t, m)
		turns := m.Status().Totals.Turns
		expect := func(when string, read, saved int64) {
			t.Helper()
			if got := m.Status().Totals.Turns; got != turns || mine.read.Load() != read || mine.saved.Load() != saved {
				t.Fatalf("%s: %d turns, %d read, %d saved; want %d, %d, %d", when, got, mine.read.Load(),
					mine.saved.Load(), turns, read, saved)
			}
		}
		grow := func() {
			turns++
			m.Send(nil, Turn(fmt.Sprint("more", turns), "bot", "ee11", float64(turns+40)*hour, float64(turns+41)*hour))
		}
		for range 3 {
			grow()
			expect("while it grows", 1, 0)
		}
		time.Sleep(11 * time.Second)
		expect("a little later", 1, 1)
		if got := other.Status().Totals.Turns; got != turns || others.saved.Load() != 0 {
			t.Errorf("another process read %d turns of %d, and had to assemble %d trees", got, turns, others.saved.Load())
		}
		time.Sleep(time.Minute)
		grow()
		expect("after it was let go", 2, 1)
	})
}
