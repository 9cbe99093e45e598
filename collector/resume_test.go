package collector_test

import (
	"testing"

	"github.com/hmz/hmz/collector"
)

func TestAResumeCommandIsSafeToPaste(t *testing.T) {
	for _, c := range []struct{ cli, session, folder, want string }{
		{"claude", "a-1", "/src/shop", "cd /src/shop && claude --resume a-1"},
		{"codex", "a-1", "", "codex resume a-1"},
		{"copilot", "a-1", "/it's $(here)", `cd '/it'\''s $(here)' && copilot --resume=a-1`},
		{"gemini", "a-1", `C:\My code\`, `cd "C:\My code/" && gemini --resume a-1`},
		{"gemini", "a-1", `C:\`, `cd "C:/" && gemini --resume a-1`},
		{"gemini", "a-1", `C:\%x%`, "gemini --resume a-1"},
		{"pi", "a-1", "/a\nb", "pi --session a-1"},
		{"claude", "a; reboot", "/shop", ""},
		{"claude", "--help", "/shop", ""},
		{"dsh", "a-1", "/shop", ""},
		{"", "a-1", "/shop", ""},
	} {
		if got := collector.ResumeCommand(c.cli, c.session, c.folder); got != c.want {
			t.Errorf("%q in %q: got %q, want %q", c.session, c.folder, got, c.want)
		}
	}
}
