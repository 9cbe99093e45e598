package query_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/query"
)

const hour = 3600

// history has two runs in /shop, three stretches in /blog of which the last two
// share a session, and a service with no workspace.
func history(t *testing.T) *Machine {
	m := New(t)
	m.SetClock(At(100 * hour))
	work := func(labels Attrs, agent, session string, start float64) {
		turn := Turn(fmt.Sprint(session, start), agent, session, start, start+60)
		helper := turn.Subagent("helper", start+10, start+20)
		m.Send(labels, turn, turn.Chat("claude-sonnet-4-5", start, start+5, 1000, 100), helper,
			helper.Tool("grep", "x", start+11, start+12))
	}
	work(Attrs{"hmz.workspace": "/shop", "hmz.run.id": "nightly"}, "actor", "aa11", 0)
	work(Attrs{"hmz.workspace": "/shop", "hmz.run.id": "nightly-2"}, "actor", "aa22", 1*hour)
	work(Attrs{"hmz.workspace": "/library", "hmz.run.id": "nightly-2"}, "reviewer", "bb11", 9*hour)
	work(Attrs{"hmz.workspace": "/blog"}, "writer", "cc11", 2*hour)
	work(Attrs{"hmz.workspace": "/blog"}, "writer", "cc22", 20*hour)
	work(Attrs{"hmz.workspace": "/blog"}, "writer", "cc22", 30*hour)
	work(Attrs{"hmz.workspace": "/blog"}, "editor", "dd11", 31.5*hour)
	work(Attrs{"hmz.workspace": "/blog"}, "editor", "dd22", 33*hour)
	work(Attrs{"service.name": "bot"}, "bot", "ee11", 40*hour)
	return m
}

func TestSelection(t *testing.T) {
	m := history(t)
	for selection, want := range map[string]string{
		"here=/shop":                              "nightly-2: 2 turns of [actor reviewer]",
		"workspace=/blog":                         "blog@20261202-180000-rr74zx: 3 turns of [editor writer]",
		"here=/elsewhere":                         "bot@20261203-040000-k5yzet: 1 turns of [bot]",
		"workspace=/elsewhere":                    "/elsewhere: 0 turns of []",
		"here=/blog all=true":                     "/blog: 5 turns of [editor writer]",
		"here=/shop all=true":                     "/shop: 2 turns of [actor]",
		"everywhere=true":                         "everything: 9 turns of [actor bot editor reviewer writer]",
		"run=nightly":                             "nightly: 1 turns of [actor]",
		"cycle=nightly-":                          "nightly-2: 2 turns of [actor reviewer]",
		"run=blog@20261202-08":                    "blog@20261202-080000-rr74zx: 1 turns of [writer]",
		"session=aa,dd1":                          "session aa, dd1: 3 turns of [actor editor]",
		"here=/blog agent=editor":                 "blog@20261202-180000-rr74zx: 2 turns of [editor]",
		"here=/blog at=" + Stamp(25*hour):         "blog@20261202-080000-rr74zx: 1 turns of [writer]",
		"here=/blog end=" + Stamp(3*hour):         "blog@20261201-140000-rr74zx: 1 turns of [writer]",
		"start=2026-12-02 end=2026-12-02":         "everything: 4 turns of [editor writer]",
		"session=cc22 start=" + Stamp(20*hour+30): "session cc22: 1 turns of [writer]",
		"active=true":                             "bot@20261203-040000-k5yzet: 1 turns of [bot]",
	} {
		s := m.Status(strings.Fields(selection)...)
		var agents []string
		for _, a := range s.Agents {
			agents = append(agents, a.Name)
		}
		if got := fmt.Sprintf("%s: %d turns of %v", s.Selection, s.Totals.Turns, slices.Compact(agents)); got != want {
			t.Errorf("%s\n got %s\nwant %s", selection, got, want)
		}
		if s.Totals.Subagents != s.Totals.Turns || s.Totals.Requests != s.Totals.Turns ||
			s.Totals.ToolCalls != s.Totals.Turns {
			t.Errorf("%s: every turn has a subagent, a request and a call, but got %+v", selection, s.Totals)
		}
	}
}

