package emit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

func TestOnlyGitsOwnLinesAreDeliveries(t *testing.T) {
	const pull = "https://example.com/acme/shop/pull/12"
	const merge = "https://example.com/a/b/c/-/merge_requests/3"
	filler := strings.Repeat("checking [a] b\n", 2000)
	for output, want := range map[string]string{
		"[main 1a2b3c4] Fix\n 1 file changed":                 "[1a2b3c4 main]",
		"[fix/a (root-commit) 1a2b3c4d] Begin":                "[1a2b3c4d fix/a]",
		"[detached HEAD 1a2b3c4] Try":                         "[1a2b3c4]",
		`{"output":"ok\n[main 1a2b3c4] A\n[main 2a2b3c4] B"}`: "[1a2b3c4 main 2a2b3c4 main]",
		"Output: [main 1a2b3c4] Fix":                          "[1a2b3c4 main]",
		filler + "[main 1a2b3c4] Fix\n" + pull + "\r\n":       "[1a2b3c4 main " + pull + "]",
		`{"html_url":"` + pull + `"}`:                         "[" + pull + "]",
		"Creating\n " + merge + "\n":                          "[" + merge + "]",

		"x = y[main 1a2b3c4] + 1":                       "[]",
		"[main 1a2b3c] Short":                           "[]",
		"[a b c 1a2b3c4] Words":                         "[]",
		"See " + pull:                                   "[]",
		pull + "#issuecomment-1":                        "[]",
		"https://example.com/acme/shop/pull/new/fix":    "[]",
		"https://me:zebra@example.com/acme/shop/pull/1": "[]",
		"/pull/1] ":                                     "[]",
	} {
		if got := fmt.Sprint(deliveriesIn(output)); got != want {
			t.Errorf("%.60q: got %s, want %s", output, got, want)
		}
	}
}

func TestACommandSaysWhatItMayDeliver(t *testing.T) {
	for input, want := range map[string]fact.Flags{
		`{"command":"git add -A && git -c a=b commit -m x"}`:  fact.Commits,
		`{"cmd":"git cherry-pick a; gh pr create --fill"}`:    fact.Commits | fact.OpensPullRequest,
		`{"command":["git","commit","-m","x"]}`:               fact.Commits,
		`{"command":["bash","-lc","ls\nglab mr create"]}`:     fact.OpensPullRequest,
		`await tools.exec_command({cmd: "git commit -am x"})`: fact.Commits,
		`{"command":"git log | grep commit"}`:                 0,
		`{"command":"gh pr view 12"}`:                         0,
		`{"file_path":"a.md","content":"git commit"}`:         0,
	} {
		_, _, command := summarise(input)
		if got := deliveryFlags("shell", command); got != want {
			t.Errorf("%s: got %b, want %b", input, got, want)
		}
	}
}
