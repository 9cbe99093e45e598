package setup_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/hmz/hmz/internal/agent/setup"
	"github.com/hmz/hmz/internal/config"
)

var claude, codex, gemini = setup.CLIs[0], setup.CLIs[1], setup.CLIs[2]

// A user has one CLI's settings file.
type user struct {
	*testing.T
	cli    *setup.CLI
	wiring setup.Wiring
	path   string
	env    map[string]string
}

func newUser(t *testing.T, cli *setup.CLI) *user {
	env := map[string]string{"HOME": t.TempDir()}
	s, err := config.Load(config.Environment{Getenv: func(name string) string { return env[name] }}, nil)
	u := &user{
		T:   t,
		cli: cli,
		wiring: setup.Wiring{
			Settings: s,
			Endpoint: "http://127.0.0.1:4318",
			Program:  "/opt/it's here/hmz",
			Root:     t.TempDir(),
		},
		env: env,
	}

	u.wiring.IsHmz = func(address string) bool { return strings.HasPrefix(address, u.wiring.Endpoint) }
	u.must(err)
	u.path, err = cli.Path(s.Environment)
	u.must(err)
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) write(text string) {
	u.must(os.MkdirAll(filepath.Dir(u.path), 0o700))
	u.must(os.WriteFile(u.path, []byte(text), 0o644))
}

func (u *user) read() string {
	text, err := os.ReadFile(u.path)
	u.must(err)
	return string(text)
}

func (u *user) make(change *setup.Change, err error) *setup.Change {
	u.Helper()
	u.must(err)
	u.must(change.Make())
	return change
}

func (u *user) connect() *setup.Change {
	u.Helper()
	return u.make(u.cli.Connect(u.wiring, setup.LeaveAlone))
}
func (u *user) undo() *setup.Change { u.Helper(); return u.make(u.cli.Undo(u.wiring.Settings)) }

func (u *user) parse(text string) map[string]any {
	u.Helper()
	settings := map[string]any{}
	text = strings.TrimPrefix(text, "\uFEFF")
	if u.cli == codex {
		u.must(toml.Unmarshal([]byte(text), &settings))
	} else if text != "" {
		u.must(json.Unmarshal(pretty.Spec([]byte(text)), &settings))
	}
	return settings
}

// edit changes a setting that is none of hmz's, as the user or the CLI would.
func (u *user) edit(text string) string {
	if u.cli == codex {
		return text + "\n[projects.shop]\ntrusted = true\n"
	}
	if !strings.Contains(text, `"`) {
		return `{"theme": "dark"}`
	}
	return strings.Replace(text, "{", `{"theme": "dark",`, 1)
}

func TestSetupIsIdempotentAndUndoesWhateverTheFileLooksLike(t *testing.T) {
	jsons := map[string]string{
		"empty":    "",
		"bare":     "{}",
		"one line": `{"model":"opus","env":{"KEY":"mine"},"telemetry":{"enabled":false,"outfile":"t.log"}}`,
		"windows":  "\uFEFF{\r\n\t\"model\": \"opus\"\r\n}\r\n",
		"indented": "\n  {\"env\": {}, \"hooks\": {\"Stop\": []}}",
		"comments": "// top\n{\n  // why\n  \"env\": { // keys\n    \"KEY\": \"mine\", /* old */\n    \"OTEL_LOGS_EXPORTER\": \"none\", // off\n  },\n}\n",
		"hooks of its own": `{"env": {"OTEL_EXPORTER_OTLP_HEADERS": "key=theirs", "KEY": "mine"},
			"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}`,
	}

	tomls := map[string]string{
		"empty":             "",
		"no last newline":   `model = "gpt-5.5"`,
		"windows":           "\uFEFF[otel]\r\nenvironment = \"dev\"\r\n",
		"metrics elsewhere": "# mine\n[otel]\nenvironment = \"dev\"\n\n[otel.metrics_exporter.otlp-grpc]\nendpoint = \"https://x.example\"\n[tools]\nweb = true\n",
	}
	for cli, files := range map[*setup.CLI]map[string]string{claude: jsons, gemini: jsons, codex: tomls} {
		for name, original := range files {
			t.Run(cli.Name+" "+name, func(t *testing.T) {
				t.Parallel()
				u := newUser(t, cli)
				u.write(original)
				backup, _ := os.ReadFile(u.connect().Backup)
				connected := u.read()
				u.parse(connected)
				if _, found, err := cli.Inspect(u.wiring.Environment); err != nil ||
					found.Endpoint != u.wiring.Endpoint || (found.Faults != nil) != (cli == codex) || // It has yet to be trusted.
					cli == claude && (found.Hook != u.wiring.Program || strings.Contains(connected, "theirs")) {
					t.Errorf("found %+v and %v in\n%s", found, err, connected)
				}
				for _, own := range []string{"mine", "// why", "{ // keys", "say done", "opus", "gpt-5.5", "web = true"} {
					if strings.Contains(original, own) != strings.Contains(connected, own) {
						t.Errorf("%q is lost from\n%s", own, connected)
					}
				}
				if string(backup) != original || !u.connect().IsEmpty() {
					t.Errorf("the backup is %q, or a second set-up changed the file", backup)
				}
				u.undo()
				if u.read() != original {
					t.Errorf("undone, it is\n%s", u.read())
				}

				u.connect()
				u.write(u.edit(u.read()))
				if !u.connect().IsEmpty() {
					t.Errorf("after an edit, a second set-up made\n%s", u.read())
				}
				u.wiring.Endpoint = "https://team.example"
				u.wiring.Bearer = "s3cret"
				if shown := strings.Join(u.connect().Lines(), "\n"); strings.Contains(shown, "s3cret") ||
					!strings.Contains(u.read(), "Bearer s3cret") || strings.Contains(u.read(), "4318") {
					t.Errorf("moved to a team, it shows\n%s\nof\n%s", shown, u.read())
				}
				if _, found, _ := cli.Inspect(u.wiring.Environment); found.Token != "s3cret" {
					t.Errorf("the token is read back as %q", found.Token)
				}
				u.undo()
				if !reflect.DeepEqual(u.parse(u.read()), u.parse(u.edit(original))) {
					t.Errorf("undone after an edit, it is\n%s", u.read())
				}
			})
		}
	}
}

