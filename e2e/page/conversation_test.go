//go:build integration

package page

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func answer(text string) Attrs {
	return Attrs{"gen_ai.output.messages": `[{"role":"assistant","parts":[{"type":"text","content":` + quote(text) + `}]}]`}
}

func result(text string) Attrs { return Attrs{"gen_ai.tool.call.result": text} }

// inSight is true if some of an element is in the window.
func inSight(element string) string {
	return `(({ top, bottom }) => bottom > 0 && top < innerHeight)(` + element + `.getBoundingClientRect())`
}

// refund records a session that reads a long file, edits it and asks a subagent.
func (s *site) refund() {
	s.t.Helper()
	turn := Turn("fix", "actor", "refunding", 0, 30).With(prompt("Fix the refund"))
	scout := turn.Subagent("scout", 12, 20).With(prompt("Find the callers"))
	s.Send(nightly, turn, turn.Chat("scribe", 0, 2, 1000, 0),
		turn.Tool("Read", `{"file_path":"refund.py"}`, 2, 3).With(result(strings.Repeat("pass\n", 900)+"返金 = None\n")),
		turn.Tool("Edit", `{"file_path":"refund.py","old_string":"a = 1\n","new_string":"a = 2\n"}`, 5, 6),
		scout, scout.Chat("scribe", 12, 20, 2000, 0).With(answer("Only the cart calls it.")),
		turn.Chat("scribe", 21, 30, 1000, 0).With(answer("It is **fixed**.")))
}

func TestAConversationFoldsCallsShowsDiffsAndHoldsSubagents(t *testing.T) {
	s := newSite(t)
	s.refund()
	p := s.open("/sessions")
	p.click("Fix the refund")
	p.shows(".turn > header", "30s · $4.00 · scribe")
	p.shows(".said strong", "fixed")
	equal(t, "diff", eval[string](p, `text(".diff del, .diff ins")`), "-a = 1\n|+a = 2\n")
	equal(t, "folded text", eval[bool](p, `/pass|Only the cart/.test(text(".turn"))`), false)

	p.clickAt(p.place(`$("[data-kind=subagent] button")`, 0.5))
	p.shows(".turn .turn", "Only the cart calls it.")
	p.clickAt(p.place(`$("[data-kind=tool_call] button")`, 0.5))
	p.click("Show all of it")
	p.shows(".unfolded pre", "返金 = None")

	s.Send(nightly, Turn("more", "actor", "refunding", 40, 50).With(prompt("And the tax")))
	p.shows(".typed", "And the tax")
	p.shows(".unfolded pre", "返金 = None")
}

func TestAConversationAndTheTimelineLinkBothWays(t *testing.T) {
	for name, resource := range map[string]Attrs{"in a run": nightly, "with no run": {"hmz.workspace": "/work/shop"}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			turn := Turn("act", "actor", "acting", 0, 30).With(prompt("Fix the cart"))
			s.Send(resource, turn, turn.Chat("scribe", 0, 10, 10, 10), turn.Tool("Bash", `{"command":"go test"}`, 10, 12).With(result("ok cart")))
			p := s.open("/session?session=acting")
			p.clickAt(p.place(`$("[data-kind=tool_call] a")`, 0.5))
			p.shows(".slice pre", "ok cart")
			p.until(zoomedTo(11, 4) + " && " + selectionInSight)
			p.clickAt(p.place(`$(".slice a")`, 0.5))
			p.shows("[data-focus] pre", "ok cart")
		})
	}
}

func TestMarkdownBecomesNoMarkupAndLoadsNothing(t *testing.T) {
	s := newSite(t)
	turn := Turn("act", "actor", "acting", 0, 30).With(prompt("<b id=injected>"))
	s.Send(nightly, turn, turn.Chat("scribe", 0, 10, 10, 10).With(answer(strings.Join([]string{
		"# Report", "| a | b |\n|---|---|\n| `1` | " + strings.Repeat("W", 200) + " |", "```\n" + strings.Repeat("W", 200) + "\n```",
		"![plot](" + s.url + "/plot.png) [run](javascript:window.owned=1) [data](data:text/html,x) [own](/api/v1/trace)",
		`<img src="/pixel.png" onerror="window.owned=1"><b id=injected>`, "<script>window.owned=1</script>", "safe\u202egnp.exe",
	}, "\n\n"))))
	p := s.open("/session?session=acting")
	p.shows(".markdown :is(h3, td code)", "Report|1")
	p.shows(".markdown", "<script>window.owned=1</script>safe\ufffdgnp.exe")
	equal(t, "links", eval[string](p, `all(".markdown [href]").map((a) => a.textContent + " " + a.href + " " + a.rel).join()`),
		"[image] plot "+s.url+"/plot.png noopener noreferrer")
	p.clickAt(p.place(`$('.markdown [title^="javascript"]')`, 0.5))
	equal(t, "markup was made, or a script ran", eval[bool](p, `Boolean($("main img, main script, #injected") || window.owned)`), false)
	equal(t, "what else was loaded", eval[string](p,
		`performance.getEntriesByType("resource").map((e) => new URL(e.name).pathname).filter((path) => !path.startsWith("/page/"))
			.filter((path) => path !== "/api/v1/team").join()`), "")
	p.do(chromedp.EmulateViewport(360, 800))
	p.until(`document.documentElement.scrollWidth <= innerWidth`)
}

