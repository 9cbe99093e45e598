package report_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func expectRows(t *testing.T, status *report.Status, want ...string) {
	t.Helper()
	var got []string
	for _, a := range status.Agents {
		place := a.Run + report.PlaceName(a.Checkout, a.Branch)
		got = append(got, fmt.Sprint(a.Sessions[0].ID, " ", a.State, " ", place, " ", a.Conversations))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	hmztest.HoldToSchema(t, "status", status)
}

func waiting(agent, session string, since float64) []hmztest.Span {
	turn := hmztest.Turn(session, agent, session, 0, since).Opened()
	return []hmztest.Span{turn, turn.Child("wait", since, since, hmztest.Attrs{"hmz.waiting": "git push"}).Opened()}
}

func TestEachLiveSessionHasARowAndThoseThatWaitAreFirst(t *testing.T) {
	m := hmztest.New(t)
	m.SetClock(hmztest.At(100))
	shop := hmztest.Attrs{"hmz.workspace": "/shop"}
	m.Send(shop, hmztest.Turn("1", "claude", "left", -60, -50), hmztest.Turn("2", "claude", "resting", -10, 20))
	m.Send(shop, hmztest.Turn("3", "claude", "busy", -5, 90).Opened())
	m.Send(shop, waiting("claude", "asks-second", 80)...)
	m.Send(hmztest.Attrs{"hmz.run.id": "b"}, waiting("zed", "asks-first", 70)...)
	m.Send(hmztest.Attrs{"hmz.run.id": "a"}, hmztest.Turn("4", "zed", "other-run", 0, 10))

	status := m.Status()
	expectRows(t, status, "asks-first waiting b 1", "asks-second waiting shop 1", "resting idle shop 2", "busy working shop 1", "other-run idle a 1")
	keys := map[string]bool{}
	for _, a := range status.Agents {
		keys[a.Key] = true
	}
	if len(keys) != len(status.Agents) {
		t.Errorf("the keys are %v", keys)
	}
}

func TestAStatusCoversTheWorktreesOfItsCheckout(t *testing.T) {
	m := hmztest.New(t)
	m.SetClock(hmztest.At(100))
	folder := func(name string) string { return filepath.Join(m.UserHome, name) }
	m.Write("shop/.git/HEAD", "ref: refs/heads/main")
	for _, name := range []string{"pay", "cart", "unused"} {
		m.Write(name+"/.git", "gitdir: "+folder("shop/.git/worktrees/"+name))
		m.Write("shop/.git/worktrees/"+name+"/HEAD", "ref: refs/heads/fix-"+name)
		m.Write("shop/.git/worktrees/"+name+"/commondir", "../..")
		m.Write("shop/.git/worktrees/"+name+"/gitdir", folder(name+"/.git"))
	}
	m.Write("blog/README.md")
	for i, name := range []string{"shop", "pay", "cart", "blog"} {
		resource := hmztest.Attrs{"hmz.workspace": folder(name), "hmz.branch": "b", "host.name": "testbox"}
		m.Send(resource, waiting(fmt.Sprint("agent", i%2), name, float64(10+i))...)
	}

	for _, selection := range []string{"here=" + folder("shop"), "here=" + folder("pay"), "here=" + folder("unused"), "workspace=" + folder("shop")} {
		status := m.Status(selection)
		expectRows(t, status, "shop waiting shop (b) 1", "pay waiting pay (b) 1", "cart waiting cart (b) 1")
		if len(status.Handovers) > 0 || !strings.HasSuffix(status.Alerts[0].Text, "agent0 in cart (b) is waiting on a person: git push") {
			t.Errorf("%s has the handovers %v and the alerts %v", selection, status.Handovers, status.Alerts)
		}
	}
	expectRows(t, m.Status("workspace="+folder("pay")), "pay waiting pay (b) 1")
}

func TestALongCommandThatWaitsIsShownToItsEnd(t *testing.T) {
	m := hmztest.New(t)
	m.SetClock(hmztest.At(100))
	command := strings.Repeat("make test && ", 20) + "git push --force"
	turn := hmztest.Turn("1", "claude", "asks", 0, 80).Opened()
	m.Send(nil, turn, turn.Child("wait", 80, 80, hmztest.Attrs{"hmz.waiting": command}).Opened())
	if got := m.Status().Agents[0].WaitingFor; got != command {
		t.Errorf("it waits for %q", got)
	}
}
