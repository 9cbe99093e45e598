package hook_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hmz/hmz/internal/process"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// A session is Claude Code in a turn that runs one long command.
type session struct {
	*Machine
	t      *testing.T
	fleet  *control.Fleet
	cli    *hook.CLI
	caller process.Process
}

const push = `"tool_name":"Bash","tool_input":{"command":"git push"}`

func prompt(session string, at float64) string {
	return fmt.Sprintf(`{"type":"user","sessionId":%q,"uuid":"%s%v","timestamp":%q,"cwd":"/shop","turnOrigin":"human",`+
		`"message":{"role":"user","content":"Push."}}`, session, session, at, Stamp(at))
}

func begin(t *testing.T) *session {
	m := New(t)
	m.SetClock(At(100))
	m.Import(m.Write(".claude/projects/-shop/s.jsonl", prompt("s", 0),
		fmt.Sprintf(`{"type":"assistant","sessionId":"s","uuid":"a","timestamp":%q,"message":{"id":"m","model":"claude-sonnet-4-5","role":"assistant","stop_reason":"tool_use",`+
			`"usage":{"output_tokens":1},"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"git push"}}]}}`, Stamp(2))))
	return &session{Machine: m, t: t, fleet: m.Fleet(), cli: hook.Claude}
}

// call is one call of the hook, with what it picks out recorded. It returns what it prints.
func (s *session) call(at float64, event string, fields ...string) string {
	s.t.Helper()
	common := fmt.Sprintf(`{"session_id":"s","hook_event_name":%q,"prompt_id":"first"`, event)
	p, err := s.cli.Read(strings.NewReader(strings.Join(append([]string{common}, fields...), ",")+"}"), At(at))
	if err != nil {
		s.t.Fatal(err)
	}
	reply, record := hook.Call{CLI: s.cli, Settings: s.Settings, Payload: p, Caller: func() process.Process { return s.caller }}.Answer()
	reply.Mailbox = ""
	if body, _ := json.Marshal(record); record != nil {
		open := func(context.Context) (*gateway.Store, error) {
			return &gateway.Store{Collector: s.Collector, Close: func() error { return nil }}, nil
		}
		if err := hook.Record(s.t.Context(), s.Reloader, open, s.cli.Name, bytes.NewReader(body)); err != nil {
			s.t.Fatal(err)
		}
	}
	printed, _ := json.Marshal(reply)
	return string(printed)
}

func (s *session) targets() []control.Target {
	targets, err := s.fleet.Targets(control.Members(s.Select("session=s")))
	if err != nil || len(targets) != 1 {
		s.t.Fatalf("the targets are %v (%v)", targets, err)
	}
	return targets
}

// queue leaves a message or, with none, a stop, and gives up waiting for the hook at once.
func (s *session) queue(text string) {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	var report *control.Report
	if text != "" {
		cancel()
		report, _ = s.fleet.Send(ctx, s.targets(), text)
	} else {
		report, _ = s.fleet.Stop(ctx, s.targets(), control.StopOptions{Reason: "enough"})
	}
	if report.Summary != "0 succeeded, 1 queued" {
		s.t.Fatalf("before any hook is called, the report is %+v", report)
	}
}

