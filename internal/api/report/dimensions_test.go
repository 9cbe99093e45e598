package report_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// outputs gives the output tokens of each row, by its keys.
func outputs(m *Machine, pairs ...string) map[string]int64 {
	cost := m.Cost(pairs...)
	got := map[string]int64{}
	for _, row := range cost.Rows {
		var keys []string
		for _, name := range cost.By {
			keys = append(keys, row.Keys[name])
		}
		got[strings.Join(keys, " ")] = row.Tokens.Output
	}
	return got
}

// estate has a session for each resource. The first puts out one token, and each next twice as many.
func estate(t *testing.T, resources ...Attrs) *Machine {
	m := New(t)
	for i, resource := range resources {
		id := fmt.Sprint("s", i)
		turn := Turn(id, "actor", id, float64(1000*i), float64(1000*i+9))
		m.Send(resource, turn, turn.Chat(sonnet, turn.Start, turn.End, 0, 1<<i))
	}
	return m
}

func TestAFolderTakesAllBelowItInAnySpelling(t *testing.T) {
	var resources []Attrs
	for _, folder := range []string{"/a/shop", "/a/shop/svc", "/a/shopping", "/a/Shop", `C:\Dev\Shop`, `c:/dev/shop/`, `c:\dev\shop\x`} {
		resources = append(resources, Attrs{"hmz.workspace": folder})
	}
	m := estate(t, resources...)
	for folder, want := range map[string]int64{"/a/shop": 3, "/a/shop/": 3, "/a/shop/svc": 2, "/": 15, `C:\DEV\shop`: 112, `c:\`: 112, "/a/sho": 0} {
		expect(t, folder, m.Cost("workspace="+folder).Totals.Tokens.Output, want)
	}
	expect(t, "spellings", outputs(m, "by=project", "workspace=C:/"), map[string]int64{`C:\Dev\Shop`: 48, `c:\dev\shop\x`: 64})
	expect(t, "the newest below", m.Status("workspace=/a/shop").Agents[0].Workspace, "/a/shop/svc")
	expect(t, "for an action", m.Status("workspace=/a/shop", "exact").Agents[0].Workspace, "/a/shop")
}

func TestAMainCheckoutTakesItsWorktreesButNotItsClones(t *testing.T) {
	m := New(t)
	home, err := filepath.EvalSymlinks(m.UserHome)
	expect(t, "error", err, nil)
	for _, clone := range []string{"shop", "again"} {
		m.Write(clone+"/.git/config", `[remote "origin"]`, "url = git@example.com:acme/shop.git")
	}
	m.Write("shop/.git/worktrees/fix/gitdir", home+"/fix/.git")
	m.Write("fix/.git", "gitdir: ../shop/.git/worktrees/fix")
	for i, folder := range []string{"shop", "again", "fix"} {
		id := fmt.Sprint(i)
		turn := Turn(id, "actor", id, 0, 9)
		resource := Attrs{"hmz.workspace": home + "/" + folder, "host.name": m.Settings.Host}
		m.Import(m.Write(id+".json", Traces(resource, turn, turn.Chat(sonnet, 0, 9, 0, 1<<i))))
	}
	expect(t, "error", os.RemoveAll(home+"/fix"), nil)

	expect(t, "checkouts", outputs(m, "by=checkout", "workspace="+home+"/shop"), map[string]int64{home + "/shop": 1, home + "/fix": 4})
	expect(t, "the worktree", m.Cost("workspace="+home+"/fix").Totals.Tokens.Output, 4)
	expect(t, "the project", outputs(m, "by=project,branch", "project=shop"), map[string]int64{"example.com/acme/shop ": 7})
}

func TestProjectsBranchesAndLabelsNarrowAndDivide(t *testing.T) {
	const remote = "vcs.repository.url.full"
	m := estate(t,
		Attrs{"hmz.workspace": "/1", remote: "git@example.com:acme/api", "hmz.branch": "feat/PAY-102-refunds", "Team": "pay", "tier": 1},
		Attrs{"hmz.workspace": "/2", remote: "git@example.com:Acme/API", "hmz.branch": "x_OPS2-7", "Team": "ops", "tier": 1},
		Attrs{"hmz.workspace": "/3", remote: "git@example.com:other/api", "hmz.branch": "fix-404", "Team": "pay", "service.name": "bot"},
		Attrs{"hmz.workspace": "/4", "process.command_line": "agent zebras", "api_key": "Zx81mQp0Lr55TtYw9Ab3"},
	)
	for query, want := range map[string]int64{
		"project=acme/api": 3, "project=example.com/other/api": 4, "project=api": 7, "project=pi": 0, "project=4&project=other/api": 12,
		"branch=fix-404&branch=x_OPS2-7": 6, "project=acme/api&branch=fix-404": 0,
		"label=Team=pay": 5, "label=Team=pay&label=Team=ops": 7, "label=Team=pay&label=tier=1": 1, "label=Team=": 8,
		"label=service.name=bot": 4,
	} {
		expect(t, query, m.Cost(strings.Split(query, "&")...).Totals.Tokens.Output, want)
	}
	expect(t, "namesakes", len(m.Cost("project=api").Notes), 1)
	expect(t, "one project", m.Cost("project=acme/api").Notes, []string{})
	expect(t, "a project's newest", m.Status("here=/4", "project=acme/api").Agents[0].Workspace, "/2")
	expect(t, "whole runs", len(m.Runs("filter", "label=Team=pay").Runs), 2)

	expect(t, "labels", outputs(m, "by=LABEL.Team"), map[string]int64{"pay": 5, "ops": 2, "": 8})
	expect(t, "a command line", outputs(m, "by=label.process.command_line"), map[string]int64{"": 15})
	expect(t, "a secret", outputs(m, "by=label.api_key")["Zx81mQp0Lr55TtYw9Ab3"], 0)
	expect(t, "tickets", outputs(m, "by=ticket"), map[string]int64{"PAY-102": 1, "OPS2-7": 2, "": 12})
	expect(t, "own tickets", outputs(m, "by=ticket", `ticket_pattern=^fix-(\d+)`), map[string]int64{"404": 4, "": 11})
	expect(t, "hours", outputs(m, "by=hour", "tz=+05:30"), map[string]int64{"2026-12-01 17:00": 3, "2026-12-01 18:00": 12})
	HoldToSchema(t, "cost", m.Cost("by=label.Team,pr"))

	for _, request := range []api.CostRequest{
		{By: []string{"label."}}, {TicketPattern: "("}, {Selection: api.Selection{Labels: []string{"team"}}},
	} {
		_, err := m.Service.Cost(t.Context(), request)
		expect(t, fmt.Sprint(err), errors.Is(err, api.ErrInvalid), true)
	}
}

func TestEachRequestCountsForOnePullRequest(t *testing.T) {
	const pulls = "https://example.com/acme/shop/pull/"
	m := New(t)
	turns := 0
	work := func(session, folder, branch, output string) {
		at := float64(10 * turns)
		turn := Turn(fmt.Sprint(turns), "actor", session, at, at+9)
		call := turn.Tool("shell", `{"command":"git commit; gh pr create"}`, at+2, at+3).With(Attrs{"gen_ai.tool.call.result": output})
		m.Send(Attrs{"hmz.workspace": folder, "hmz.branch": branch}, turn, call,
			turn.Chat(sonnet, at, at+1, 0, 1<<turns), turn.Chat(sonnet, at+4, at+5, 0, 1<<turns))
		turns++
	}
	work("a", "/shop", "main", "")
	work("a", "/shop", "main", "[cart 1a2b3c4] Cart\n"+pulls+"1")
	work("a", "/shop", "main", "[tax 2a2b3c4] Tax\n"+pulls+"2")
	work("a", "/shop", "main", "")
	work("b", "/shop", "cart", "")
	work("c", "/blog", "cart", "")
	work("d", "/shop", "main", "")

	expect(t, "all", outputs(m, "by=pr"), map[string]int64{pulls + "1": 2 * (1 + 2 + 16), pulls + "2": 2 * 4, "": 2 * (8 + 32 + 64)})
	expect(t, "opened by another session", outputs(m, "by=pr", "session=b"), map[string]int64{pulls + "1": 32})
	expect(t, "opened later", outputs(m, "by=pr", "end="+Stamp(9)), map[string]int64{pulls + "1": 2})
}

func TestARunIsFoundUnderEachOfItsWorkspaces(t *testing.T) {
	m := estate(t, Attrs{"hmz.run.id": "r", "hmz.workspace": "/shop"}, Attrs{"hmz.run.id": "r", "hmz.workspace": "/blog/x"})
	for _, folder := range []string{"/shop", "/blog/x", "/blog"} {
		for _, filter := range []string{"filter=true", "filter=false"} {
			runs := m.Runs("workspace="+folder, filter).Runs
			expect(t, folder+" "+filter, fmt.Sprint(len(runs), runs[0].Tokens.Output), "1 3")
		}
	}
}
