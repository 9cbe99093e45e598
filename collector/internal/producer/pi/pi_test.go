package pi_test

import (
	"strings"
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/pi"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestHomes(t *testing.T) { producertest.CheckHomes(t) }

func FuzzRead(f *testing.F) { producertest.Fuzz(f, pi.Producer.Sources) }

func TestTextCanBeKeptOutOfCursors(t *testing.T) {
	producertest.CheckRedacts(t, pi.Producer.Sources[0], `{"type":"title","title":"private"}
{"type":"session","id":"a","timestamp":1}
{"type":"custom","id":"1","customType":"user_todo_edit","data":{"phases":[{"tasks":[{"content":"private"}]}]}}
{"type":"message","id":"2","message":{"role":"assistant","content":[{"type":"toolCall","name":"bash","arguments":{"command":"private"}}]}}`)
}

func TestSessionsAreFoundInTheFoldersThatTheUserChose(t *testing.T) {
	m := hmztest.New(t)
	m.Env["PI_CODING_AGENT_SESSION_DIR"] = "~/chosen"
	m.Restart()
	session := func(id string, output int) string {
		return strings.Join([]string{header(0, id), prompt(1), answer(3, output)}, "\n")
	}
	for path, text := range map[string]string{
		".pi/agent/settings.json": `{"sessionDir":"~/all"}`,
		".pi/settings.json":       `{"sessionDir":"here"}`, // The home is also the current folder.
		"chosen/a.jsonl":          session("a", 1),
		"all/b.jsonl":             session("b", 20),
		"here/c.jsonl":            session("c", 300),
		"all/notes/d.jsonl":       session("d", 4000),
	} {
		m.Write(path, text)
	}
	expect(t, m, "3 sessions, 0 subagents, 3 turns, output 321, floor false")
}
