package team

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/model"
)

// Any text is a pattern, and one that names a project or a folder fits that.
func FuzzPatterns(f *testing.F) {
	for _, seed := range []string{"github.com/acme/*", "/work/shop/", `C:\Work\(shop`, "caf\xe9", "/work/caf\xe9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		fits := matcherOf([]string{pattern})
		name := strings.ToValidUTF8(strings.TrimSpace(pattern), "\ufffd") // As it is stored.
		if name != "" && !fits(&model.Labels{Project: name, Workspace: name}) {
			t.Errorf("%q does not fit itself", pattern)
		}
		if !strings.Contains(pattern, "*") && model.PathKey(name) != "" && fits(new(model.Labels)) {
			t.Errorf("%q fits work of no known project", pattern)
		}
	})
}

func TestWhatAPatternFits(t *testing.T) {
	for _, c := range []struct {
		pattern, project, folder string
		want                     bool
	}{
		{"Shop", "github.com/acme/shop", "", true},
		{"hop", "github.com/acme/shop", "", false},
		{"acme/*", "github.com/acme/shop", "", true},
		{"s*o*p", "github.com/acme/shop", "", true},
		{"sho*hop", "github.com/acme/shop", "", false},
		{"*", "", "", true},
		{"*/*", "", "", false},
		{"/", "", "/work", true},
		{"/work/shop/", "", "/work/shop/cart", true},
		{"/work/shop", "", "/work/shopping", false},
		{"/Work", "", "/work", false},
		{`C:\Work`, "", "c:/work/shop", true},
	} {
		if got := matcherOf([]string{c.pattern})(&model.Labels{Project: c.project, Workspace: c.folder}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestAFolderBelowTheHomeCanBeExcepted(t *testing.T) {
	home := t.TempDir()
	s := &config.Settings{Environment: config.Environment{Getenv: func(string) string { return home }}}
	to := LoginOf(s, config.Login{TeamProjects: []string{"~"}, TeamExcept: []string{"~/diary"}})
	for folder, want := range map[string]verdict{"shop": goes, "diary": stays} {
		tree := &model.Summary{Sessions: []*model.SessionSummary{{Labels: model.Labels{Workspace: filepath.Join(home, folder)}}}}
		if got := to.judge()(tree); got != want {
			t.Errorf("%s: got %d, want %d", folder, got, want)
		}
	}
}
