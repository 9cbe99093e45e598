package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"github.com/hmz/hmz/internal/config"
)

func TestALoginTakesThePlaceOfTheLastAndKeepsTheRestOfTheFile(t *testing.T) {
	const rest = "# Mine.\r\ncontent = 'none'\r\n[aliases]\r\nteammate = 'gpt-5.4'\r\n"
	const byHand = "team = 'https://old.example'\nteam_projects = [\n  'a]', # One.\n  \"b\",\n] # Two.\n"
	login := config.Login{Team: "https://hmz.example", TeamToken: "t", TeamProjects: []string{`C:\work`, "it's"}, TeamShare: "text"}
	for _, before := range []string{rest, "\ufeff" + byHand + rest} {
		home := t.TempDir()
		path := filepath.Join(home, "config.toml")
		load := func() *config.Settings {
			s, err := config.Load(config.Environment{Getenv: func(name string) string { return map[string]string{"HMZ_HOME": home}[name] }}, nil)
			if err != nil {
				t.Fatal(err)
			}
			return s
		}
		if err := os.WriteFile(path, []byte(before), 0o644); err != nil {
			t.Fatal(err)
		}

		err := load().SaveLogin(login)
		info, _ := os.Stat(path)
		if got := load().Login; err != nil || !reflect.DeepEqual(got, login) || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("got %+v and %v, in a file of %v", got, err, info.Mode())
		}
		err = load().SaveLogin(config.Login{})
		if after, _ := os.ReadFile(path); err != nil || string(after) != rest {
			t.Errorf("after logging out: %q, %v", after, err)
		}
	}
}
