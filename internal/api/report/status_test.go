package report_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api/report"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

const sonnet = "claude-sonnet-4-5"

var run = Attrs{"hmz.run.id": "r", "service.name": "loop"}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func statusAt(m *Machine, second float64, more ...string) *report.Status {
	return m.Status(append(more, "at="+Stamp(second))...)
}

func TestWhoseTurnItIsAtEachMoment(t *testing.T) {
	m := New(t)
	chat := Span{Trace: "f", ID: "chat", Name: "invoke_workflow chat", End: 100,
		Attrs: Attrs{"gen_ai.operation.name": "invoke_workflow"}}
	review := chat.Child("invoke_workflow review", 20, 40, chat.Attrs)
	m.Send(run, chat, review, Turn("1", "actor", "a", 1, 10), Turn("2", "reviewer", "b", 21, 30),
		Turn("3", "me", "c", 31, 35).With(Attrs{"hmz.person": true}), Turn("4", "actor", "d", 50, 60),
		Turn("5", "actor", "d", 61, 70))
	for second, want := range map[float64]string{
		5:   "actor working 4; [chat]; []",
		15:  "actor idle 0; [chat]; []",
		25:  "actor idle 0, reviewer working 4; [chat review]; [{actor reviewer 1}]",
		33:  "actor idle 0, reviewer idle 0; [chat review]; [{actor reviewer 1}]",
		200: "actor idle 0, reviewer idle 0; []; [{actor reviewer 1} {reviewer actor 1}]",
	} {
		s := statusAt(m, second)
		var agents, flows []string
		for _, a := range s.Agents {
			agents = append(agents, fmt.Sprint(a.Name, " ", a.State, " ", a.Seconds))
		}
		for _, f := range s.Flows {
			flows = append(flows, f.Name)
		}
		expect(t, fmt.Sprint("second ", second),
			fmt.Sprintf("%s; %v; %v", strings.Join(agents, ", "), flows, s.Handovers), want)
	}
	s := m.Status()
	expect(t, "sessions, turns, the actor's conversations",
		[]int64{s.Totals.Sessions, s.Totals.Turns, s.Agents[0].Conversations}, []int64{3, 4, 2})
}

func TestRunsDoNotHandOverToEachOther(t *testing.T) {
	m := New(t)
	m.Send(run, Turn("1", "actor", "a", 0, 10))
	m.Send(Attrs{"hmz.run.id": "other"}, Turn("2", "reviewer", "b", 11, 20))
	expect(t, "handovers", m.Status().Handovers, []report.Handover{})
}

func TestAnAgentTakesTheFirstStateOfItsSessions(t *testing.T) {
	m := New(t)
	asking := Turn("2", "actor", "b", 900, 900).Opened()
	m.Send(run, Turn("1", "actor", "a", 0, 0).Opened(), asking,
		asking.Child("ask", 920, 950, Attrs{"hmz.waiting": "may I?"}))
	for second, want := range map[float64]string{
		599: "working [working]", 600: "stale [stale]", 910: "working [working stale]",
		930: "waiting [waiting stale] may I?", 1551: "stale [stale stale]",
	} {
		a := statusAt(m, second).Agents[0]
		var states []report.State
		for _, s := range a.Sessions {
			states = append(states, s.State)
		}
		expect(t, fmt.Sprint("second ", second),
			strings.TrimSpace(fmt.Sprint(a.State, " ", states, " ", a.WaitingFor)), want)
	}
}

func TestRatesFollowTheWindowAndFallToZero(t *testing.T) {
	m := New(t)
	turn := Turn("1", "actor", "a", 0, 2000)
	m.Send(run, turn, turn.Chat(sonnet, 5, 10, 900, 100), turn.Chat(sonnet, 15, 20, 1700, 300),
		turn.Chat(sonnet, 990, 1000, 5000, 1000))
	for _, c := range []struct {
		second float64
		window string
		want   [3]float64
	}{
		{50, "300s", [3]float64{3000.0 / 50, 0.0138 / 50, 200}},
		{315, "300s", [3]float64{2000.0 / 300, 0.0096 / 300, 300}},
		{500, "300s", [3]float64{}},
		{1100, "1h", [3]float64{9000.0 / 1100, 0.0438 / 1100, 1400.0 / 3}},
		{2100, "20m", [3]float64{6000.0 / 1200, 0.03 / 1200, 1000}},
		{2100, "300s", [3]float64{}},
	} {
		// The clock and --at must agree, though one reads the cache and the other assembles anew.
		m.SetClock(At(c.second))
		statuses := []*report.Status{statusAt(m, c.second, "window="+c.window)}
		if c.second > 1000 {
			statuses = append(statuses, m.Status("window="+c.window))
		}
		for _, s := range statuses {
			r := s.Models[0].Rate
			for i, got := range []float64{r.TokensPerSecond, r.DollarsPerSecond, r.Juice} {
				if math.Abs(got-c.want[i]) > 1e-12 {
					t.Errorf("second %v over %s: got %+v, want %v", c.second, c.window, r, c.want)
				}
			}
		}
	}
}

