package query_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/query"
)

const year = 365 * 86400

func TestWorkDatedInTheFutureHidesNothingAndDoesNotWork(t *testing.T) {
	m := New(t)
	m.SetClock(At(100))
	shop := Attrs{"hmz.workspace": "/shop"}
	ahead := Turn("1", "ahead", "a", year, year+9)
	present := Turn("2", "present", "b", 50, 90)
	m.Send(shop, ahead.Opened(), ahead.Chat("claude-sonnet-4-5", year, year+1, 0, 1000), present.Opened(),
		present.Chat("claude-sonnet-4-5", 60, 70, 0, 7))
	m.Send(Attrs{"hmz.run.id": "elsewhere"}, Turn("3", "soon", "c", 1800, 1809))
	for _, selection := range []string{"workspace=/shop", "here=/empty", "active=true"} {
		s := m.Status(selection)
		if s.State != report.Working || s.Totals.Tokens.Output != 7 {
			t.Errorf("%s is %s with %d tokens", selection, s.State, s.Totals.Tokens.Output)
		}
	}
	all := m.Status()
	if a := all.Agents[0]; a.Name != "ahead" || a.State != report.Stale || all.Totals.Juice != 7 {
		t.Errorf("%s is %s, and the juice %v", a.Name, a.State, all.Totals.Juice)
	}
	for _, warnings := range [][]string{all.Warnings, m.Status("workspace=/shop").Warnings, m.Cost().Warnings} {
		if !strings.Contains(fmt.Sprint(warnings), "dated in the future") {
			t.Errorf("the warnings are %q", warnings)
		}
	}
}

func TestClocksThatDisagreeAreAWarning(t *testing.T) {
	for offset, warned := range map[float64]bool{-300: true, -2: false, 10: false, 400: true} {
		m := New(t)
		boss := Turn("1", "boss", "s", 0, 60)
		m.Send(nil, boss, boss.Subagent("helper", offset, offset+20))
		for _, warnings := range [][]string{m.Explain().Warnings, m.Cost().Warnings} {
			if strings.Contains(fmt.Sprint(warnings), "clocks") != warned {
				t.Errorf("a subagent that begins at %v gives %q", offset, warnings)
			}
		}
	}
}

func TestAStallLastsAsLongAsTheSilenceHoweverItsWorkIsSelected(t *testing.T) {
	m := New(t)
	m.SetClock(At(5 * 3600))
	turn := Turn("1", "actor", "s", 0, 660)
	m.Send(Attrs{"hmz.workspace": "/shop"}, turn.Opened(), turn.Tool("Bash", "make", 240, 660).Opened())
	for selection, want := range map[string]time.Duration{
		"run=shop@": 5*time.Hour - 4*time.Minute, "workspace=/shop": 5*time.Hour - 4*time.Minute,
		"end=" + Stamp(3840): time.Hour,
	} {
		findings := m.Explain(selection).Findings
		if len(findings) != 1 || findings[0].Evidence.Seconds.String() != report.Seconds(want.Milliseconds()).String() {
			t.Errorf("%s: got %+v, want %v", selection, findings, want)
		}
	}
}

func TestAParameterGivenTwiceIsNotDropped(t *testing.T) {
	m := New(t)
	for i, run := range []string{"one", "two", "three"} {
		turn := Turn(run, "actor", run, 0, 9)
		m.Send(Attrs{"hmz.run.id": run}, turn, turn.Chat("claude-sonnet-4-5", 1, 2, 0, 1<<i))
	}
	if got := m.Cost("run=one", "cycle=th", "run=one").Totals.Tokens.Output; got != 5 {
		t.Errorf("two runs have %d tokens", got)
	}
	if _, err := m.TryStatus("start=1h", "since=2h"); !errors.Is(err, query.ErrInvalid) {
		t.Errorf("two starts give %v", err)
	}
}

func TestAFailureShowsOnTheSessionThatItsCommandRan(t *testing.T) {
	m := New(t)
	labels := Attrs{"hmz.run.id": "r", "hmz.launch.id": "l", "hmz.agent": "actor"}
	command := Turn("1", "actor", "l", 0, 30).With(Attrs{"hmz.launcher": true, "process.exit.code": 2}).Failing()
	turn := Turn("2", "actor", "s", 5, 20)
	m.Send(labels, command, turn, turn.Chat("claude-sonnet-4-5", 6, 7, 0, 1))
	status := m.Status()
	runs := m.Runs()
	explained := m.Explain()
	a := status.Agents[0]
	if got := fmt.Sprintln(a.State, a.ExitCode, len(a.Sessions), a.Sessions[0].ID, runs.Runs[0].State,
		explained.Findings[0].Evidence.ExitCode); got != "failed 2 1 s failed 2\n" {
		t.Errorf("got %s", got)
	}
	HoldToSchema(t, "status", status)
	HoldToSchema(t, "runs", runs)
	HoldToSchema(t, "explain", explained)
	if before := m.Status("at=" + Stamp(25)); before.State != report.Idle {
		t.Errorf("before it ended it was %s", before.State)
	}
}

func TestALongSessionKeepsItsNewestFindings(t *testing.T) {
	m := New(t)
	var spans []Span
	for i := range 60 {
		start := float64(100 * i)
		turn := Turn(fmt.Sprint(i), "actor", "s", start, start+50)
		spans = append(spans, turn)
		for call := range 5 {
			spans = append(spans, turn.Tool("Grep", fmt.Sprint("loop ", i), start+float64(call), start+float64(call)+1))
		}
	}
	m.Send(nil, spans...)
	findings := m.Explain().Findings
	if first, last := findings[0].Evidence.Subject,
		findings[len(findings)-1].Evidence.Subject; first != "Grep: loop 10" || last != "Grep: loop 59" {
		t.Errorf("they run from %s to %s", first, last)
	}
}
