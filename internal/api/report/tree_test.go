package report_test

import (
	"fmt"
	"testing"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestADeletedCronJobGoesSoonerThanOneThatHasDoneItsWork(t *testing.T) {
	m := New(t)
	turn := Turn("1", "actor", "a", 0, 200)
	m.Send(run, turn)
	for id, end := range map[string]string{"deleted": "stopped", "once": "done"} {
		m.Log(run, turn, "hmz.task", 1+float64(len(id)),
			Attrs{"hmz.task.id": id, "hmz.task.type": "cron", "hmz.task.status": "running"})
		m.Log(run, turn, "hmz.task", 10, Attrs{"hmz.task.id": id, "hmz.task.status": end})
	}
	for second, want := range map[float64]string{9: "[once running deleted running]",
		12: "[once done deleted stopped]", 13: "[once done]", 70: "[]"} {
		var jobs []string
		for _, job := range statusAt(m, second).Agents[0].Sessions[0].Cron {
			jobs = append(jobs, job.ID, job.Status)
		}
		expect(t, fmt.Sprint("second ", second), fmt.Sprint(jobs), want)
	}
}

func TestACallWithNoTitleDoesNotBorrowThePrompt(t *testing.T) {
	m := New(t)
	turn := Turn("1", "actor", "a", 0, 20).With(Attrs{"gen_ai.input.messages": `[{"role":"user","parts":[{"type":"text","content":"Go."}]}]`})
	m.Send(run, turn, turn.Tool("CronList", "", 5, 10))
	for second, want := range map[float64][]string{2: {"", "Go."}, 7: {"CronList", ""}} {
		a := statusAt(m, second).Agents[0]
		expect(t, fmt.Sprint("second ", second), []string{a.Tool, a.Doing}, want)
	}
}

func TestAFeedLeavesOutTheEndOfWhatNeverBeganAsATask(t *testing.T) {
	m := New(t)
	turn := Turn("1", "actor", "a", 0, 20)
	m.Send(run, turn)
	m.Log(run, turn, "hmz.task", 1, Attrs{"hmz.task.id": "b1", "hmz.task.type": "shell", "hmz.task.title": "Lint",
		"hmz.task.status": "running"})
	m.Log(run, turn, "hmz.task", 2, Attrs{"hmz.task.id": "b1", "hmz.task.status": "done"})
	m.Log(run, turn, "hmz.task", 3, Attrs{"hmz.task.id": "a5f140ba", "hmz.task.status": "done"})
	var texts []string
	for _, e := range m.Feed().Entries[1:] {
		texts = append(texts, e.Text)
	}
	expect(t, "entries", texts, []string{"Lint: running", "Lint: done"})
}

func TestLookingBackACallThatWentOnToEndIsNotStale(t *testing.T) {
	turn := Turn("1", "actor", "a", 0, 1300)
	build := turn.Tool("Bash", `{"command":"make"}`, 10, 1200)
	helper := turn.Subagent("helper", 5, 1250)
	neverEnds := build.Opened()
	neverEnds.End = 10
	for name, test := range map[string]struct {
		spans []Span
		want  string
	}{
		"a build":                {[]Span{turn, build}, "working"},
		"a build that fails":     {[]Span{turn, build.Failing()}, "working"},
		"a request":              {[]Span{turn, turn.Chat("gpt-5", 10, 1200, 5, 5)}, "working"},
		"a subagent's build":     {[]Span{turn, helper, helper.Tool("Bash", "{}", 10, 1200)}, "working"},
		"a call that never ends": {[]Span{turn, neverEnds}, "stale"},
		"no call":                {[]Span{turn}, "stale"},
	} {
		m := New(t)
		m.Send(run, test.spans...)
		expect(t, name, string(statusAt(m, 910).Agents[0].State), test.want)
	}
}
