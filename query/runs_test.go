package query_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/query"
)

// spend records a session of one turn of a minute, with some tokens of output.
func spend(m *Machine, labels Attrs, start float64, output int) {
	name := fmt.Sprint(labels, start)
	turn := Turn(name, "actor", name, start, start+60)
	m.Send(labels, turn, turn.Chat("claude-sonnet-4-5", start, start+5, 0, output))
}

func in(folder string) Attrs { return Attrs{"hmz.workspace": folder} }

func expectOutput(t *testing.T, m *Machine, id string, want int64) {
	t.Helper()
	status, err := m.TryStatus("run=" + id)
	if err != nil {
		t.Fatalf("%s: %v", id, err)
	}
	if got := status.Totals.Tokens.Output; got != want {
		t.Errorf("%s names %s, with %d tokens, want %d", id, status.Selection, got, want)
	}
}

func TestNoTwoRunsShareAnID(t *testing.T) {
	m := New(t)
	spend(m, in("/a/shop"), 0, 1)
	taken := m.Runs().Runs[0].ID
	spend(m, in("/b/shop"), 0, 2)
	spend(m, Attrs{"service.name": "shop"}, 0, 4)
	spend(m, Attrs{"hmz.run.id": taken}, 0, 8)
	spend(m, Attrs{"hmz.run.id": taken + "-run"}, 0, 16)

	runs := m.Runs().Runs
	if len(runs) != 5 {
		t.Fatalf("got %d runs", len(runs))
	}
	for _, run := range runs {
		expectOutput(t, m, run.ID, run.Tokens.Output)
	}
	expectOutput(t, m, taken, 1)
	_, err := m.TryStatus("run=shop@20261201-120000")
	if !errors.Is(err, query.ErrInvalid) || !strings.Contains(err.Error(), taken) {
		t.Errorf("an id without its hash that fits three gives %v", err)
	}
}

func TestAnIDGoesOnNamingItsRun(t *testing.T) {
	for name, id := range map[string]string{"whole": "shop@20261201-120000-" + hashOf("/a/shop"), "format 1": "shop@20261201-120000"} {
		t.Run(name, func(t *testing.T) {
			m := New(t)
			spend(m, in("/a/shop"), 0, 1)
			spend(m, in("/a/shop"), -4*hour, 2)
			spend(m, in("/a/shop"), 1.5*hour, 4)
			expectOutput(t, m, id, 5)

			spend(m, in("/a/shop"), -0.5*hour, 8) // Earlier work.
			expectOutput(t, m, id, 13)
			spend(m, in("/a/shop"), -2.2*hour, 16) // It joins two stretches.
			expectOutput(t, m, id, 31)
			spend(m, in("/b/shop"), -30, 32) // A namesake is at work at that moment.
			m.Restart()
			expectOutput(t, m, id, 31)

			for i := range 40 { // It goes on for days.
				spend(m, in("/a/shop"), (3+1.5*float64(i))*hour, 100)
			}
			expectOutput(t, m, id, 4031)
			prune(t, m, hour)
			expectOutput(t, m, id, 4004)
			for _, step := range []struct {
				before float64
				want   int64
			}{{10 * hour, 3500}, {2 * hour, 3500}, {40 * hour, 1500}} {
				prune(t, m, step.before)
				m.Restart()
				expectOutput(t, m, id, step.want)
			}

			spend(m, in("/a/shop"), 70*hour, 1)
			prune(t, m, 69*hour)
			if status, err := m.TryStatus("run=" + id); !errors.Is(err, query.ErrNotFound) {
				t.Errorf("once all of it is pruned it gives %v, %v", status, err)
			}
		})
	}
}

func hashOf(folder string) string {
	return model.Group{Kind: model.GroupWorkspace, Name: folder}.Hash()
}

func prune(t *testing.T, m *Machine, before float64) {
	t.Helper()
	pruning := storage.Pruning{Before: model.TimeOf(At(before))}
	if err := m.Reader.KeepIDs(t.Context(), pruning); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Store.Prune(t.Context(), pruning); err != nil {
		t.Fatal(err)
	}
}

func TestAnIDFollowsItsWorkIntoARun(t *testing.T) {
	m := New(t)
	turn := Turn("1", "actor", "s", 0, 60)
	m.Send(in("/shop"), turn, turn.Chat("claude-sonnet-4-5", 1, 2, 0, 1))
	id := m.Runs().Runs[0].ID
	m.Send(Attrs{"hmz.workspace": "/shop", "hmz.run.id": "nightly"}, turn.Chat("claude-sonnet-4-5", 3, 4, 0, 2))
	if status := m.Status("run=" + id); status.Selection != "nightly" || status.Totals.Tokens.Output != 3 {
		t.Errorf("%s names %s, with %+v", id, status.Selection, status.Totals.Tokens)
	}
}

