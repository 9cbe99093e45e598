//go:build integration

package page

import (
	"bufio"
	"errors"
	"os/exec"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/control/mailbox"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// openAsOwner opens a tab that has been given the control secret.
func (s *site) openAsOwner(path string) *tab {
	s.t.Helper()
	secret, err := datadir.Secret(s.Settings.Home)
	must(s.t, err)
	p := s.open(path)
	p.run("sessionStorage.secret = " + quote(secret))
	return p
}

// tick toggles the target that has some text.
func (p *tab) tick(text string) {
	p.t.Helper()
	p.clickAt(p.place(`all("label.target").find((target) => target.textContent.includes(`+quote(text)+`))`, 0.5))
}

// holds waits until the form has the ticks and then the fields given, as in "false,true,a reason".
func (p *tab) holds(values string) {
	p.t.Helper()
	p.until(`all("dialog :is(input, textarea)").map((e) => e.type === "checkbox" ? e.checked : e.value).join() === ` + quote(values))
}

// failNextPost makes the page's next POST fail as it does when the network is down.
const failNextPost = `const real = fetch;
	window.fetch = (url, options) => {
		if (options?.method !== "POST") return real(url, options);
		window.fetch = real;
		return Promise.reject(new TypeError("Failed to fetch"));
	};`

func TestTheFormStartsWithOnlyTheOpenRowTickedAndSurvivesAFailure(t *testing.T) {
	s := newSite(t)
	s.threeSessions()
	p := s.openAsOwner("/")
	p.click("Stop…")
	p.shows(".who", "Fix the cartshop · main · tmux %1 · cart")
	p.shows(".who", "Add refundsshop-pay · refunds")
	p.holds("false,false,false,,,")
	p.click("Tick all or none")
	p.holds("true,true,false,,,") // The third is out of reach.
	p.tick("Add refunds")
	p.fill("reason", "Over budget")
	p.fill("grace", "30")
	p.fill("batch", "2")
	p.run(failNextPost)
	p.click("Stop")
	p.shows(`dialog [role="alert"]`, "The server cannot be reached")
	p.holds("true,false,false,Over budget,30,2")
	p.click("Cancel")

	p.openRow("Add refunds")
	p.click("Send…")
	p.holds("false,true,false,")
	p.fill("text", "Use cents")
	p.run(failNextPost)
	p.click("Send")
	p.shows(`dialog [role="alert"]`, "The server cannot be reached")
	p.holds("false,true,false,Use cents")
}

func TestAStopWithAGraceShowsOnItsRowAndGoesOnWhenThePageIsLeft(t *testing.T) {
	p := openTeam(t)
	p.click("Stop…")
	p.fill("secret", p.secret+"\r")
	p.tick("actor")
	p.fill("grace", "600\r")
	p.shows("dialog", "stops at")
	p.visit("/")
	p.shows(".agent .pending", "Stops in 9m5")
	p.run(`window.first = text(".pending")`)
	p.until(`text(".pending") !== first`)
	p.click("Keep")
	p.shows("dialog .result", "kept")
	p.click("Close")
	p.until(`!$(".pending")`)
	must(t, p.actor.Err())

	p.click("Stop…")
	p.tick("actor")
	p.fill("grace", "2\r")
	p.shows("dialog", "stops at")
	p.visit("/cost")
	Eventually(t, "the actor is stopped", func() bool { return p.actor.Err() != nil })
}

func TestAKeepThatComesTooLateSaysSo(t *testing.T) {
	s := newSite(t)
	s.threeSessions()
	p := s.openAsOwner("/")
	// The warning is taken away just before each Keep arrives, as the end of its grace period would.
	box := mailbox.At(s.Settings.Home, mailbox.Registration{Channel: mailbox.Hooks, Session: "cart"})
	for _, button := range []string{"dialog", "row"} {
		warning := s.warn(box)
		p.shows(".pending", "Stops in")
		if button == "dialog" {
			p.click("Stop…")
			p.shows("dialog", "stops at")
		}
		p.run(holdNextPost)
		p.click("Keep")
		p.until("window.release")
		box.Withdraw(warning)
		p.run("release(); delete window.release")
		p.until(`/too late/i.test(text("dialog"))`)
		p.run(`$("dialog").close()`)
	}
}

// holdNextPost keeps the page's next POST back until release is called.
const holdNextPost = `const real = fetch;
	window.fetch = async (url, options) => {
		if (options?.method === "POST") {
			window.fetch = real;
			await new Promise((go) => { window.release = go });
		}
		return real(url, options);
	};`

// warn begins an hour's grace period for a mailbox's session.
func (s *site) warn(box *mailbox.Mailbox) mailbox.Message {
	s.t.Helper()
	due := time.Now().Add(time.Hour).Format(time.RFC3339Nano)
	warning, err := box.Post(mailbox.Message{Action: mailbox.Warn, Text: due, Session: box.Session}, control.MaxGrace)
	must(s.t, err)
	return warning
}

func TestStopIsOfferedBetweenTurns(t *testing.T) {
	s := newSite(t)
	s.review()
	p := s.open("/")
	p.shows(".title .state", "idle")
	p.until(`named("Stop…")`)
}

// startCLI starts a stand-in for a CLI with the background shell bg1. It prints a line when that has ended.
func (s *site) startCLI() (pid int, output *bufio.Scanner) {
	s.t.Helper()
	cli := exec.Command("sh", "-c", "sleep 60 > bg1.output & wait; echo ended; read -r line")
	cli.Dir = s.UserHome
	input, err := cli.StdinPipe()
	must(s.t, err)
	printed, err := cli.StdoutPipe()
	must(s.t, err)
	must(s.t, cli.Start())
	s.t.Cleanup(func() {
		_ = input.Close()
		_ = cli.Process.Kill() // It may have ended already.
		_ = cli.Wait()
	})
	return cli.Process.Pid, bufio.NewScanner(printed)
}

func TestOneSubagentOrShellIsStoppedFromItsLine(t *testing.T) {
	s := newSite(t)
	turn := Turn("act", "actor", "acting", 0, 99).Opened()
	scout := turn.Subagent("scout", 5, 99).With(prompt("Find the prices")).With(Attrs{"gen_ai.conversation.id": "scout"}).Opened()
	s.Send(nightly, turn, scout, turn.Subagent("digger", 6, 99).Opened())
	s.Log(nightly, turn, "hmz.task", 7, Attrs{"hmz.task.id": "bg1", "hmz.task.type": "shell", "hmz.task.title": "Serve the shop", "hmz.task.status": "running"})
	pid, output := s.startCLI()
	box := s.hook("acting", pid, "")
	p := s.openAsOwner("/")

	p.click("Stop the subagent Find the prices")
	p.shows(".who", "actor › Find the prices")
	p.fill("grace", "600\r")
	p.shows(".leaf .pending", "Stops in")
	p.click("Close")
	p.click("Keep")
	p.shows("dialog .result", "kept")
	p.click("Close")

	p.click("Stop the subagent Find the prices")
	p.fill("reason", "Wrong track\r")
	Eventually(t, "a stop is left", func() bool { return len(box.Peek(mailbox.Stop)) > 0 })
	stops := box.TakeFor(mailbox.Stop, "scout")
	equal(t, "stops of the subagent", len(stops), 1)
	box.Reply(stops[0], errors.New("it would not listen"))
	p.click("Back to the form")
	p.holds("true,Wrong track,")
	p.click("Cancel")

	p.click("Stop the background shell Serve the shop")
	p.shows(".who", "actor › Serve the shop")
	p.click("Stop")
	p.shows("dialog", "its processes have ended")
	equal(t, "the CLI goes on", output.Scan(), true)
	equal(t, "stops of anything else", len(box.Peek(mailbox.Stop)), 0)
}
