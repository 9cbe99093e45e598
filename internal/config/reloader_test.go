package config

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestASettingInTheWrongTableIsNamed(t *testing.T) {
	for file, want := range map[string]string{
		"[aliases]\na = 'b'\ncontent = 'none'":            "content is in the table [aliases]: move it above the first table",
		"[aliases]\ntranscripts = true":                   "transcripts is in the table [aliases]",
		"[aliases]\ntext = '30 days'":                     "text is in the table [aliases]: move it below [retention]",
		"[aliases]\nretention.text = '30 days'":           "retention is in the table [aliases]",
		"[prices.m]\ninput = 1\noutput = 1\ntoken = 'x'":  "token is in the table [prices.m]",
		"[retention]\nwebhook = 'https://hooks.example/'": "webhook is in the table [retention]: move it below [alerts]",
		"run_budget = 5":                                  "run_budget is in no table: move it below [alerts]",
	} {
		if _, err := load(t, file, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", file, err, want)
		}
	}
	if _, err := load(t, "[aliases]\nwork = 'claude-sonnet-4-5'", nil, nil); err != nil {
		t.Errorf("a model may be called work, but: %v", err)
	}
}

func TestLiveSettingsFollowTheFileAndErrOnTheSideOfNoText(t *testing.T) {
	s, err := load(t, "", nil, map[string]string{"http": "flag:1"})
	if err != nil {
		t.Fatal(err)
	}
	live := NewReloader(s)
	for _, step := range []struct {
		file, content string
		faulty        bool
	}{
		{"content = 'none'\nhttp = 'file:1'", "none", false},
		{"", "none", false}, // An editor is about to write it.
		{"# Nothing.", "all", false},
		{"stale_after =", "all", true},
		{"[aliases]\ncontent = 'none'", "none", true},
	} {
		if err := os.WriteFile(s.File(), []byte(step.file), 0o600); err != nil {
			t.Fatal(err)
		}
		if step.file == "" { // However slow the machine, the file is new.
			soon := time.Now().Add(900 * time.Millisecond)
			_ = os.Chtimes(s.File(), soon, soon)
		}
		if now := live.Current(); now.Content != step.content || now.HTTP != "flag:1" ||
			(live.Fault() != nil) != step.faulty {
			t.Errorf("%q gives %s, %s and %v", step.file, now.Content, now.HTTP, live.Fault())
		}
	}
}