// longSession records 5,000 turns, each with a request, a call and an answer.
func longSession(t testing.TB) *site {
	t.Helper()
	s := newSite(t)
	var spans []Span
	for i := range 5000 {
		at := float64(i-5000) * 10
		turn := Turn(fmt.Sprint("turn-", i), "actor", "long", at, at+9).With(prompt(fmt.Sprint("Step ", i+1)))
		spans = append(spans, turn, turn.Chat("scribe", at, at+2, 10, 1),
			turn.Tool("Read", `{"file_path":"cart.go"}`, at+2, at+3).With(result(strings.Repeat("a line of code\n", 100))),
			turn.Chat("scribe", at+3, at+9, 10, 1).With(answer("It is *done*.")))
		if i%500 == 499 {
			s.Send(nightly, spans...)
			spans = nil
		}
	}
	return s
}

func TestALongSessionIsReadAPageAtATime(t *testing.T) {
	p := longSession(t).open("/session?session=long")
	p.shows(".pager", "1 to 50 of 5,000")
	equal(t, "turns drawn", eval[int](p, `all(".turn").length`), 50)
	p.click("Later")
	p.shows(".pager", "51 to 100 of 5,000")
	p.click("Last")
	p.shows("[data-focus]", "Step 5000")
	p.run(`$(".pager input").focus()`)
	p.press("3333\r")
	p.shows("[data-focus]", "Step 3333")
	p.until(inSight(`$("[data-focus]")`))
}

// BenchmarkOpenLongSession goes from a link to the drawn last turn of 5,000.
func BenchmarkOpenLongSession(b *testing.B) {
	p := longSession(b).open("/sessions")
	p.shows("td", "Step 1")
	for i := 0; b.Loop(); i++ {
		p.visit(fmt.Sprint("/session?session=long&turn=5000&visit=", i))
		p.shows("[data-focus]", "Step 5000")
	}
}

func TestASearchLeadsToItsMatchInTheConversation(t *testing.T) {
	s := newSite(t)
	s.refund()
	p := s.open("/search")
	p.until(`document.activeElement.name === "q"`)
	p.press("REFUND\r")
	p.until(`text("mark") === "refund|refund|refund"`)
	p.choose("kind", "prompt")
	p.until(`text(".snippet") === "Fix the refund"`)
	p.clickAt(p.place(`$("[name=case]")`, 0.5))
	p.shows(".nothing", "No stored text matches")

	p.visit("/search?regex=true&q=(")
	p.shows("main [role=alert]", "missing closing )")

	p.visit("/search?regex=true&q=返.")
	p.clickAt(p.place(`$(".hits a")`, 0.5))
	p.shows("[data-focus] pre", "返金 = None")
	p.until(`((range) => {
		const { x, y } = range.getBoundingClientRect();
		return String(range) === "返金" && document.elementFromPoint(x + 2, y + 2).localName === "pre";
	})([...CSS.highlights.get("match")][0])`)
}

func TestAnUnknownSessionOrTurnIsNamed(t *testing.T) {
	s := newSite(t)
	s.refund()
	p := s.open("/session?session=absent")
	p.shows("main [role=alert]", "absent")
	p.visit("/session?session=refunding&turn=9")
	p.shows("main [role=alert]", "no turn 9")
}

func TestACommandToCopyTakesNoTextForAFlag(t *testing.T) {
	s := newSite(t)
	s.Send(nightly, Turn("fix", "actor", "--json", 0, 30).With(prompt("Add --force")))
	p := s.open("/session?session=--json")
	p.shows(".command", "hmz show -- --json")
	p.visit("/compare?before=--json&after=today")
	p.shows(".command", "hmz diff -- --json today")
	p.visit("/search?q=--force&case=true&kind=prompt")
	p.shows(".command", "hmz search --case-sensitive --kind=prompt -- --force")
}
