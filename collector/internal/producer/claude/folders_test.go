package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

func makeFolders(t *testing.T, parent string, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		if err := os.MkdirAll(filepath.Join(parent, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFoldersNameIsOnlyAHint(t *testing.T) {
	projects := t.TempDir()
	makeFolders(t, projects, "-shop", "C--blog")
	for workspace, want := range map[string]string{"/my.shop": "-my-shop", "/店/😀é": "------", strings.Repeat("/long", 41): ""} {
		if got := folderOf(projects, workspace); got != want {
			t.Errorf("%s: got %q, want %q", workspace, got, want)
		}
	}

	makeFolders(t, projects, "named-outright")
	if got := folderOf(projects, "/shop"); got != "" {
		t.Errorf("only %q is searched, though another folder may hold any work", got)
	}
}

func TestEveryHomeIsSearched(t *testing.T) {
	home := t.TempDir()
	desktop := []string{
		"Library/Application Support/Claude/local-agent-mode-sessions",
		".config/Claude-3p/local-agent-mode-sessions",
		"AppData/Roaming/Claude/local-agent-mode-sessions",
		"AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude/local-agent-mode-sessions",
	}
	makeFolders(t, home, append(desktop, "one,two")...)
	for value, want := range map[string][]string{
		"":                     {".claude/projects"},
		home + "/work, ~/own,": {"work/projects", "own/projects"},
		home + "/one,two":      {"one,two/projects"},
	} {
		variables := map[string]string{"CLAUDE_CONFIG_DIR": value}
		var got []string
		for _, root := range roots(producer.Home{Folder: home, Getenv: func(name string) string { return variables[name] }}) {
			got = append(got, strings.TrimPrefix(root.Folder, home+"/"))
		}
		if want := slices.Concat(want, []string{".config/claude/projects"}, desktop); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
}

func TestOnlyTranscriptsAreOpenedInClaudeDesktopsFolder(t *testing.T) {
	for path, want := range map[string]bool{
		"org/me/local_1/.claude/projects/-x/s.jsonl":                         true,
		"org/me/agent/local_1/.claude/projects/-x/s/subagents/agent-a.jsonl": true,
		"org/me/local_1.json":                                false,
		"org/me/local_1/audit.jsonl":                         false,
		"org/me/local_1/.claude/.credentials.json":           false,
		"org/me/local_1/outputs/.claude/projects/-x/s.jsonl": false,
	} {
		got := wantsOfDesktop(path, false)
		for folder := filepath.Dir(path); folder != "."; folder = filepath.Dir(folder) {
			got = got && wantsOfDesktop(folder, true)
		}
		if got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

func TestQwenCodesLinesAreNotTaken(t *testing.T) {
	if transcripts.Recognises("s.jsonl", rawjson.Parse(`{"type":"user","sessionId":"s","message":{"role":"user","parts":[{"text":"Go."}]}}`)) {
		t.Error("it was recognised")
	}
}
