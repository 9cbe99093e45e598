package hook_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/control"
)

const noted = `A message from the user, sent with hmz send:\nHi.\n`

func TestEachCLITellsWhatItWaitsFor(t *testing.T) {
	for _, c := range []struct {
		cli                   *hook.CLI
		ask, question, answer string
		answered, waitingFor  string
	}{
		{hook.Claude, "PermissionRequest", `"tool_name":"Bash","tool_input":{"command":"git push","description":"Publish"}`,
			"PostToolUse", push, "Bash: git push"},
		{hook.Codex, "PermissionRequest", push, "PostToolUse", push, "Bash: git push"},
		{hook.Gemini, "Notification", `"timestamp":"2026-12-31T05:17:22.647Z","notification_type":"ToolPermission","details":{"type":"exec","command":"git push"}`,
			"AfterTool", `"tool_name":"run_shell_command","tool_input":{"command":"git push","description":"Publish"}`, "run_shell_command: git push"},
		{hook.Gemini, "Notification", `"notification_type":"ToolPermission","details":{"type":"edit","filePath":"/shop/a.go"}`,
			"AfterTool", `"tool_name":"replace","tool_input":{"file_path":"/shop/a.go","new_string":"x"}`, "/shop/a.go"},
		{hook.Opencode, "PermissionRequest", `"request_id":"per_1","tool_name":"bash","tool_input":{"command":"git push"}`,
			"PermissionAnswered", `"request_id":"per_1"`, "bash: git push"},
	} {
		t.Run(c.cli.Name, func(t *testing.T) {
			s := begin(t)
			s.cli = c.cli
			s.expect(s.call(3, c.ask, c.question), "{}")
			s.expect(s.Status().Agents[0].WaitingFor, c.waitingFor)
			s.expect(s.call(9, c.answer, c.answered), "{}")
			s.expect(s.states(2.5, 8, 10), "working waiting working")
		})
	}
}

func TestEachCLIIsToldAndStoppedInItsOwnWords(t *testing.T) {
	const refused = `"Stopped by hmz: enough. Call no more tools, and end your turn now."`
	for _, c := range []struct {
		cli                       *hook.CLI
		prompt, tell, told        string
		cannotStop, stop, stopped string
	}{
		{hook.Codex, "UserPromptSubmit", "PostToolUse", `{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"` + noted + `"}}`,
			"PermissionRequest", "PreToolUse", `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":` + refused + `}}`},
		{hook.Gemini, "BeforeAgent", "AfterAgent", `{"decision":"deny","reason":"` + noted + `"}`,
			"Notification", "AfterTool", `{"continue":false,"stopReason":"Stopped by hmz: enough"}`},
		{hook.Copilot, "UserPromptSubmit", "PostToolUse", `{"additionalContext":"` + noted + `"}`,
			"PostToolUse", "PermissionRequest", `{"behavior":"deny","message":"Stopped by hmz: enough","interrupt":true}`},
		{hook.Opencode, "UserPromptSubmit", "Mail", `{"message":"` + noted + `"}`, "PostToolUse", "Mail", `{"interrupt":true}`},
	} {
		t.Run(c.cli.Name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := begin(t)
				s.cli = c.cli
				s.call(0, c.prompt)
				s.queue("Hi.")
				s.expect(s.call(3, c.tell), c.told)
				s.queue("")
				s.expect(s.call(4, c.cannotStop), "{}")
				s.expect(s.call(5, c.stop), c.stopped)
				s.expect(string(s.Status().State), "idle")
			})
		})
	}
}

func TestCodexIsRefusedEveryCallUntilItsNextTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := begin(t)
		s.cli = hook.Codex
		s.call(0, "UserPromptSubmit", `"turn_id":"1"`)
		s.queue("")
		for at, fields := range []string{`"turn_id":"1"`, `"turn_id":"1"`, `"agent_id":"scout"`} {
			if reply := s.call(float64(3+at), "PreToolUse", fields); !strings.Contains(reply, `"deny"`) {
				t.Errorf("call %d gets %s", at, reply)
			}
		}
		s.call(7, "UserPromptSubmit", `"turn_id":"2"`)
		s.expect(s.call(8, "PreToolUse"), "{}")
	})
}

func TestOneSubagentIsStoppedAndItsParentGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := begin(t)
		s.call(0, "UserPromptSubmit")
		for _, agent := range []string{"a1", "a2"} {
			s.Import(s.Write(".claude/projects/-shop/s/subagents/agent-"+agent+".jsonl",
				strings.Replace(prompt("s", 3), `"uuid":"s`, `"isSidechain":true,"agentId":"`+agent+`","uuid":"`+agent, 1)))
		}
		if _, err := s.fleet.Choose(control.Members(s.Select()), control.Choice{Subagents: []string{"a"}}); err == nil {
			t.Error("an id that fits two is taken")
		}

		members := control.Members(s.Select("session=a1"))
		targets, err := s.fleet.Choose(members, control.Choice{}.ForStop(members))
		if err != nil || len(targets) != 1 {
			t.Fatalf("the targets are %+v (%v)", targets, err)
		}
		if _, err := s.fleet.Stop(t.Context(), targets, control.StopOptions{}); err != nil {
			t.Fatal(err)
		}
		s.expect(s.call(4, "PostToolUse"), "{}")
		s.expect(s.call(4, "PostToolUse", `"agent_id":"a2"`), "{}")
		s.expect(s.call(5, "PostToolUse", `"agent_id":"a1"`), `{"continue":false,"stopReason":"Stopped by hmz: asked by the owner"}`)
		s.expect(s.call(6, "PostToolUse"), "{}")
		s.expect(string(s.Status().State), "working")
	})
}

func TestAnAgentIsToldOnceOfAnotherLiveAgentsWrite(t *testing.T) {
	const write = `"cwd":"/shop","tool_name":"Edit","tool_input":{"file_path":"/shop/pay.go"}`
	const patch = `"cwd":"/shop","tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Update File: pay.go\n"}`
	const other = `"session_id":"other"`
	s := begin(t)
	isTold := func(at float64, fields string) bool {
		return strings.Contains(s.call(at, "PostToolUse", fields), "another agent that is still running")
	}
	s.call(0, "SessionStart")
	s.call(0, "SessionStart", other)
	s.call(1, "PostToolUse", other, patch)
	if isTold(2, write) {
		t.Error("it is told without the setting")
	}

	s.Write("data/config.toml", "warn_of_collisions = true")
	s.Restart()
	s.call(3, "PostToolUse", other, patch)
	if isTold(4, strings.Replace(write, "Edit", "Read", 1)) || !isTold(5, write) || isTold(6, write) {
		t.Error("it is not told at its first write, and only then")
	}
	s.call(7, "PostToolUse", other, patch)
	s.call(8, "SessionEnd", other)
	if isTold(9, write) {
		t.Error("it is told of an agent that has ended")
	}
}
