package collector_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const shopProject = "example.com/acme/shop"

// makeWorktree makes a repository, and a worktree of it whose branch was checked out at some second.
func makeWorktree(t *testing.T, m *hmztest.Machine, since float64) string {
	t.Helper()
	m.Write("shop/.git/config", `[remote "origin"]`, "url = https://zebras@example.com/acme/shop.git")
	must(t, os.Chtimes(m.Write("shop/.git/worktrees/fix/HEAD", "ref: refs/heads/cart"), time.Time{}, hmztest.At(since)))
	tree, err := filepath.EvalSymlinks(filepath.Dir(m.Write("fix/.git", "gitdir: ../shop/.git/worktrees/fix")))
	must(t, err)
	return tree
}

// expectPlaces checks the project, the checkout and the branch of each turn of session a.
func expectPlaces(t *testing.T, m *hmztest.Machine, want ...[3]string) {
	t.Helper()
	var got [][3]string
	for turn := range treeOf(t, m, "a").Turns {
		got = append(got, [3]string{turn.Project, turn.Checkout, turn.Branch})
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if strings.Contains(stored(t, m), "zebras") {
		t.Error("the remote's token is stored")
	}
}

// in moves a line of Claude Code's to a folder.
func in(folder, line string) string {
	return strings.Replace(line, `"/shop"`, fmt.Sprintf("%q", folder), 1)
}

func TestAPlaceOutlivesItsWorktree(t *testing.T) {
	m := hmztest.New(t)
	tree := makeWorktree(t, m, 5000)
	lines := []string{in(tree, prompt(1, "Go")), answer(2, 1), in(tree, prompt(9000, "Again")), answer(9001, 1)}
	m.Import(m.Write(transcript, lines...))
	want := [][3]string{{shopProject, tree, ""}, {shopProject, tree, "cart"}}
	expectPlaces(t, m, want...)

	must(t, os.RemoveAll(tree))
	lines[0] = in(tree, prompt(1, "Go now")) // So that it is read from its start.
	m.Import(m.Write(transcript, lines...))
	expectPlaces(t, m, want...)
}

func TestAFolderThatIsGoneIsPlacedByItsTranscript(t *testing.T) {
	const state = `{"type":"worktree-state","sessionId":"a","worktreeSession":{"originalCwd":"/gone/main","worktreePath":"/gone/tree"}}`
	first := in("/gone/tree/svc", prompt(1, "Go"))
	for want, lines := range map[[3]string][]string{
		{"/gone/tree/svc", "", ""}:        {first},
		{"/gone/main", "/gone/tree", ""}:  {first, state},
		{"/gone/main", "/gone/tree", "b"}: {state, strings.Replace(first, "{", `{"gitBranch":"b",`, 1)},
		{shopProject, "", "b"}: {
			`{"timestamp":1790000000,"type":"session_meta","payload":{"id":"a","cwd":"/gone",` +
				`"git":{"branch":"b","repository_url":"https://zebras@example.com/acme/shop"}}}`,
			`{"timestamp":1790000001,"type":"event_msg","payload":{"type":"user_message","message":"Go"}}`,
		},
	} {
		m := hmztest.New(t)
		for _, line := range lines {
			m.Import(m.Append("log.jsonl", line+"\n"))
		}
		expectPlaces(t, m, want)
	}
}

func TestOnlyThisMachinesTelemetryIsPlacedByItsDisk(t *testing.T) {
	const loopback = "127.0.0.1:5000"
	for name, c := range map[string]struct {
		address, host, forwardedFor string
		isHere                      bool
	}{
		"naming no host":        {address: loopback, isHere: true},
		"naming this host":      {address: "[::1]:5000", host: "here", isHere: true},
		"naming another":        {address: loopback, host: "another"},
		"through a proxy":       {address: loopback, forwardedFor: "192.0.2.1"},
		"from afar":             {address: "192.0.2.1:5000"},
		"from afar, a namesake": {address: "192.0.2.1:5000", host: "here"},
	} {
		t.Run(name, func(t *testing.T) {
			m := hmztest.New(t)
			tree := makeWorktree(t, m, -60)
			resource := hmztest.Attrs{
				"hmz.workspace": tree, "host.name": strings.Replace(c.host, "here", m.Settings.Host, 1),
				"vcs.repository.url.full": "https://zebras@example.com/as/stated",
			}
			// The request is handed to the handler: the address is only what it is told of its sender.
			body := hmztest.Traces(resource, hmztest.Turn("1", "actor", "a", 0, 9))
			request := httptest.NewRequest(http.MethodPost, "/v1/traces", strings.NewReader(body))
			request.RemoteAddr = c.address
			request.Header.Set("Content-Type", "application/json")
			request.Header.Set("X-Forwarded-For", c.forwardedFor)
			mux := http.NewServeMux()
			m.Collector.RegisterHTTP(mux)
			mux.ServeHTTP(httptest.NewRecorder(), request)

			want := [3]string{"example.com/as/stated", "", ""}
			if c.isHere {
				want = [3]string{shopProject, tree, "cart"}
			}
			expectPlaces(t, m, want)
		})
	}
}
