//go:build integration

package page

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/control/presence"
	"github.com/hmz/hmz/internal/process"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// checkouts makes the repository shop on main, and its worktree shop-pay on refunds.
func (s *site) checkouts() (shop, pay string) {
	s.t.Helper()
	for _, arguments := range []string{
		"init -b main shop",
		"-C shop -c user.name=test -c user.email=test@example.com commit --allow-empty -m first",
		"-C shop worktree add -b refunds ../shop-pay",
	} {
		git := exec.Command("git", strings.Fields(arguments)...)
		git.Dir = s.UserHome
		must(s.t, git.Run())
	}
	return filepath.Join(s.UserHome, "shop"), filepath.Join(s.UserHome, "shop-pay")
}

// hook notes a session as its CLI's hooks do, with the process that it runs in and its tmux pane.
func (s *site) hook(session string, pid int, pane string) *mailbox.Mailbox {
	s.t.Helper()
	box := mailbox.At(s.Settings.Home, mailbox.Registration{Channel: mailbox.Hooks, Session: session})
	must(s.t, box.Open())
	host, err := process.Find(pid)
	must(s.t, err)
	entry := presence.Entry{Session: session, CLI: "claude", Process: host.ID, Pane: presence.Pane{ID: pane}, TellsSubagents: true, Mailbox: box}
	must(s.t, entry.Save())
	return box
}

// openRow opens or closes the row that has some text.
func (p *tab) openRow(text string) {
	p.t.Helper()
	p.clickAt(p.place(`all("button.row").find((row) => row.textContent.includes(`+quote(text)+`))`, 0.5))
}

const longCommand = "git push --force-with-lease origin refunds && ./scripts/deploy.sh --environment staging --wait"

// claudeSession records a session of Claude Code that is running a command.
func (s *site) claudeSession(id, folder, branch, prompt, command string) {
	s.t.Helper()
	line := func(kind string, at float64, message string) string {
		const format = `{"type":%q,"uuid":%q,"sessionId":%q,"cwd":%q,"gitBranch":%q,"timestamp":%q,"message":%s}`
		return fmt.Sprintf(format, kind, id+kind, id, folder, branch, Stamp(at), message)
	}
	const call = `{"id":%q,"role":"assistant","model":"scribe","stop_reason":"tool_use","usage":{"input_tokens":10,"output_tokens":1},` +
		`"content":[{"type":"tool_use","id":%[1]q,"name":"Bash","input":{"command":%q}}]}`
	s.Import(s.Write(".claude/projects/shop/"+id+".jsonl",
		line("user", 10, `{"role":"user","content":`+quote(prompt)+`}`),
		line("assistant", 39, fmt.Sprintf(call, id, command))))
}

// threeSessions are of one agent, outside any run. The last waits.
func (s *site) threeSessions() {
	s.t.Helper()
	shop, pay := s.checkouts()
	s.claudeSession("cart", shop, "main", "Fix the cart", "cat cart.go")
	s.claudeSession("tax", shop, "main", "Round the tax", "cat tax.go")
	s.claudeSession("refund", pay, "refunds", "Add refunds", longCommand)
	const question = `[{"hook_event_name":"PermissionRequest","session_id":"refund","timestamp":%q,"tool_name":"Bash","tool_input":{"command":%q}}]`
	must(s.t, s.Collector.RecordHooks(s.t.Context(), "claude", fmt.Appendf(nil, question, Stamp(40), longCommand)))
	s.hook("cart", os.Getpid(), "%1")
	s.hook("refund", os.Getpid(), "%7")
}

