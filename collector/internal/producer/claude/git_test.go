package claude_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const pulls = "https://example.com/acme/shop/pull/"

func (s session) printed(at float64, id, output string) string {
	return strings.Replace(s.result(at, id, "{}"), `"ok"`, fmt.Sprintf("%q", output), 1)
}

func (s session) link(at float64, address string) string {
	return fmt.Sprintf(`{"type":"pr-link","sessionId":%q,"prUrl":%q,"timestamp":%q}`, s, address, hmztest.Stamp(at))
}

func outputBy(m *hmztest.Machine, dimension string, more ...string) map[string]int64 {
	got := map[string]int64{}
	for _, row := range m.Cost(append(more, "by="+dimension)...).Rows {
		got[row.Keys[dimension]] = row.Tokens.Output
	}
	return got
}

func TestASessionHasWhatItMadeAndNotWhatItRead(t *testing.T) {
	const s = session("a")
	for _, content := range []string{"all", "none"} {
		m := hmztest.New(t)
		m.Env["HMZ_CONTENT"] = content
		m.Restart()
		for _, line := range []string{
			with(s.prompt(0, "Go."), `"version":"9.8.7"`),
			s.call(1, "1", "Bash", `{"command":"git commit -qm A"}`),
			s.result(2, "1", `{"gitOperation":{"commit":{"sha":"aaaaaaa","branch":"fix"}}}`),
			s.call(3, "2", "Bash", `{"command":"git commit -m B && gh pr create"}`),
			s.printed(4, "2", "[fix bbbbbbb] B\n"+pulls+"1"),
			s.link(4, pulls+"1"),
			s.call(5, "3", "Bash", `{"command":"git show HEAD:log"}`),
			s.printed(6, "3", "[old ccccccc] C\n"+pulls+"9\n"+strings.Repeat("é", 100_000)),
			s.link(7, pulls+"2"),
			s.answer(8, "4", 1),
			s.link(90_000, pulls+"2"),
		} {
			m.Import(m.Append(s.path(), line+"\n"))
		}

		got := m.Sessions().Sessions[0]
		expect(t, "commits", got.Commits, []report.Commit{
			{Hash: "aaaaaaa", Branch: "fix", At: hmztest.At(1)}, {Hash: "bbbbbbb", Branch: "fix", At: hmztest.At(3)},
		})
		expect(t, "pull requests", got.PullRequests, []report.PullRequest{
			{URL: pulls + "1", At: hmztest.At(3)}, {URL: pulls + "2", At: hmztest.At(6)},
		})
		expect(t, "last seen", got.LastSeen, hmztest.At(8))
		expect(t, "resume", got.Resume, "cd /shop && claude --resume a")

		var sizes []int64
		for tree := range m.Select().Trees(model.MetadataOnly) {
			expect(t, "version", tree.Sessions[0].CLIVersion, "9.8.7")
			for _, it := range tree.Sessions[0].Turns[0].Items {
				if it.ToolCall != nil {
					sizes = append(sizes, it.ToolCall.OutputBytes)
				}
			}
		}
		expect(t, "sizes", sizes, []int64{2, 16 + int64(len(pulls)) + 1, 16 + int64(len(pulls)) + 2 + 200_000})
	}
}

func TestATurnIsWhereItsSessionHasMoved(t *testing.T) {
	const s = session("a")
	const tree = "/shop/.claude/worktrees/w"
	m := hmztest.New(t)
	for i, cwd := range []string{"/shop", "/shop/svc", "/blog", "/blog/posts", "/shop", tree} {
		if cwd == tree {
			m.Append(s.path(), `{"type":"worktree-state","worktreeSession":{"originalCwd":"/shop","worktreePath":"`+tree+`"}}`+"\n")
		}
		prompt := strings.Replace(s.prompt(float64(10*i), "Go."), "/shop", cwd, 1)
		m.Import(m.Append(s.path(), prompt+"\n"+s.answer(float64(10*i+1), fmt.Sprint(i), 1<<i)+"\n"))
	}
	expect(t, "workspaces", outputBy(m, "workspace"), map[string]int64{"/shop": 1 + 2 + 16, "/blog": 4 + 8, tree: 32})
	expect(t, "projects", outputBy(m, "project"), map[string]int64{"/shop": 1 + 2 + 16 + 32, "/blog": 4 + 8})
	expect(t, "sessions", len(m.Sessions().Sessions), 1)
}

func TestHistoryFollowsARenamedProjectOnce(t *testing.T) {
	const s = session("a")
	m := hmztest.New(t)
	text := s.prompt(0, "Go.") + "\n" + s.answer(1, "1", 10)
	var path string
	for i, name := range []string{"/shop", "/store", "/market", "/shop"} {
		if i > 0 {
			expect(t, "removal", os.Remove(path), nil)
		}
		path = m.Write(fmt.Sprint(".claude/projects/", i, "/a.jsonl"), strings.ReplaceAll(text, "/shop", name))
		m.Import()
		expect(t, name, outputBy(m, "project"), map[string]int64{name: 10})

		before, _ := m.Service.Revision(t.Context())
		expect(t, "touch", os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)), nil)
		m.Import()
		after, _ := m.Service.Revision(t.Context())
		expect(t, "revision after a touch", after, before)
	}
}

func TestAResumedSessionsSecondStretchHasItsOwnTitle(t *testing.T) {
	const s = session("a")
	m := hmztest.New(t)
	m.Import(m.Write(s.path(),
		s.prompt(0, "Fix the cart."), s.answer(1, "1", 1), `{"type":"ai-title","aiTitle":"Cart","sessionId":"a"}`,
		s.prompt(20_000, "Now refunds."), s.answer(20_001, "2", 1), s.prompt(20_010, "More."), s.answer(20_011, "3", 1),
		with(s.prompt(40_000, "Now taxes."), `"gitBranch":"tax"`), s.answer(40_001, "4", 1),
	))
	var titles []string
	for _, run := range m.Runs().Runs {
		titles = append(titles, run.Title)
		expect(t, "alone", m.Runs("run=" + run.ID).Runs[0].Title, run.Title)
	}
	expect(t, "titles", titles, []string{"Now taxes.", "Now refunds.", "Cart"})
}
