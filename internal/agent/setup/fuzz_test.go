package setup

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/config"
)

// A value that is put into any settings file can be read back and taken out
// again, and the user's other settings stay as they were.
func FuzzEditingSettings(f *testing.F) {
	for _, seed := range []string{
		"\uFEFF{\r\n\t// mine, {not} \"yours\"\r\n\t\"model\": \"opus\", /* , */\r\n\t\"env\": {\"A\": \"1\",},\r\n}\r\n",
		`{"env":{"B":2},"hooks":{"Stop":[{"hooks":[{"command":"say }"}]}]},"n":1}`, "{\n  \"env\": null\n}\n",
	} {
		f.Add(seed)
	}
	others := func(t *testing.T, d document) (settings map[string]any) {
		if err := json.Unmarshal([]byte(d.plain()), &settings); err != nil {
			t.Fatalf("%q: %v", d, err)
		}
		env, _ := settings["env"].(map[string]any)
		delete(env, "OURS")
		if len(env) == 0 {
			delete(settings, "env")
		}
		return settings
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := []string{"env", "OURS"}
		before, err := parseDocument(text)
		if err != nil || json.Unmarshal([]byte(before.plain()), new(any)) != nil {
			return
		}
		edited, err := before.set(path, "on")
		if err != nil {
			return
		}
		undone := edited.remove(path)
		if edited.get(path...) != "on" || undone.get(path...) == "on" && before.get(path...) == nil ||
			!reflect.DeepEqual(others(t, before), others(t, edited)) || !reflect.DeepEqual(others(t, before), others(t, undone)) {
			t.Errorf("%q became %q, and then %q", before, edited, undone)
		}
	})
}

// Connecting Codex and undoing that leaves any settings with the meaning that they had.
func FuzzEditingTOML(f *testing.F) {
	f.Add("model = 'o3' # Mine.\r\n\r\n[otel]\r\nenvironment = 'dev'\r\n[otel.exporter.otlp-http]\r\nendpoint = 'http://127.0.0.1:1'\r\n[tui]\r\nx = [\r\n 1,\r\n]")
	f.Add("\uFEFFnote = \"\"\"\n[other]\n\"\"\"\n[mcp_servers.mine]\ncommand = 'x'\n")
	f.Fuzz(func(t *testing.T, text string) {
		w := Wiring{Settings: &config.Settings{Environment: config.Environment{Getenv: func(string) string { return "" }}}}
		w.Endpoint, w.Program = "http://127.0.0.1:4318", "hmz"
		edited, err := connectCodex(w, text, Elsewhere{})
		if err == nil {
			edited, err = addCodexMCP(w, edited)
		}
		if err != nil || strings.Contains(text, codexMark) {
			return
		}
		if found, err := inspectCodex(edited); err != nil || found.Endpoint != w.Endpoint {
			t.Fatalf("%q reports to %q: %v", edited, found.Endpoint, err)
		}
		undone, err := restoreCodex(edited, "", "")
		before, _ := parseTOML(text)
		after, parseErr := parseTOML(undone)
		if err != nil || parseErr != nil || !reflect.DeepEqual(before, after) {
			t.Errorf("%q became %q, and then %q: %v, %v", text, edited, undone, err, parseErr)
		}
	})
}