func TestAFileThatCannotBeChangedSafelyIsLeftAlone(t *testing.T) {
	for _, c := range []struct {
		cli        *setup.CLI
		text, want string
	}{
		{claude, "{\n\"a\": 1\n\"b\": 2}", "line 3"}, {claude, "[]", "not a JSON object"},
		{claude, "null", "not a JSON object"},
		{claude, `{"env": "x"}`, "env is not an object"}, {claude, `{"hooks": {"Stop": {}}}`, "hooks.Stop is not a list"},
		{gemini, `{"telemetry": true}`, "telemetry is not an object"},
		{codex, "a = 1\nb = ", "line 2"}, {codex, `otel.environment = "dev"`, "[otel] table"},
	} {
		u := newUser(t, c.cli)
		u.write(c.text)
		if _, err := c.cli.Connect(u.wiring, setup.LeaveAlone); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gives %v, want %q", c.text, err, c.want)
		}
	}
}

func TestUndoRemovesAFileThatSetupMadeAndKeepsAChangedValue(t *testing.T) {
	u := newUser(t, claude)
	if !u.undo().IsEmpty() {
		t.Error("there was something to undo at first")
	}
	u.connect()
	u.undo()
	if _, err := os.Stat(u.path); !os.IsNotExist(err) {
		t.Errorf("the file is still there: %v", err)
	}
	u.connect()
	u.write(strings.Replace(u.read(), `"OTEL_LOG_USER_PROMPTS": "1"`, `"OTEL_LOG_USER_PROMPTS": "0"`, 1))
	u.undo()
	if !reflect.DeepEqual(u.parse(u.read()), u.parse(`{"env": {"OTEL_LOG_USER_PROMPTS": "0"}}`)) {
		t.Errorf("undone, it is %s", u.read())
	}
}

func TestUndoOutlivesTheDataFolder(t *testing.T) {
	for _, cli := range setup.CLIs {
		u := newUser(t, cli)
		original := u.edit("")
		u.write(original)
		u.connect()
		u.must(os.RemoveAll(u.wiring.Home))
		u.undo()
		if u.read() != original {
			t.Errorf("%s is left with\n%s", cli.Name, u.read())
		}
	}
}

func TestUndoTakesWhatIsMarkedOutOfACopiedFile(t *testing.T) {
	for cli, mark := range map[*setup.CLI]string{claude: `"hooks"`, codex: "[otel]"} {
		first := newUser(t, cli)
		second := newUser(t, cli)
		first.write(first.edit(""))
		first.connect()
		second.write(first.read())
		if !second.connect().IsEmpty() {
			t.Errorf("%s was set up twice:\n%s", cli.Name, second.read())
		}
		second.undo()
		if strings.Contains(second.read(), mark) || len(second.parse(second.read())) == 0 {
			t.Errorf("%s is left with\n%s", cli.Name, second.read())
		}
	}
}

func TestALinkStaysALinkAndATokenIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has neither modes nor links for every user")
	}
	u := newUser(t, claude)
	u.write("{}")
	real := filepath.Join(t.TempDir(), "dotfile")
	u.must(os.Rename(u.path, real))
	u.must(os.Chmod(real, 0o644))
	u.must(os.Symlink(real, u.path))
	for _, c := range []struct {
		token string
		mode  os.FileMode
	}{{"", 0o644}, {"s3cret", 0o600}} {
		u.wiring.Bearer = c.token
		u.connect()
		info, err := os.Stat(real)
		if target, _ := os.Readlink(u.path); err != nil || target != real || info.Mode().Perm() != c.mode ||
			info.Size() < 100 {
			t.Errorf("the link leads to %q, which is %v (%v)", target, info, err)
		}
	}
}

func TestValuesAreEscapedAsEachCLIReadsThem(t *testing.T) {
	u := newUser(t, claude)
	u.wiring.Bearer = "a+b/c=,"
	u.connect()
	got := []string{
		u.setting("env.OTEL_EXPORTER_OTLP_HEADERS"), setup.Escape("claude", "/a b,é+"), setup.Escape("codex", "/a b,é+"),
	}
	if want := []string{
		"Authorization=Bearer a+b/c=%2C", "/a%20b%2C%C3%A9%2B", "/a b%2Cé+",
	}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func (u *user) setting(path string) string {
	text, err := json.Marshal(u.parse(u.read()))
	u.must(err)
	return gjson.GetBytes(text, path).String()
}