func TestAnIDFindsASessionThatLastsForMonths(t *testing.T) {
	m := New(t)
	for i, start := range []float64{0, 50 * 24 * hour, 100 * 24 * hour} {
		turn := Turn(fmt.Sprint(i), "actor", "s", start, start+60)
		m.Send(in("/shop"), turn, turn.Chat("claude-sonnet-4-5", start, start+1, 0, 1<<i))
	}
	for i, run := range m.Runs().Runs {
		expectOutput(t, m, run.ID, 4>>i)
	}
}

func TestARunIsListedWholeInEachOfItsWorkspaces(t *testing.T) {
	m := history(t)
	find := func(pairs ...string) string {
		runs := m.Runs(pairs...).Runs
		i := slices.IndexFunc(runs, func(r report.Run) bool { return r.ID == "nightly-2" })
		if i < 0 {
			t.Fatalf("%q does not list it", pairs)
		}
		text, _ := json.Marshal(runs[i])
		return string(text)
	}
	want := find()
	if !strings.Contains(want, `"workspaces":["/library","/shop"]`) {
		t.Errorf("got %s", want)
	}
	for _, folder := range []string{"/shop", "/library"} {
		workspace := "workspace=" + folder
		for _, got := range []string{find(workspace, "all=true"), find(workspace, "all=true", "filter=true", "agent=reviewer")} {
			if got != want {
				t.Errorf("%s lists\n%s, want\n%s", folder, got, want)
			}
		}
		if got := m.Status(workspace); got.Selection != "nightly-2" || got.Totals.Turns != 2 {
			t.Errorf("the status of %s is that of %s, with %d turns", folder, got.Selection, got.Totals.Turns)
		}
		if rows := m.Cost(workspace, "all=true", "by=run").Rows; rows[len(rows)-1].Keys["run"] != "nightly-2" {
			t.Errorf("the cost of %s is %v", folder, rows)
		}
	}
}

func TestARunHasOneStartAndLengthInEveryView(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := New(t)
		labels := in("/shop")
		if seed%3 == 0 {
			labels["hmz.run.id"] = "nightly"
		}
		isResumed := seed%2 == 1
		start := 0.0
		for i := range 5 {
			start += []float64{400, 3 * hour}[random.IntN(2)]
			session := fmt.Sprint(i)
			if isResumed {
				session = "one"
			}
			turn := Turn(fmt.Sprint(i), "actor", session, start, start+60)
			turn.Open = i == 4 && random.IntN(2) == 0
			m.Send(labels, turn, turn.Chat("claude-sonnet-4-5", start+1, start+5, 10, 10),
				turn.Tool("Bash", "make", start+6, start+7+float64(random.IntN(120))))
			if random.IntN(2) == 0 {
				m.Log(labels, turn, "hmz.message", start+200, Attrs{"hmz.message.to": "other"})
			}
		}
		m.SetClock(At(start + 300))

		for i, run := range m.Runs().Runs {
			selection := "run=" + run.ID
			want := fmt.Sprint(run.Started, " for ", run.LastSeen.Sub(run.Started))
			expect := func(view string, start time.Time, length time.Duration) {
				if got := fmt.Sprint(start, " for ", length); got != want {
					t.Errorf("seed %d: %s is listed from %s, but %s has %s", seed, run.ID, want, view, got)
				}
			}
			alone := m.Runs(selection).Runs[0]
			expect("its own list", alone.Started, alone.LastSeen.Sub(alone.Started))
			status := m.Status(selection)
			expect("the status", status.Started, status.LastSeen.Sub(status.Started))
			explained := m.Explain(selection)
			expect("the explanation", explained.Started, time.Duration(explained.Wall)*time.Millisecond)
			if i == 0 {
				newest := m.Status("workspace=/shop")
				expect("the folder's status", newest.Started, newest.LastSeen.Sub(newest.Started))
			}
			// A trace draws open work up to now, and what trails a turn of a session that a later stretch resumes.
			if run.State == report.Idle && (!isResumed || run.Kind == model.GroupRun) {
				first, last := traceBounds(t, m, selection)
				expect("the trace", first, last.Sub(first))
			}
		}
	}
}

func traceBounds(t *testing.T, m *Machine, selection string) (first, last time.Time) {
	t.Helper()
	var file bytes.Buffer
	if _, err := m.WriteTrace(&file, selection, "format=json"); err != nil {
		t.Fatal(err)
	}
	var trace struct {
		TraceEvents []struct {
			Ph      string
			Ts, Dur float64
		}
	}
	if err := json.Unmarshal(file.Bytes(), &trace); err != nil {
		t.Fatal(err)
	}
	earliest := math.Inf(1)
	latest := 0.0
	for _, event := range trace.TraceEvents {
		if event.Ph == "X" {
			earliest = min(earliest, event.Ts)
			latest = max(latest, event.Ts+event.Dur)
		}
	}
	return time.UnixMicro(int64(earliest)).UTC(), time.UnixMicro(int64(latest)).UTC()
}
