package statusline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/ui/text"
)

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\ngot  %v\nwant %v", what, got, want)
	}
}

// lineOf is the line of a Team at a second.
func lineOf(t *testing.T, m *hmztest.Machine, second float64, in string, pairs ...string) *Line {
	m.SetClock(hmztest.At(second))
	f, err := figuresOf(t.Context(), m.Service, m.Selection(append(pairs, "at="+hmztest.Stamp(second))...), Input(in))
	f.Taken = m.Now()
	if err != nil {
		t.Fatal(err)
	}
	return &Line{
		Settings: m.Settings,
		Input:    Input(in),
		Folder:   filepath.Join(m.UserHome, "shop"),
		Now:      m.Now(),
		Recorded: func() Figures { return f },
	}
}

func TestEachSegmentOfWhatIsRecorded(t *testing.T) {
	m := hmztest.New(t)
	m.Team("")
	m.Send(nil, hmztest.Turn("3", "reviewer", "review", 0, 0).Chat("claude-sonnet-4-5", 89, 89.5, 40_000, 100).With(hmztest.Attrs{
		"gen_ai.usage.cache_read.input_tokens":     29_000,
		"gen_ai.usage.cache_creation.input_tokens": 1500,
		"hmz.effort":       "low",
		"hmz.service_tier": "priority",
	}))
	m.Write("shop/.git/HEAD", "ref: refs/heads/main")
	transcript, _ := json.Marshal(m.Write("t.jsonl", `{"permissionMode":"default"}`, `{"permissionMode":"plan"}`,
		`{"text":"\"permissionMode\":\"no\""}`, strings.Repeat(" ", 1<<17)))
	got := lineOf(t, m, 100, `{"transcript_path":`+string(transcript)+`}`).JSON(Segments()).Segments
	for name, want := range map[string]string{
		"model":         "claude-sonnet-4-5 @low ⚡ priority",
		"account":       "team",
		"mode":          "plan",
		"path":          filepath.Join("~", "shop"),
		"git":           "main",
		"session":       "review",
		"hostname":      "testbox",
		"agents":        "1 waiting, 1 working, 1 idle",
		"subagents":     "2 subagents",
		"token_in":      "in 260k",
		"token_out":     "out 5.8k",
		"token_total":   "total 296k",
		"token_rate":    "3k tok/s",
		"cache_read":    "cache read 29k",
		"cache_write":   "cache write 1.5k",
		"usage":         "",
		"pr":            "",
		"cache_hit":     "hit 10%",
		"cost":          "≥$0.84",
		"recorded_cost": "≥$0.84",
		"context":       "▰▰▰▰▰▰▱▱ 80% left", "turn": "waiting 0:10", "time_spent": "spent 1m52s",
	} {
		expect(t, name, got[name], want)
		delete(got, name)
	}
	expect(t, "segments that are not tested", len(got), 0)
}

func TestTheTurnsClockRunsAndThenStops(t *testing.T) {
	m := hmztest.New(t)
	m.Team("")
	for second, want := range map[float64]string{5: "", 76: "● 1:05", 160: "✓ 2:19", 5000: "✓ 2:19"} {
		expect(t, fmt.Sprint("second ", second), lineOf(t, m, second, "", "agent=builder").turn().String(), want)
	}
	expect(t, "past the hour", clock(3723*time.Second), "1:02:03")
}

func TestWhatClaudeCodeSaysNeedsNoRecord(t *testing.T) {
	settings := hmztest.New(t).Settings
	const opus = `"model":{"id":"opus","display_name":"Opus 5.5"},`
	for in, want := range map[string]string{
		opus + `"effort":{"level":"high"},"fast_mode":true,"cost":{"total_cost_usd":1234.5},"context_window":{"remaining_percentage":76}`:  "Opus 5.5 @high ⚡ fast · $1,234.50 · ▰▰▰▰▰▰▱▱ 76% left",
		opus + `"cost":{"total_cost_usd":0},"context_window":{"current_usage":null,"used_percentage":null}`:                                "Opus 5.5 · $0.00",
		opus + `"cost":{"total_cost_usd":0.001},"context_window":{"used_percentage":130}`:                                                  "Opus 5.5 · <$0.01 · ▱▱▱▱▱▱▱▱ 0% left",
		`"model":{"id":"m"},"cost":{"total_cost_usd":1},"context_window":{"context_window_size":200,"current_usage":{"input_tokens":100}}`: "m · $1.00 · ▰▰▰▰▱▱▱▱ 50% left",
	} {
		l := &Line{Settings: settings, Input: Input("{" + in + "}")} // It would panic if it asked for a record.
		expect(t, in, l.Join(presets["default"]).String(), want)
	}
}

func TestOwnPricesOutrankClaudeCodesFigure(t *testing.T) {
	m := hmztest.New(t)
	m.Team("")
	const in = `{"cost":{"total_cost_usd":9}}`
	expect(t, "without", lineOf(t, m, 300, in).cost().String(), "$9.00")
	m.Write("data/config.toml", "[aliases]", `house-model = "claude-haiku-4-5"`)
	m.Restart()
	expect(t, "with", lineOf(t, m, 300, in).cost().String(), "$0.80")
}