func TestActiveSelectsEveryRunThatIsGoingOn(t *testing.T) {
	m := history(t)
	m.Send(Attrs{"hmz.run.id": "open"}, Turn("x", "slow", "x", 99*hour, 99*hour).Opened())
	m.Send(Attrs{"hmz.workspace": "/blog"}, Turn("y", "quick", "y", 100*hour-90, 100*hour-60))
	if s := m.Status("active=true"); len(s.Agents) != 2 || s.Totals.Turns != 2 {
		t.Errorf("got %d agents and %d turns, want quick and slow with one each", len(s.Agents), s.Totals.Turns)
	}
}

func TestASelectionThatStraysSaysSo(t *testing.T) {
	m := history(t)
	for selection, want := range map[string]string{
		"here=/elsewhere":      "nothing was recorded in /elsewhere; this is the newest work anywhere",
		"workspace=/elsewhere": "~/.claude/projects",
	} {
		if notes := m.Status(selection).Notes; len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("%s: the notes are %q, want %q", selection, notes, want)
		}
	}
}

func TestWrongSelectionsAreRefused(t *testing.T) {
	m := history(t)
	for selection, want := range map[string]error{
		"run=night": query.ErrInvalid, "run=daily": query.ErrNotFound, "session=aa,zz": query.ErrNotFound,
		"run=nightly everywhere=true": query.ErrInvalid, "start=soon": query.ErrInvalid,
		"start=1h end=2h": query.ErrInvalid,
		"window=0":        query.ErrInvalid, "tz=Mars/Olympus": query.ErrInvalid, "everywhere=maybe": query.ErrInvalid,
	} {
		if _, err := m.TryStatus(strings.Fields(selection)...); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", selection, err, want)
		}
	}
}

func TestRunsListsEachStretchUnderAnIDThatSelectsIt(t *testing.T) {
	m := history(t)
	var ids []string
	for _, run := range m.Runs().Runs {
		ids = append(ids, run.ID)
		if s := m.Status("run=" + run.ID); s.Totals.Turns != run.Turns || *s.Totals.Cost != *run.Cost ||
			!s.Started.Equal(run.Started) {
			t.Errorf("%s is listed as %+v, but selects %+v from %v", run.ID, run, s.Totals, s.Started)
		}
	}
	want := []string{"bot@20261203-040000-k5yzet", "blog@20261202-180000-rr74zx", "blog@20261202-080000-rr74zx", "nightly-2",
		"blog@20261201-140000-rr74zx", "nightly"}
	if !slices.Equal(ids, want) {
		t.Errorf("got %q, want %q", ids, want)
	}
}

func TestAReaderSeesWhatAnotherProcessWroteAndSummedUp(t *testing.T) {
	m := history(t)
	other := beside(t, m)
	for turns := int64(9); turns < 12; turns++ {
		if s, err := other.TryStatus(); err != nil || s.Totals.Turns != turns {
			t.Fatalf("got %+v, %v; want %d turns", s, err, turns)
		}
		m.Send(nil, Turn(fmt.Sprint("more", turns), "bot", "ee11", float64(turns+40)*hour, float64(turns+41)*hour))
		m.Status()
	}
}

func TestANewPriceRepricesHistoryWithoutARestart(t *testing.T) {
	m := New(t)
	turn := Turn("t", "a", "s", 0, 9)
	m.Send(nil, turn, turn.Chat("house-model", 1, 2, 1_000_000, 500_000))
	if s := m.Status(); s.Models[0].Cost != nil || !s.Totals.IsFloor || len(s.Warnings) != 1 ||
		!strings.HasPrefix(s.Warnings[0], "house-model has no price") {
		t.Fatalf("before it has a price: %+v, %q", s.Models, s.Warnings)
	}
	m.Write("data/config.toml", "[prices.house-model]", "input = 2", "output = 6")
	if s := m.Status(); s.Totals.Cost.Dollars() != 5 || s.Totals.IsFloor || len(s.Warnings) != 0 {
		t.Errorf("once it has one: %+v, %q", s.Totals, s.Warnings)
	}
}
