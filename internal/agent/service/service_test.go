package service_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/agent/service"
	"github.com/hmz/hmz/internal/config"
)

func describe(t *testing.T, system, codexHome string) (*service.Service, error) {
	env := map[string]string{"HOME": t.TempDir(), "CODEX_HOME": codexHome, "HMZ_CONTENT": "none", "OPENAI_API_KEY": "private"}
	s, err := config.Load(config.Environment{Getenv: func(name string) string { return env[name] }}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return service.New(system, s, "/opt/my tools/hmz")
}

func TestEachSystemGetsTheProgramAndOnlyTheVariablesThatMatter(t *testing.T) {
	for system, wanted := range map[string][]string{
		"linux":   {`ExecStart="/opt/my tools/hmz" serve`, `Environment="CODEX_HOME=/a \"100%%\" <b>"`, "WantedBy=default.target"},
		"darwin":  {"<string>/opt/my tools/hmz</string><string>serve</string>", "<string>/a &#34;100%&#34; &lt;b&gt;</string>"},
		"windows": {`"HMZ_CONTENT": "none"`},
	} {
		own, err := describe(t, system, `/a "100%" <b>`)
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range append(wanted, "HMZ_HOME", "HMZ_CONTENT") {
			if !strings.Contains(own.Text, want) || strings.Contains(own.Text, "private") {
				t.Errorf("%s lacks %s, or has a key:\n%s", system, want, own.Text)
			}
		}
		if err := xml.Unmarshal([]byte(own.Text), new(struct{})); system == "darwin" && err != nil {
			t.Error(err)
		}
	}
}

func TestAVariableCannotAddALine(t *testing.T) {
	if _, err := describe(t, "linux", "/a\nExecStart=/bin/sh"); err == nil || !strings.Contains(err.Error(), "CODEX_HOME") {
		t.Errorf("got %v", err)
	}
}
