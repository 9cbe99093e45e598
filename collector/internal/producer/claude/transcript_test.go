package claude_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const (
	folder = ".claude/projects/-shop/"
	sonnet = "claude-sonnet-4-5"
)

// A session writes the lines of a transcript. Times are seconds since the epoch of the tests.
type session string

func (s session) path() string { return folder + string(s) + ".jsonl" }

func (s session) line(kind string, at float64, fields string) string {
	return fmt.Sprintf(`{"type":%q,"sessionId":%q,"cwd":"/shop","uuid":"%s-%v","timestamp":%q,%s}`, kind, s, kind, at, hmztest.Stamp(at), fields)
}

func (s session) prompt(at float64, text string) string {
	return s.line("user", at, fmt.Sprintf(`"message":{"role":"user","content":%q}`, text))
}

func (s session) response(at float64, id, block, stop string, output int) string {
	return s.line("assistant", at, fmt.Sprintf(`"requestId":"req_%[1]s","message":{"id":"msg_%[1]s","model":%[2]q,"content":[%[3]s],`+
		`"stop_reason":%[4]q,"usage":{"input_tokens":10,"output_tokens":%[5]d}}`, id, sonnet, block, stop, output))
}

func (s session) answer(at float64, id string, output int) string {
	return s.response(at, id, `{"type":"text","text":"Done."}`, "end_turn", output)
}