func (s *session) expect(got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func (s *session) states(moments ...float64) (states string) {
	for _, at := range moments {
		states += string(s.Status("at="+Stamp(at)).State) + " "
	}
	return strings.TrimSpace(states)
}

func TestAWaitLastsFromTheQuestionUntilTheToolBegins(t *testing.T) {
	s := begin(t)
	s.call(3, "PermissionRequest", push)
	s.expect(string(s.Status().State), string(report.Waiting))
	s.call(50, "PostToolUse", push, `"duration_ms":30000`)
	s.expect(s.states(2.5, 4, 19, 21), "working waiting waiting working")
}

func TestSavedPayloadsNeedATime(t *testing.T) {
	const question, answer = `{"session_id":"s","hook_event_name":"PermissionRequest",` + push, `{"session_id":"s","hook_event_name":"PostToolUse","duration_ms":1000,` + push
	t.Run("none", func(t *testing.T) {
		s := begin(t)
		if file := s.Import(s.Write("hooks.jsonl", question+"}")).Files[0]; file.Skipped != 1 ||
			!strings.Contains(file.Reason, "timestamp") {
			t.Errorf("the import says %+v", file)
		}
	})

	t.Run("in each", func(t *testing.T) {
		s := begin(t)
		s.Import(s.Write("hooks.jsonl", fmt.Sprintf(`%s,"timestamp":%q}`, question, Stamp(3)),
			fmt.Sprintf(`%s,"timestamp":%d}`, answer, At(9).Unix())))
		s.expect(s.states(2.5, 7.5, 8.5), "working waiting working")
	})
	t.Run("beside them, as the file grows", func(t *testing.T) {
		s := begin(t)
		s.Write("hooks.arrivals.tsv", fmt.Sprint("1\t", At(3).UnixMilli(), "\r"), fmt.Sprint("2\t", At(9).UnixMilli()))
		s.Import(s.Write("hooks.jsonl", question+"}"))
		s.Import(s.Append("hooks.jsonl", answer+"}\n"))
		s.expect(s.states(2.5, 7.5, 8.5), "working waiting working")
	})
}

func TestAMessageIsGivenOnceToTheMainConversation(t *testing.T) {
	s := begin(t)
	s.call(0, "UserPromptSubmit")
	s.queue(`Say "hi".`)
	s.expect(s.call(4, "PostToolUse", `"agent_id":"a1"`), "{}")
	s.expect(s.call(5, "PostToolUse"), `{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"A message from the user, sent with hmz send:\nSay \"hi\".\n"}}`)
	s.expect(s.call(6, "PostToolUse"), "{}")
	s.queue("One more.")
	s.expect(s.call(7, "Stop"), `{"decision":"block","reason":"A message from the user, sent with hmz send:\nOne more.\n"}`)
	s.Now = time.Now
	events := map[string]bool{}
	for _, entry := range s.Machine.Feed().Entries {
		events[entry.Text] = entry.Kind == "event"
	}
	if !events["One more. (queued)"] || !events["One more. (succeeded)"] {
		t.Errorf("the feed has %v", events)
	}
}

func TestLongMessagesAreSpreadOverCalls(t *testing.T) {
	s := begin(t)
	s.call(0, "UserPromptSubmit")
	s.queue(strings.Repeat("a", control.MaxText))
	s.queue(strings.Repeat("b", control.MaxText))
	first := s.call(4, "PostToolUse")
	second := s.call(5, "PostToolUse")
	s.expect(fmt.Sprint(strings.Contains(first, "aaa"), strings.Contains(first, "bbb"),
		strings.Contains(second, "bbb")), "true false true")
}

// hmz stop waits some seconds for a hook, which the fake clock skips.
func TestAStopEndsOnlyTheTurnThatItWasMeantFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const stopped = `{"continue":false,"stopReason":"Stopped by hmz: enough"}`
		s := begin(t)
		s.call(0, "UserPromptSubmit")
		s.queue("")
		s.expect(s.call(3, "UserPromptSubmit"), "{}") // Typed within the turn.
		s.expect(s.call(4, "PostToolUse", `"agent_id":"a1"`), stopped)
		s.expect(s.call(5, "PostToolUse"), stopped)
		s.expect(s.call(6, "PostToolUse"), "{}")
		s.expect(string(s.Status().State), "idle")
		s.Import(s.Append(".claude/projects/-shop/s.jsonl", prompt("s", 6.5)+"\n"))
		s.queue("")
		s.call(7, "UserPromptSubmit", `"prompt_id":"second"`)
		s.expect(s.call(8, "PostToolUse"), "{}")
		s.call(9, "SessionEnd")
		s.expect(string(s.targets()[0].StopBy), "")
	})
}

func TestTheLabelsOfHmzRunReachATranscript(t *testing.T) {
	s := begin(t)
	s.Env[hook.LabelsVariable] = `{"Agent":"actor","Run":"nightly"}`
	s.call(0, "SessionStart")
	agent := s.Status().Agents[0]
	s.expect(agent.Name+" "+agent.Run, "actor nightly")
}

func TestAnOpenQuestionLeavesNoTextOnTheDisk(t *testing.T) {
	s := &config.Settings{Home: t.TempDir(), Environment: config.Environment{Getenv: func(string) string { return "" }}}
	command := "zebras " + strings.Repeat("x", 480) + " https://me:hunter2-and-a-good-deal-more@example.com"
	_, record := hook.Call{CLI: hook.Claude, Settings: s, Payload: hook.Payload{
		Event:   "PermissionRequest",
		Session: "s",
		Tool:    "Bash",
		Input:   map[string]any{"command": command, "password": "hunter2"},
	}}.Answer()
	if sent := fmt.Sprint(record); strings.Contains(sent, "hunter2") || !strings.Contains(sent, "zebras") {
		t.Errorf("it records %s", sent)
	}

	files, _ := filepath.Glob(filepath.Join(s.Home, "control", "*", "*"))
	for _, file := range files {
		if text, _ := os.ReadFile(file); strings.Contains(string(text), "zebras") {
			t.Errorf("%s has %s", file, text)
		}
	}
	if len(files) != 2 {
		t.Errorf("the files are %q", files)
	}
}
