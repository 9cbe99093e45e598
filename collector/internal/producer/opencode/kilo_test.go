package opencode_test

import (
	"path/filepath"
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/opencode"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestDatabasesAreFoundAndNamed(t *testing.T) {
	for _, c := range []struct{ path, variable, value, want string }{
		{path: ".local/share/opencode/opencode-beta.db", want: "opencode"},
		{".local/share/opencode/work.db", "OPENCODE_DB", "work.db", "opencode"},
		{".local/share/elsewhere/work.sqlite", "OPENCODE_DB", "../elsewhere/work.sqlite", "opencode"},
		{".local/share/kilo/kilo.db", "KILO_DB", ":memory:", "kilo"},
		{path: ".local/share/kilo/opencode-dev.db", want: "kilo"},
		{".local/share/kilo/work.db", "KILO_DB", "work.db", "kilo"},
	} {
		m := hmztest.New(t)
		m.Env[c.variable] = c.value
		m.Restart()
		d := newDatabaseAt(t, filepath.Join(m.UserHome, c.path), version1)
		d.session(0, "s", nil)
		d.prompt(1, "s", "u", "Go")
		m.Import()
		found, err := m.Collector.Found(t.Context())
		if err != nil || len(found) != 1 || found[0].Name != c.want {
			t.Errorf("%s: found %v, %v", c.path, found, err)
		}
	}
}

func TestKilosStepNamesTheModelAndLeavesOutSubagents(t *testing.T) {
	d := newDatabase(t)
	d.session(0, "s", nil)
	d.answer(1, 2, "s", "r", stops+`,"providerID":"kilo","cost":0.75`)
	d.part(2, "r", "1", `{"type":"step-finish","model":{"modelID":"routed"},"cost":0.25,`+usage+`}`)
	if f := d.read()[1]; f.Model != "routed" || f.Provider != "kilo" || f.Cost != model.Dollars(0.25) {
		t.Errorf("%s of %s cost %v", f.Model, f.Provider, f.Cost)
	}
}

func TestTelemetryNamesItsSenderAndProvider(t *testing.T) {
	for version, want := range map[string]string{"1.19.5": "opencode", "local": "opencode", "7.7.9": "kilo"} {
		e := producertest.Emitter{
			Dialect: opencode.Producer.Dialect, Scope: "opencode", Resource: []string{"service.version=" + version},
		}
		e.Span(t, "ai.streamText.doStream", 1, 2, 1, 9, "session.id=s", "ai.model.provider=github-copilot.chat")
		if f := e.Facts[0]; f.CLI != want || f.Provider != "github-copilot" {
			t.Errorf("version %s is %s, on %s", version, f.CLI, f.Provider)
		}
	}
}