func TestEachLiveSessionHasARowWithItsPlaceAndItsOwnFeed(t *testing.T) {
	s := newSite(t)
	s.threeSessions()
	p := s.open("/")
	p.shows(".subject", "Add refunds|Fix the cart|Round the tax")
	p.shows(".place", "project shopcheckout shop-paybranch refundstmux %7")
	p.shows(".place", "in shopbranch maintmux %1")
	p.shows(".doing", longCommand)
	p.do(chromedp.EmulateViewport(360, 800))
	p.until(`$(".doing").scrollWidth <= $(".doing").clientWidth && document.documentElement.scrollWidth <= innerWidth`)

	p.openRow("Round the tax")
	p.until(`parameter("open")?.startsWith("tax claude")`)
	p.do(chromedp.Reload())
	p.shows(".feed", "tax.go")
	equal(t, "other feeds show", eval[bool](p, `all(".feed").length > 1 || text(".feed").includes("cart.go")`), false)
}

func TestAgentsOfOneNameInTwoRunsHaveARowAndAFeedEach(t *testing.T) {
	s := newSite(t)
	s.Send(nightly, Turn("a", "actor", "a", 0, 99).With(prompt("Fix the cart")).Opened())
	s.Send(Attrs{"hmz.run.id": "weekly"}, Turn("b", "actor", "b", 0, 99).With(prompt("Sweep the logs")).Opened())
	p := s.open("/")
	p.openRow("run weekly")
	p.shows(".feed .log", "Sweep the logs")
	equal(t, "other feeds show", eval[bool](p, `all(".feed").length > 1 || text(".feed").includes("Fix the cart")`), false)
}

func TestASessionThatHasEndedIsAtRestAndCanBeFilteredFor(t *testing.T) {
	s := newSite(t)
	s.review()
	end := fmt.Sprintf(`[{"hook_event_name":"SessionEnd","session_id":"acting","timestamp":%q}]`, Stamp(70))
	must(t, s.Collector.RecordHooks(t.Context(), "claude", []byte(end)))
	p := s.open("/")
	p.shows(`[aria-label="Agents"] > header`, "1 idle · 1 ended")
	p.until(`new Set(all(".agent .state").map((e) => getComputedStyle(e).color)).size === 1`)
	p.until(`new Set(all(".node .initial").map((e) => getComputedStyle(e).fill)).size === 1`)
	p.visit("/sessions")
	p.choose("state", "ended")
	p.until(`text("td .state") === "ended"`)
}

func TestAnOpenRowShowsAllItsTodosAndTheRestOfItsBranchesCanBeOpened(t *testing.T) {
	s := newSite(t)
	turn := Turn("act", "actor", "acting", 0, 99).Opened()
	s.Send(nightly, turn)
	s.Log(nightly, turn, "hmz.todos", 1, Attrs{
		"hmz.todos.items": `[{"text":"Add the type","status":"done"},{"text":"Apply it","status":"running"},{"text":"Test it","status":"pending"}]`,
	})
	for i := range 32 {
		s.Send(nightly, turn.Subagent(fmt.Sprint("scout", i), float64(2+i), 99).Opened())
	}
	p := s.open("/run?run=nightly")
	p.openRow("actor")
	p.shows(".branches .branches .leaf", "doneAdd the type|runningApply it|pendingTest it")
	p.shows("summary", "and 3 more")
	const inSight = `all("details .leaf").filter((leaf) => leaf.checkVisibility()).length`
	p.until(inSight + " === 0")
	p.clickAt(p.place(`$(".branches summary")`, 0.05))
	p.until(inSight + " === 3")
}

func TestAnOpenRowKeepsItsPlaceWhenItStopsWaitingAndWhenItsTurnEnds(t *testing.T) {
	s := newSite(t)
	s.review()
	ship := Turn("ship", "shipper", "shipping", 70, 90)
	wait := ship.Child("wait", 71, 80, Attrs{"hmz.waiting": "permission to push"})
	s.Send(nightly, ship.Opened(), wait.Opened())
	p := s.open("/")
	p.openRow("shipper")
	p.shows(".agent .state", "waiting|idle|idle")
	s.Send(nightly, wait)
	p.shows(".agent .state", "working|idle|idle")
	s.Send(nightly, ship)
	p.shows(".agent .state", "idle|idle|idle")
	p.shows(".agent .name", "shipper|actor|reviewer")
	p.openRow("shipper")
	p.shows(".agent .name", "actor|reviewer|shipper")
}
