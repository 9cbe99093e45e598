//go:build integration

package page

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestSessionsAreFilteredAndSayWhatTheyWroteAndHowToResume(t *testing.T) {
	s := newSite(t)
	line := func(kind string, second float64, message string) string {
		return fmt.Sprintf(`{"type":%q,"sessionId":"refunding","uuid":"%v","cwd":"/work/shop","timestamp":%q,"message":%s}`,
			kind, second, Stamp(second), message)
	}
	reply := func(id, stop, block string) string {
		return fmt.Sprintf(`{"id":%q,"model":"scribe","stop_reason":%q,"content":[%s],"usage":{"input_tokens":1000}}`, id, stop, block)
	}
	s.Import(s.Write(".claude/projects/-work-shop/refunding.jsonl",
		line("user", 0, `{"content":"Fix the refund"}`),
		line("assistant", 1, reply("msg_1", "tool_use", `{"type":"tool_use","id":"t1","name":"Write","input":{"file_path":"pay/refund.py"}}`)),
		line("user", 2, `{"content":[{"type":"tool_result","tool_use_id":"t1","content":"ok"}]}`),
		line("assistant", 3, reply("msg_2", "end_turn", `{"type":"text","text":"Done."}`))))
	asking := Turn("ask", "shipper", "shipping", 80, 99).With(prompt("Ship it")).Opened()
	s.Send(Attrs{"hmz.workspace": "/old/shop"}, asking, asking.Child("wait", 81, 99, Attrs{"hmz.waiting": "permission to push"}).Opened())

	p := s.open("/sessions")
	titles := func(want string) { t.Helper(); p.until(`text("td.major a") === ` + quote(want)) }
	titles("Ship it|Fix the refund")
	p.shows("td.minor", "old/shop|work/shop")
	p.choose("state", "waiting")
	titles("Ship it")
	p.shows("td", "permission to push")
	p.choose("state", "")
	p.choose("file", "refund.py")
	titles("Fix the refund")
	p.shows("main > .command", "hmz sessions --file=refund.py")
	p.click("Details")
	p.shows(".made pre", "pay/refund.py")
	p.shows(".made .command", "cd /work/shop && claude --resume refunding")
	p.run(`navigator.clipboard.writeText = async (text) => { window.copied = text }`)
	p.click("Copy the command that resumes it")
	p.until(`window.copied === text(".made .command")`)
}

func TestToolsAreListedByServerAndSorted(t *testing.T) {
	s := newSite(t)
	turn := Turn("act", "actor", "acting", 0, 60)
	spans := []Span{turn, turn.Chat("scribe", 0, 1, 1000, 0),
		turn.Tool("Read", "{}", 1, 9).With(result("text")), turn.Chat("scribe", 10, 11, 3000, 0)}
	for i := range 3 {
		spans = append(spans, turn.Tool("mcp__tracker__find", "{}", float64(20+i), float64(21+i)).With(result("down")).Failing())
	}
	s.Send(nightly, spans...)
	p := s.open("/tools")
	const tools = `[aria-label="Each tool"] td`
	p.shows(tools, "Read|1|0|8s|8s|8s|4 B|$2.00|mcp__tracker__find|3")
	p.shows(`[aria-label="MCP servers"] td`, "tracker|3|3 (100%)|3s")
	p.click("failed")
	p.until(`parameter("sort")`)
	p.do(chromedp.Reload())
	p.shows(tools+":first-child", "mcp__tracker__find|Read")
}

func TestTwoRunsOrDaysOrARunAndItsMedianAreCompared(t *testing.T) {
	s := newSite(t)
	for i, requests := range []int{1, 3, 6} {
		name := fmt.Sprint("ci-", i+1)
		start := float64(i-2) * 86400
		turn := Turn(name, "actor", name, start, start+float64(requests))
		spans := []Span{turn}
		for k := range requests {
			spans = append(spans, turn.Chat("scribe", start+float64(k), start+float64(k+1), 1000, 0))
		}
		s.Send(Attrs{"hmz.run.id": name}, spans...)
	}
	p := s.open("/run?run=ci-3")
	p.clickAt(p.place(`$('main a[href^="/compare"]')`, 0.5))
	p.shows(".nothing", "Name both sides")
	p.choose("before", "ci-1")
	p.shows(".figures b", "$1.00|$6.00|+$5.00")
	p.shows(`[aria-label="Why the cost changed"] td`, "Number of requests1 → 6||+$5.00")
	p.shows(`[aria-label="Time and work"] td`, "wall time|1s|6s|+5s|+500%")
	p.click("Swap")
	p.shows(".figures b", "$6.00|$1.00|−$5.00")
	p.choose("after", "absent")
	p.until(`text("main [role=alert]").includes("absent") && !$(".figures")`)

	p.choose("after", "ci-3")
	p.click("A run and its median")
	p.shows(".figures b", "$2.00|$6.00|+$4.00")
	p.shows("code", "hmz diff --run=ci-3 --against-last=5")
	p.visit("/compare")
	p.shows(".figures b", "$3.00|$6.00|+$3.00")
}

func TestCostIsDividedByProjectTicketAndLabel(t *testing.T) {
	s := newSite(t)
	for i, resource := range []Attrs{
		{"hmz.workspace": "/work/shop", "hmz.branch": "PAY-102-refunds", "team": "payments"},
		{"hmz.workspace": "/old/shop", "hmz.branch": "main"},
	} {
		turn := Turn(fmt.Sprint(i), "actor", fmt.Sprint("session-", i), 0, 1)
		s.Send(resource, turn, turn.Chat("scribe", 0, 1, 2000-1000*i, 0))
	}
	p := s.open("/cost")
	rows := func(want string) { t.Helper(); p.until(`text("td:is(:first-child, :last-child)") === ` + quote(want)) }
	p.shows(`[aria-label="By project"] .clip`, "work/shop|old/shop")
	p.choose("by", "ticket")
	rows("PAY-102|$2.00|no ticket|$1.00")
	p.choose("by", "branch")
	rows("/work/shop · PAY-102-refunds|$2.00|/old/shop · main|$1.00")
	p.choose("by", "hour")
	rows("2026-12-01 12:00|$3.00")
	p.choose("by", "label")
	p.run(`$("[name=label]").focus()`)
	p.press("team\r")
	rows("payments|$2.00|no label.team|$1.00")
	p.choose("project", "/old/shop")
	rows("no label.team|$1.00")
	p.shows("code", "hmz cost --by label.team --project=/old/shop")
}