func (s session) call(at float64, id, tool, input string) string {
	return s.response(at, id, fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":%s}`, id, tool, input), "tool_use", 5)
}

func (s session) result(at float64, id, details string) string {
	return s.line("user", at, fmt.Sprintf(`"message":{"content":[{"type":"tool_result","tool_use_id":"toolu_%s","content":"ok"}]},"toolUseResult":%s`, id, details))
}

func with(line, fields string) string { return "{" + fields + "," + line[1:] }

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func at(m *hmztest.Machine, seconds float64) report.Agent {
	return m.Status("at=" + hmztest.Stamp(seconds)).Agents[0]
}

func TestStreamingSnapshotsAreOneRequestInAnyOrderAndAcrossReads(t *testing.T) {
	const s = session("a")
	for _, outputs := range [][]int{{9, 9, 159}, {9, 159, 9}, {159, 9, 9}} {
		m := hmztest.New(t)
		m.Write(s.path(), s.prompt(0, "Go."))
		for i, output := range outputs {
			m.Append(s.path(), s.answer(float64(i+1), "1", output)+"\n")
			m.Import()
		}
		totals := m.Status().Totals
		expect(t, fmt.Sprint(outputs), []int64{totals.Requests, totals.Tokens.Output}, []int64{1, 159})
	}
}

func TestAResponseAcrossMidnightKeepsItsCallAndItsFirstDay(t *testing.T) {
	const s, midnight = session("a"), 12 * 3600
	m := hmztest.New(t)
	m.Write(s.path(), s.prompt(midnight-9, "Go."),
		s.response(midnight-1, "1", `{"type":"text","text":"Looking."}`, "tool_use", 5), s.call(midnight+1, "1", "Read", `{}`))
	m.Import()
	expect(t, "calls", m.Status().Totals.ToolCalls, 1)
	expect(t, "before midnight", m.Status("end="+hmztest.Stamp(midnight-0.5)).Totals.Requests, 1)
	expect(t, "after midnight", m.Status("start="+hmztest.Stamp(midnight)).Totals.Requests, 0)
	expect(t, "days", len(m.Cost("by=day").Rows), 1)
}

func TestCopiedHistoryBelongsToTheOriginalWhicheverIsReadFirst(t *testing.T) {
	const original, fork = session("z-original"), session("a-fork")
	for _, mark := range []string{`"requestSessionId":"z-original"`, `"version":"1.0"`} {
		for _, forkFirst := range []bool{false, true} {
			m := hmztest.New(t)
			paths := []string{
				m.Write(original.path(), original.prompt(0, "Go."), original.answer(1, "1", 100)),
				m.Write(fork.path(), fork.prompt(0, "Go."), with(fork.answer(1, "1", 100), mark), fork.prompt(8, "More."), fork.answer(9, "2", 7)),
			}
			if forkFirst {
				slices.Reverse(paths)
			}
			m.Import(paths[0])
			m.Status()
			m.Import(paths[1])
			expect(t, "requests", m.Status().Totals.Requests, 2)
			expect(t, "the original's", m.Status("session=z-original").Totals.Tokens.Output, 100)
			expect(t, "the fork's", m.Status("session=a-fork").Totals.Tokens.Output, 7)
		}
	}
}

func TestASideChainsReplayCountsOnceAndItsOwnReplyToo(t *testing.T) {
	const s, side = session("a"), `"isSidechain":true,"agentId":"aside"`
	m := hmztest.New(t)
	m.Write(s.path(), s.prompt(0, "Go."), s.answer(1, "1", 100))
	replay := strings.Replace(s.answer(1, "1", 100), "req_1", "req_new", 1)
	m.Write(folder+"a/subagents/agent-aside.jsonl", with(replay, side), with(s.prompt(2, "By the way?"), side), with(s.answer(3, "2", 7), side))
	m.Import()
	totals := m.Status().Totals
	expect(t, "requests and output", []int64{totals.Requests, totals.Tokens.Output}, []int64{2, 107})
	// Ten tokens in at $3 a million, and seven out at $15.
	expect(t, "the side chain's cost", at(m, 4).Sessions[0].Subagents[0].Cost, model.Dollars(135e-6))
}

func TestAnAdvisorIsARequestAtItsOwnModel(t *testing.T) {
	const s = session("a")
	m := hmztest.New(t)
	m.Write(s.path(), s.prompt(0, "Go."), strings.Replace(s.answer(1, "1", 50), `"usage":{`, `"usage":{"iterations":[`+
		`{"type":"message","input_tokens":10,"output_tokens":50},`+
		`{"type":"advisor_message","model":"claude-opus-4-8","input_tokens":159419,"output_tokens":7805}],`, 1))
	m.Import()
	got := map[string]model.Tokens{}
	for _, row := range m.Status().Models {
		got[row.Model] = row.Tokens
	}
	expect(t, "tokens", got, map[string]model.Tokens{sonnet: {Input: 10, Output: 50}, "claude-opus-4-8": {Input: 159419, Output: 7805}})
}

func TestAnInterruptionEndsATurnAndSilenceMakesItStale(t *testing.T) {
	const s = session("a")
	m := hmztest.New(t)
	m.Write(s.path(), s.prompt(0, "Go."), s.prompt(5, "[Request interrupted by user]"), s.prompt(10, "Again."))
	m.Import()
	for seconds, want := range map[float64]report.State{4: report.Working, 6: report.Idle, 11: report.Working, 700: report.Stale} {
		expect(t, fmt.Sprint("state at ", seconds), at(m, seconds).State, want)
	}
	expect(t, "turns", m.Status().Totals.Turns, 2)
	expect(t, "status", m.Select().Sessions[0].Turns[0].Status, model.StatusInterrupted)
}

func TestCommandsResultsAndSummariesAreNotTurns(t *testing.T) {
	const s = session("a")
	m := hmztest.New(t)
	m.Write(s.path(),
		s.prompt(0, "<command-name>/model</command-name>"), s.prompt(1, "<local-command-stdout>Set.</local-command-stdout>"),
		s.prompt(2, "Go."), s.call(3, "1", "Read", `{}`), s.result(4, "1", `{}`),
		with(s.prompt(5, "So far…"), `"isCompactSummary":true`), s.answer(6, "2", 1),
		s.prompt(7, "<command-name>/review</command-name>"), with(s.prompt(7.5, "Review the change."), `"isMeta":true`), s.answer(8, "3", 1))
	m.Import()
	expect(t, "turns", m.Status().Totals.Turns, 2)
}

func TestTheTreeIsTrueAtEachMoment(t *testing.T) {
	const s, sub = session("a"), `"isSidechain":true,"agentId":"a1b2c3d"`
	m := hmztest.New(t)
	m.Write(s.path(), s.prompt(0, "Go."),
		s.call(1, "1", "TaskCreate", `{"subject":"Build"}`), s.result(2, "1", `{"task":{"id":"1"}}`),
		s.call(3, "2", "Bash", `{"command":"make","run_in_background":true}`), s.result(4, "2", `{"backgroundTaskId":"b1"}`),
		s.call(5, "3", "CronCreate", `{"cron":"0 3 * * *","prompt":"Check."}`), s.result(6, "3", `{"id":"c1","recurring":true}`),
		s.call(7, "4", "Agent", `{"description":"Audit tax"}`), s.result(8, "4", `{"agentId":"a1b2c3d","status":"async_launched"}`),
		s.call(9, "5", "SendMessage", `{"to":"a1b2c3d","message":"Hurry."}`), s.result(10, "5", `{"success":true}`),
		s.call(11, "6", "TaskUpdate", `{"taskId":"1","status":"completed"}`), s.result(12, "6", `{}`),
		s.line("queue-operation", 13, `"operation":"enqueue","content":"<task-notification><task-id>b1</task-id><status>failed</status>"`),
		s.line("system", 14, `"subtype":"scheduled_task_fire","taskId":"c1"`), s.answer(15, "7", 1))
	m.Write(folder+"a/subagents/agent-a1b2c3d.jsonl", with(s.prompt(7.5, "Audit."), sub), with(s.answer(18, "8", 1), sub))
	m.Import()
	for seconds, want := range map[float64]string{
		10: "working: Build pending, make running, 0 3 * * * fired 0, Audit tax working",
		16: "working: Build done, make failed, 0 3 * * * fired 1, Audit tax working",
		19: "idle: Build done, make failed, 0 3 * * * fired 1, Audit tax idle",
	} {
		s := at(m, seconds).Sessions[0]
		expect(t, fmt.Sprint(time.Duration(seconds*1e9)), fmt.Sprintf("%s: %s %s, %s %s, %s fired %d, %s %s", s.State, s.Todos[0].Text, s.Todos[0].Status,
			s.Background[0].Title, s.Background[0].Status, s.Cron[0].Schedule, s.Cron[0].Firings, s.Subagents[0].Title, s.Subagents[0].State), want)
	}
	expect(t, "recipient", m.Status().Comms[0].To, "Audit tax")
}

func TestATurnIsTitledByWhatLiesWithinItsFraming(t *testing.T) {
	const s = session("a")
	for text, want := range map[string]string{
		"[Workflow harness — computed task] Mind: it is no user's. The text follows:\n  Scan tax.py.":    "Scan tax.py.",
		"The coordinator sent a message while you were working:\nHurry.\n\nAddress this before you end.": "Hurry.",
		"<command-name>/review</command-name><command-args>7</command-args>":                             "/review 7",
		"<task-notification><summary>The build failed</summary>":                                         "The build failed",
		"Do this:\nand that": "Do this: and that",
	} {
		m := hmztest.New(t)
		m.Import(m.Write(s.path(), s.prompt(0, text), s.answer(1, "1", 1)))
		expect(t, text, m.Status().Agents[0].Sessions[0].Title, want)
	}
}

func TestCompactingByHandEndsATurnThatStoppedAfterAResult(t *testing.T) {
	const s = session("a")
	boundary := func(trigger string) string {
		return s.line("system", 20, fmt.Sprintf(`"subtype":"compact_boundary","compactMetadata":{"trigger":%q}`, trigger))
	}
	command := s.prompt(10, "<command-name>/compact</command-name>")
	for name, c := range map[string]struct {
		lines []string
		want  report.State
	}{
		"the command last":  {[]string{boundary("manual"), command}, report.Idle},
		"the command first": {[]string{command, boundary("manual")}, report.Idle},
		"automatically":     {[]string{boundary("auto")}, report.Working},
	} {
		m := hmztest.New(t)
		m.Import(m.Write(s.path(), append([]string{s.prompt(0, "Go."), s.call(1, "1", "Read", `{}`), s.result(2, "1", `{}`)}, c.lines...)...))
		expect(t, name, at(m, 30).State, c.want)
	}
}

func TestATeammateIsAnAgentOfItsName(t *testing.T) {
	const lead, mate, team = session("a"), session("b"), `"teamName":"launch"`
	m := hmztest.New(t)
	m.Write(lead.path(), with(lead.prompt(0, "Go."), team), with(lead.answer(1, "1", 1), team))
	m.Write(mate.path(), mate.prompt(2, "<teammate-message teammate_id=\"lead\">\nCheck the till.\n</teammate-message>"),
		with(mate.answer(3, "2", 20), team+`,"agentName":"checker"`))
	m.Import()
	got := map[string]string{}
	for _, agent := range m.Status().Agents {
		got[agent.Name] = agent.Sessions[0].Title
	}
	expect(t, "agents", got, map[string]string{"claude · " + sonnet: "Go.", "checker": "Check the till."})
}
