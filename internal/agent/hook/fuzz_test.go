package hook_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/config"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/testutil/spoil"
)

// Whatever a CLI's hooks are called with, a line for each call, the reply and the record are JSON,
// and nothing is written outside the data folder.
func FuzzPayloads(f *testing.F) {
	const head = `{"session_id":"../../s","hook_event_name":`
	f.Add(head+`"SessionStart","source":"startup","cwd":"/shop"}`+"\n"+
		head+`"UserPromptSubmit","prompt_id":"p","turn_id":"t"}`+"\n"+
		head+`"PermissionRequest","agent_id":"a",`+push+"}\n"+
		head+`"PostToolUse","agent_id":"a","duration_ms":1500,`+push+"}\n"+
		head+`"Notification","notification_type":"ToolPermission","details":{"type":"exec","command":"make"}}`+"\n"+
		`{"sessionId":"s","hookName":"permissionRequest"}`+"\n"+
		head+`"PermissionAnswered","request_id":"r"}`+"\n"+head+`"Stop"}`+"\n"+head+`"SessionEnd"}`, []byte{})
	f.Fuzz(func(t *testing.T, calls string, choices []byte) {
		calls = spoil.JSON(calls, choices)
		home := t.TempDir()
		settings := &config.Settings{Home: home + "/data", Environment: config.Environment{Getenv: func(string) string { return "" }}}
		for _, cli := range []*hook.CLI{hook.Claude, hook.Codex, hook.Gemini, hook.Copilot, hook.Opencode} {
			for line := range strings.Lines(calls) {
				payload, err := cli.Read(strings.NewReader(line), At(0))
				if err != nil {
					continue
				}
				reply, record := hook.Call{CLI: cli, Settings: settings, Payload: payload}.Answer()
				if _, err := json.Marshal([]any{reply, record}); err != nil {
					t.Fatalf("%s: %s: %v", cli.Name, line, err)
				}
			}
		}
		if entries, _ := os.ReadDir(home); len(entries) > 1 {
			t.Errorf("the home has %v", entries)
		}
	})
}
