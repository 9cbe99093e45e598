package setup_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/agent/setup"
)

// files are all in the user's home but hmz's backups, by their paths within it.
func (u *user) files() map[string]string {
	files := map[string]string{}
	home := os.DirFS(u.env["HOME"])
	u.must(fs.WalkDir(home, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".before-hmz") {
			text, _ := fs.ReadFile(home, path)
			files[path] = string(text)
		}
		return err
	}))
	return files
}

func (u *user) put(path, text string) {
	path = filepath.Join(u.env["HOME"], path)
	u.must(os.MkdirAll(filepath.Dir(path), 0o700))
	u.must(os.WriteFile(path, []byte(text), 0o600))
}

const ownHooks = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}, // mine
]}}`

func TestEveryFileOfEveryCLIIsRestored(t *testing.T) {
	own := map[string]string{
		".claude/settings.json":          `{"statusLine": {"type": "command", "command": "echo 'mine' | cat", "padding": 1}}`,
		".claude.json":                   `{"mcpServers": {"theirs": {"command": "x"}}}`,
		".codex/hooks.json":              ownHooks,
		".codex/config.toml":             "[mcp_servers.theirs]\ncommand = 'x'\n",
		".gemini/settings.json":          ownHooks,
		".copilot/mcp-config.json":       `{"mcpServers": {}}`,
		".config/opencode/opencode.json": `{"mcp": {"servers": {"theirs": {}}}}`,
	}
	for _, cli := range setup.CLIs {
		for name, original := range map[string]map[string]string{"new": {}, "used": own} {
			for _, system := range []string{"linux", "windows"} {
				t.Run(cli.Name+" "+name+" "+system, func(t *testing.T) {
					u := newUser(t, cli)
					u.wiring.System = system
					for path, text := range original {
						u.put(path, text)
					}
					u.wiring.Extras = setup.Extras{MCP: true, AllowControl: true, StatusLine: true}
					u.connect()
					connected := u.files()
					if _, found, err := cli.Inspect(u.wiring.Environment); err != nil || found.Hook != u.wiring.Program {
						t.Errorf("found %+v (%v) in %v", found, err, connected)
					}
					if all := strings.Join(slices.Collect(maps.Values(connected)), ""); !strings.Contains(all, "--allow-control") {
						t.Errorf("hmz mcp is not in %s", all)
					}

					u.wiring.Extras = setup.Extras{}
					u.connect()
					if diff := cmp.Diff(connected, u.files()); diff != "" {
						t.Errorf("a second set-up changes:\n%s", diff)
					}
					u.undo()
					if diff := cmp.Diff(original, u.files()); diff != "" {
						t.Errorf("the undo leaves:\n%s", diff)
					}
				})
			}
		}
	}
}

func TestWhatACLIHasWrittenSinceOutlastsAnUndo(t *testing.T) {
	for _, c := range []struct {
		cli                  *setup.CLI
		path, original, more string
	}{
		{claude, ".claude.json", `{"a": 1}`, `"numStartups": 2,`},
		{claude, ".claude/settings.json", `{"statusLine": {"type": "command", "command": "mine"}}`, `"model": "opus",`},
		{codex, ".codex/hooks.json", ownHooks, `"description": "x",`},
		{setup.CLIs[4], ".config/opencode/opencode.json", `{"mcp": {"servers": {"theirs": {}}}}`, `"theme": "x",`},
	} {
		u := newUser(t, c.cli)
		u.wiring.Extras = setup.Extras{MCP: true, StatusLine: true}
		u.put(c.path, c.original)
		u.connect()
		u.put(c.path, strings.Replace(u.files()[c.path], "{", "{"+c.more, 1))
		u.undo()
		u.cli = claude // To parse it as JSON.
		if diff := cmp.Diff(u.parse(strings.Replace(c.original, "{", "{"+c.more, 1)), u.parse(u.files()[c.path])); diff != "" {
			t.Errorf("%s: %s", c.path, diff)
		}
	}
}

func TestCodexsOwnHooksKeepTheirPlacesAndItsTrustIsChecked(t *testing.T) {
	u := newUser(t, codex)
	u.put(".codex/hooks.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}`)
	u.connect()
	if first := gjson.Get(u.files()[".codex/hooks.json"], "hooks.Stop.0.hooks.0.command").Str; first != "say done" {
		t.Errorf("the first hook is %s", first)
	}

	for _, key := range strings.Fields("session_start:0 user_prompt_submit:0 pre_tool_use:0 permission_request:0 post_tool_use:0 session_end:0 stop:0 stop:1") {
		if steps := codex.NextSteps(u.wiring); len(steps) != 1 || !strings.Contains(steps[0], "trust") {
			t.Fatalf("before %s is trusted, the steps are %q", key, steps)
		}
		u.write(u.read() + "[hooks.state.'/home/.codex/hooks.json:" + key + ":0']\ntrusted_hash = 'x'\n")
	}
	if steps := codex.NextSteps(u.wiring); len(steps) != 0 {
		t.Errorf("the steps are %q", steps)
	}
}

func TestHooksOnWindowsNeedNoPOSIXShell(t *testing.T) {
	for cli, want := range map[*setup.CLI]string{
		claude: `{"args":["hook","claude"],"command":"C:\\it's here\\hmz.exe","timeout":5,"type":"command"}`,
		gemini: `"command":"try { & 'C:\\it''s here\\hmz.exe' hook gemini 2>$null } catch {}; exit 0"`,
	} {
		u := newUser(t, cli)
		u.wiring.System = "windows"
		u.wiring.Program = `C:\it's here\hmz.exe`
		u.connect()
		if !strings.Contains(u.read(), want) {
			t.Errorf("%s lacks %s", u.read(), want)
		}
	}
}