func TestOldFiguresDoNotClaimThatAnythingIsGoingOn(t *testing.T) {
	m := hmztest.New(t)
	m.Team("")
	l := lineOf(t, m, 100, "")
	l.Now = l.Now.Add(2 * time.Minute)
	expect(t, "line", l.Join([]string{"agents", "subagents", "turn", "cost"}, nil, errors.New("bad")).String(),
		"≥$0.80 · … · hmz: bad")
}

func TestPaths(t *testing.T) {
	m := hmztest.New(t)
	m.Settings.Statusline.PathRoots = []string{"~/code/work", "~/code"}
	m.Settings.Statusline.PathWidth = 12
	for folder, want := range map[string]string{
		"":                    "~",
		"code":                "~/code",
		"code/work/a/b":       "a/b",
		"code/b":              "b",
		"codex":               "~/codex",
		"far/too/long/a/path": "…long/a/path",
	} {
		expect(t, folder, filepath.ToSlash((&Line{
			Settings: m.Settings,
			Folder:   filepath.Join(m.UserHome, folder),
		}).path().String()), want)
	}
}

func TestGit(t *testing.T) {
	const onMain, adrift = ".git/HEAD=ref: refs/heads/main\r", ".git/HEAD=0123abc"
	for want, files := range map[string][]string{
		"main": {onMain}, "detached": {adrift}, "?": {".git/HEAD=ref: refs/heads/.invalid"},
		"topic|REBASE":     {adrift, ".git/rebase-merge/head-name=refs/heads/topic"},
		"old|REBASE":       {adrift, ".git/rebase-apply/head-name=refs/heads/old"},
		"main|AM":          {onMain, ".git/rebase-apply/applying="},
		"main|MERGE":       {onMain, ".git/MERGE_HEAD="},
		"main|REVERT":      {onMain, ".git/REVERT_HEAD="},
		"main|CHERRY-PICK": {onMain, ".git/CHERRY_PICK_HEAD="},
		"detached|BISECT":  {adrift, ".git/BISECT_LOG="},
		"fix/tax": {onMain, "sub/.git=gitdir: ../.git/worktrees/sub",
			".git/worktrees/sub/HEAD=ref: refs/heads/fix/tax"},
	} {
		root := t.TempDir()
		for _, file := range files {
			path, text, _ := strings.Cut(file, "=")
			path = filepath.Join(root, path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700),
				os.WriteFile(path, []byte(text+"\n"), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		expect(t, "git", (&Line{Folder: filepath.Join(root, "sub", "deep")}).git().String(), want)
	}
}

func TestHostileTextIsOnlyShown(t *testing.T) {
	m := hmztest.New(t)
	m.Team(hmztest.Hostile)
	hostile, _ := json.Marshal(hmztest.Hostile)
	said := strings.ReplaceAll(`{"model":{"id":X},"effort":{"level":X},"cwd":X,"session_name":X,"output_style":{"name":X},"vim":{"mode":X}}`, "X", string(hostile))
	for _, in := range []string{"", said} {
		line := lineOf(t, m, 100, in).Join(Segments(), errors.New(hmztest.Hostile)).String()
		if !strings.Contains(line, "�[2J") || strings.ContainsFunc(line, func(r rune) bool {
			return unicode.In(r, unicode.Cc, unicode.Bidi_Control)
		}) {
			t.Errorf("%q", line)
		}
	}

	line := text.Red.Of("#[bold]#(date) %F{red}")
	for format, want := range map[string]string{
		"tmux": "##[bold]##(date) %F{red}",
		"zsh":  "#[bold]#(date) %%F{red}",
		"ansi": "\x1b[31m#[bold]#(date) %F{red}\x1b[m",
	} {
		expect(t, format, Formats[format](line), want)
	}
}

func TestChoose(t *testing.T) {
	for given, want := range map[[2]string]string{
		{}:                         "[model cost context usage] <nil>",
		{"Minimal"}:                "[cost context] <nil>",
		{"full", "Cache-Hit, git"}: "[cache_hit git] <nil>",
		{"", "git,nope"}:           `[git] there is no segment "nope"`,
		{"nope"}:                   `[model cost context usage] there is no preset "nope"`,
	} {
		expect(t, fmt.Sprint(given), fmt.Sprint(Choose(given[0], given[1:])), want)
	}
	for preset, names := range presets {
		for _, name := range names {
			expect(t, preset+" has a segment "+name, slices.Contains(Segments(), name), true)
		}
	}
}

func TestReadInput(t *testing.T) {
	for in, want := range map[string]string{
		"":                        "",
		" \r\n":                   "",
		"\uFEFF{\"a\":\r\n1}\r\n": "{\"a\":\r\n1}",
		"\xff\xfe{\x00}\x00":      "{}",
		"[1]":                     "error",
		"{":                       "error",
		"null":                    "error",
	} {
		got, err := ReadInput(strings.NewReader(in), time.Minute)
		if err != nil {
			got = Input("error")
		}
		expect(t, in, string(got), want)
	}

	silent, writer := io.Pipe()
	defer writer.Close()
	got, err := ReadInput(io.MultiReader(strings.NewReader(`{"a":1}`), silent), time.Minute)
	expect(t, "an object in a pipe that stays open", fmt.Sprint(string(got), err), `{"a":1}<nil>`)
	got, err = ReadInput(silent, time.Millisecond)
	expect(t, "silence", fmt.Sprint(string(got), err), "<nil>")
}
