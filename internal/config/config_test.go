package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, file string, env, flags map[string]string) (*Settings, error) {
	t.Helper()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "config.toml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(Environment{Getenv: func(name string) string {
		if name == "HMZ_HOME" {
			return folder
		}
		return env[name]
	}}, flags)
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	s, err := load(t, "http = 'file:1'\ngrpc = 'file:2'\nstale_after = '2 minutes'\n",
		map[string]string{"HMZ_HTTP": "env:1", "HMZ_GRPC": "env:2"}, map[string]string{"http": "flag:1"})
	if err != nil || s.HTTP != "flag:1" || s.GRPC != "env:2" || s.StaleAfter.Duration != 2*time.Minute {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestTheFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "[prices.\"modèle-1.5\"]\ninput = 2\noutput = 8.5\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, file := range map[string]string{
		"clean":           clean,
		"BOM":             "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          wide,
		"no last newline": strings.TrimSpace(clean),
	} {
		s, err := load(t, file, nil, nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if own := s.Prices["modèle-1.5"]; own.Input == nil || *own.Input != 2 || *own.Output != 8.5 {
			t.Errorf("%s: got %+v", name, s.Prices)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"\nstoer = 'x'":                            "line 2: there is no setting stoer",
		"[prices.gpt-5.4]\ninput = 1":              "needs quotes",
		"[prices.m]\ninput = 1":                    "needs input and output",
		"[prices.m]\ninput = nan\noutput = 1":      "not between 0 and",
		"[prices.m]\ninput = -1.0\noutput = 1":     "not between 0 and",
		"[prices.m]\ninput = '$3'\noutput = 1":     "line 2",
		"[prices.m]\ninput = 1\noutput = '5'":      "line 3: prices.m.output must be a number, such as 2.5,",
		"[prices]\n'm-1.5' = 3":                    `line 2: prices."m-1.5" must be a table`,
		"[[prices]]\ninput = 1":                    "line 1: prices must be a table",
		"\n[prices]\nm = {input = 1, output = -2}": "line 3: the price of m has -2",
		"[aliases]\ngpt-5.4 = 'x'":                 "line 2: aliases.gpt-5 must be text in quotes, and a name that has a dot",
		"update_prices = 'yes'":                    "line 1: update_prices must be true or false",
		"[alerts]\n\nignore = 'loop'":              "line 3: alerts.ignore must be a list",
		"[alerts]\nrun_budget = 0":                 "line 2: alerts.run_budget is 0",
		"[retention]\ntext = 30":                   "line 2: retention.text is 30s",
		"[aliases]\ncontent = 'none'":              "line 2: the setting content is in the table",
		"[aliases]\nteam_share = 'numbers'":        "line 2: the setting team_share is in the table [aliases]",
		"team_projects = 'shop'":                   "line 1: team_projects must be a list",
		"content = 'some'":                         "all or none",
		"stale_after = 'a while'":                  "not a length of time",
		"store = “clickhouse://db”\ntoken = 'x'":   "line 1: U+201C '“' is not a plain space or quote",
		"\ntoken =\u00a0'x'":                       "line 2: U+00A0",
	} {
		if _, err := load(t, file, nil, nil); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "config.toml") {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
	if _, err := load(t, "", nil, map[string]string{"content": "some"}); !errors.Is(err, ErrUsage) {
		t.Errorf("a wrong flag gave %v", err)
	}
}

func TestTimesAndLengthsAreReadAsPeopleWriteThem(t *testing.T) {
	want := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	for _, since := range []string{"2026-01-02T00:00:00Z", "2026-01-02 00:00:00z", "2026-01-02T05:30:00+0530"} {
		s, err := load(t, "laptop_silence = '2\u00a0days'\nteam_since = '"+since+"'", nil, nil)
		if err != nil || !s.Since().Equal(want) || s.LaptopSilence.Duration != 48*time.Hour {
			t.Errorf("%s: got %+v, %v", since, s, err)
		}
	}
}
