package project

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/model"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestARemoteIsNamedWithoutItsCredentials(t *testing.T) {
	for want, addresses := range map[string][]string{
		"example.com/acme/shop": {
			"https://example.com/acme/shop", "https://Example.com:8443/acme/shop.git/", "git@example.com:acme/shop.git",
			"ssh://git@example.com:22/acme/shop.git", "https://zebra@example.com/acme/shop", "example.com:/acme/shop",
			"https://me:ze/b@r#a@example.com/acme/shop.git", "https://example.com/acme/shop.git?token=zebra#main",
		},
		"example.com/acme/group/Shop": {"https://example.com/acme/group/Shop.git"},
		"":                            {"", "/srv/shop.git", "../a:b", `C:\src\shop`, "file:///srv/shop", "https://me:zebra@", "https://x.com/a?t=a@zebra/b"},
	} {
		for _, address := range addresses {
			if got := OfRemote(address); got != want {
				t.Errorf("%s: got %q, want %q", address, got, want)
			}
		}
	}
}

// disk makes files in a new folder, which ~ stands for.
func disk(t *testing.T, files map[string]string) (expand func(string) string) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	expand = func(text string) string {
		if strings.Contains(text, "~") {
			return filepath.FromSlash(strings.ReplaceAll(text, "~", root))
		}
		return text
	}
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(expand(name)), 0o700))
		must(t, os.WriteFile(expand(name), []byte(expand(text)), 0o600))
	}
	return expand
}

func TestFind(t *testing.T) {
	const shop = "example.com/acme/shop"
	expand := disk(t, map[string]string{
		"~/shop/.git/config": "[remote \"upstream\"]\n\turl = a.com:b/c\n[Remote \"origin\"]\n\tpushurl = a.com:b/c\n" +
			"\tURL = https://me:zebra@example.com/acme/shop.git ; A comment.\n",
		"~/shop/svc/api/main.go":              "",
		"~/shop/.git/worktrees/fix/commondir": "../..\n",
		"~/fix/.git":                          "gitdir: ~/shop/.git/worktrees/fix\n",
		"~/shop/.git/modules/lib/config":      "[remote \"origin\"] url = \"git@example.com:acme/lib\"",
		"~/shop/lib/.git":                     "gitdir: ../.git/modules/lib",
		"~/shop/.claude/worktrees/left/log":   "",
		"~/blog/.git/config":                  "[remote \"origin\"]\nurl = /srv/blog.git",
		"~/draft/.git":                        "gitdir: ~/blog/.git/worktrees/draft",
		"~/bare.git/worktrees/w/commondir":    "../..",
		"~/w/.git":                            "gitdir: ~/bare.git/worktrees/w",
		"~/notes/.git":                        "not a link",
	})
	for _, c := range []struct {
		folder string
		stated Statement
		want   Place
	}{
		{folder: "~/shop", want: Place{shop, "~/shop", ""}},
		{folder: "~/shop/svc/api", want: Place{shop, "~/shop", ""}},
		{folder: "~/fix", want: Place{shop, "~/fix", "~/shop"}},
		{folder: "~/shop/lib", want: Place{"example.com/acme/lib", "~/shop/lib", ""}},
		{folder: "~/blog", want: Place{"~/blog", "~/blog", ""}},
		{folder: "~/draft", want: Place{"~/blog", "~/draft", "~/blog"}},
		{folder: "~/w", want: Place{"~/bare.git", "~/w", "~/bare.git"}},
		{folder: "~/notes"},
		{folder: "~/gone"},
		{folder: "."},
		{folder: "~/shop/gone/below", want: Place{shop, "~/shop", ""}},
		{folder: "~/shop/.claude/worktrees/gone/svc", want: Place{shop, "~/shop/.claude/worktrees/gone", "~/shop"}},
		{folder: "~/shop/.claude/worktrees/left", want: Place{shop, "~/shop/.claude/worktrees/left", "~/shop"}},
		{folder: `Q:\gone\.claude\worktrees\x`, want: Place{`Q:\gone`, `Q:\gone\.claude\worktrees\x`, `Q:\gone`}},
		{"~/shop", Statement{Remote: "a.com/b/c"}, Place{shop, "~/shop", ""}},
		{"~/shop/gone", Statement{Remote: "a.com/b/c"}, Place{Project: "a.com/b/c"}},
		{"~/gone/svc", Statement{Main: "~/shop/svc", Checkout: "~/gone"}, Place{shop, "~/gone", "~/shop"}},
	} {
		stated := Statement{Remote: c.stated.Remote, Main: expand(c.stated.Main), Checkout: expand(c.stated.Checkout)}
		want := Place{expand(c.want.Project), expand(c.want.Checkout), expand(c.want.Main)}
		if got := new(Finder).Find(expand(c.folder), stated); got != want {
			t.Errorf("%s: got %+v, want %+v", c.folder, got, want)
		}
	}
}

func TestABranchCountsOnlyWhileItWasCheckedOut(t *testing.T) {
	expand := disk(t, map[string]string{"~/shop/.git/HEAD": ""})
	at := func(minute int) time.Time { return time.Date(2026, 3, 1, 12, minute, 0, 0, time.UTC) }
	finder := new(Finder)
	resume := func() {
		saved, err := json.Marshal(finder)
		must(t, err)
		finder = new(Finder)
		must(t, json.Unmarshal(saved, finder))
	}
	checkOut := func(head string, minute int) {
		must(t, os.WriteFile(expand("~/shop/.git/HEAD"), []byte(head+"\n"), 0o600))
		must(t, os.Chtimes(expand("~/shop/.git/HEAD"), time.Time{}, at(minute)))
		resume()
	}
	expect := func(minute int, want string) {
		t.Helper()
		if got := finder.Branch(expand("~/shop"), model.TimeOf(at(minute))); got != want {
			t.Errorf("at minute %d: got %q, want %q", minute, got, want)
		}
	}

	checkOut("ref: refs/heads/main", 10)
	expect(9, "")
	expect(11, "main")
	expect(15, "main")
	checkOut("ref: refs/heads/fix/cart", 20)
	expect(18, "") // There may have been another in between.
	expect(21, "fix/cart")
	checkOut("0123abcd", 30)
	expect(31, "")
	must(t, os.RemoveAll(expand("~/shop")))
	resume()
	expect(11, "main")
	expect(15, "main")
	expect(21, "fix/cart")
}
