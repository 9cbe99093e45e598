package config

import (
	"cmp"
	"os"
	"reflect"
	"testing"
	"unicode/utf8"
)

// In any valid file, a login can be saved and removed, and no other setting changes.
func FuzzLoggingInAndOut(f *testing.F) {
	everySetting, err := os.ReadFile("testdata/every-setting.toml")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		string(everySetting),
		"\"team\" = 'https://old.example'\n'team_token' = 'old'\n",
		"Team = 'https://old.example'\nTEAM_TOKEN = 'old'",
		"team_token = '''\nold'''\n",
		"team_projects = [\n  'a', # It's mine.\n  \"b\\\"\", # [2]\n]\ncontent = 'none'\n",
		"ticket_pattern = '''\n[A-Z]+'''\nteam = 'https://old.example'\n",
		"token = '''\nteam = 1\n'''\n",
	} {
		f.Add(seed, "shop")
	}
	f.Add("", "caf\xe9")
	home := f.TempDir()
	env := Environment{Getenv: func(name string) string { return map[string]string{"HMZ_HOME": home}[name] }}
	f.Fuzz(func(t *testing.T, text, project string) {
		if err := os.WriteFile(home+"/config.toml", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		want, err := Load(env, nil)
		if err != nil {
			return
		}
		for _, login := range []Login{{Team: "https://hmz.example", TeamProjects: []string{project}, TeamShare: ShareText}, {}} {
			if err := want.SaveLogin(login); err != nil && utf8.ValidString(project) {
				t.Fatal(err)
			} else if err != nil {
				continue
			}
			got, err := Load(env, nil)
			if err != nil {
				t.Fatal(err)
			}
			want.Login = login
			want.TeamShare = cmp.Or(login.TeamShare, ShareNumbers)
			if !reflect.DeepEqual(fromText(*got), fromText(*want)) {
				t.Fatalf("got %+v\nwant %+v", got, want)
			}
		}
	})
}

// fromText leaves out what does not come from the file's text.
func fromText(s Settings) Settings {
	s.Environment = Environment{}
	s.version = fileVersion{}
	return s
}