// busy is a turn with one of everything that the tree shows.
func busy(m *Machine) {
	turn := Turn("1", "actor", "a", 0, 500)
	scout := turn.Subagent("scout", 10, 40)
	advisor := turn.Subagent("critic", 12, 14).With(Attrs{"hmz.advisor": true})
	m.Send(run, turn, turn.Chat(sonnet, 1, 2, 50_000, 100), scout, scout.Chat("claude-haiku-4-5", 11, 12, 1000, 0),
		scout.Subagent("digger", 15, 20),
		advisor, advisor.Chat("house-model", 12, 13, 10, 1), turn.Tool("Bash", `{"command":"make test"}`, 100, 200), turn.Tool("Bash", `{"command":"sleep 20"}`, 300, 320),
		turn.Chat(sonnet, 3, 4, 10, 10).With(Attrs{"hmz.purpose": "title", "hmz.outcome": "refused",
			"hmz.outcome.detail": "rejected:empty"}))
	task := func(in Span, at float64, id, kind, status string) {
		m.Log(run, in, "hmz.task", at, Attrs{"hmz.task.id": id, "hmz.task.type": kind, "hmz.task.title": id,
			"hmz.task.status": status})
	}
	m.Log(run, turn, "hmz.todos", 5, Attrs{"hmz.todos.items": `[{"text":"read","status":"done"},{"text":"mend","status":"running"}]`})
	m.Log(run, scout, "hmz.message", 16, Attrs{"hmz.message.to": "nobody", "hmz.message.text": "found it",
		"hmz.message.error": "no such agent"})
	task(scout, 30, "server", "shell", "running")
	task(scout, 150, "server", "shell", "failed")
	task(turn, 6, "nightly", "cron", "running")
	task(turn, 120, "nightly", "cron", "fired")
}

func outline(s *report.Session) string {
	parts := []string{strings.TrimSpace(fmt.Sprint(s.Type, " ", s.State, " ", s.Tool))}
	for _, sub := range append(s.Subagents, s.Advisors...) {
		parts = append(parts, "("+outline(&sub)+")")
	}
	for _, task := range append(s.Cron, s.Background...) {
		parts = append(parts, fmt.Sprint(task.Title, ":", task.Status, ":", task.Firings))
	}
	for _, call := range s.Running {
		parts = append(parts, fmt.Sprint(call.Title, ":", !call.Wakes.IsZero() && call.Wakes.Equal(At(320))))
	}
	return strings.Join(parts, " ")
}

func TestTheTreeGrowsAndAgesOut(t *testing.T) {
	m := New(t)
	busy(m)
	for second, want := range map[float64]string{
		17:  "working (scout working (digger working)) (critic idle) nightly:running:0",
		90:  "working (scout idle server:running:0) (critic idle) nightly:running:0",
		125: "working Bash (critic idle) nightly:running:1 server:running:0",
		160: "working Bash (critic idle) nightly:running:1 server:failed:0 make test:false",
		166: "working Bash (critic idle) nightly:running:1 make test:false",
		301: "working Bash (critic idle) nightly:running:1 sleep 20:true",
		600: "idle (critic idle) nightly:running:1",
	} {
		s := statusAt(m, second).Agents[0].Sessions[0]
		expect(t, fmt.Sprint("second ", second), outline(&s), want)
		expect(t, "todos", len(s.Todos), 2)
	}
	s := m.Status()
	a := s.Agents[0]
	expect(t, "context, and room left", []int64{a.Context, *a.ContextLeft}, []int64{50_000, a.Window - 50_000})
	expect(t, "the agent's cost and its session's own",
		[]any{a.Cost.Dollars(), a.IsFloor, a.Sessions[0].Cost.Dollars()}, []any{0.15268, true, 0.15168})
	expect(t, "sessions and subagents", []int64{s.Totals.Sessions, s.Totals.Subagents}, []int64{1, 2})
	expect(t, "comms", s.Comms, []report.Message{{At: At(16), From: "scout", To: "nobody", Text: "found it",
		Error: "no such agent"}})
}
