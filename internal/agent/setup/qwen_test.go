package setup_test

import (
	"maps"
	"path/filepath"
	"testing"
)

func TestQwenCodeReportsToHmzUnlessItHasACollector(t *testing.T) {
	const endpoint, enabled = "QWEN_TELEMETRY_OTLP_ENDPOINT", "QWEN_TELEMETRY_ENABLED"
	own := `{"telemetry": {"enabled": true, "otlpEndpoint": "` + theirs + `"}}`
	for name, test := range map[string]struct {
		command, settings         string
		env                       map[string]string
		wantEndpoint, wantEnabled string
		wantNotes                 int
	}{
		"by default":            {command: "qwen", wantEndpoint: "http://gateway", wantEnabled: "true"},
		"its own collector":     {command: "qwen", settings: own, wantNotes: 1},
		"the same, in a script": {command: "sh", settings: own, wantEndpoint: theirs},
		"a file that is unused": {command: "qwen", settings: `{"telemetry": {"outfile": "log"}}`},
		"a general collector":   {command: "qwen", env: map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": theirs}},
	} {
		u := newUser(t, claude)
		u.path = filepath.Join(u.env["HOME"], ".qwen", "settings.json")
		u.write(test.settings)
		maps.Copy(u.env, test.env)
		c, _ := u.command(test.command)
		if c.Variables[endpoint] != test.wantEndpoint || c.Variables[enabled] != test.wantEnabled || len(c.Notes) != test.wantNotes {
			t.Errorf("%s: the variables are %v, and the notes %q", name, c.Variables, c.Notes)
		}
	}
}
