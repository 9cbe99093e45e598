//go:build integration

package page

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestAnEmptyStoreShowsHowToConnectUntilAnAgentReports(t *testing.T) {
	s := newSite(t)
	p := s.open("/run")
	for _, path := range []string{"/run", "/runs", "/sessions", "/cost", "/"} {
		p.visit(path)
		p.shows("h1", "Connect an agent")
	}
	p.shows("code", "OTEL_EXPORTER_OTLP_ENDPOINT="+s.url)

	p.run(`navigator.clipboard.writeText = async (text) => { window.copied = text }`)
	p.click("Copy the command")
	p.until(`window.copied === "hmz setup"`)

	s.review()
	p.shows("h1", "nightly")
}

func TestNowPutsWhoWaitsFirstAndLightsWhoWorks(t *testing.T) {
	s := newSite(t)
	s.review()
	again := Turn("again", "actor", "acting", 70, 99).Opened()
	asking := Turn("ask", "shipper", "shipping", 80, 99).Opened()
	s.Send(nightly, again, asking, asking.Child("wait", 81, 99, Attrs{"hmz.waiting": "permission to push"}).Opened(),
		again.Child("title", 71, 72, Attrs{"hmz.purpose": "title", "hmz.outcome": "failed", "hmz.outcome.detail": "timeout"}))
	s.Log(nightly, again, "hmz.message", 75, Attrs{"hmz.message.to": "reviewer", "hmz.message.text": "Look again"})
	p := s.open("/")
	p.shows(".agent .name", "shipper|actor|reviewer")
	p.shows(".notices", "shipper in shop is waiting on a person: permission to push")
	p.shows(".log", "actor → reviewerLook again")
	p.shows(".why", "title is failingtimeout ×1")
	p.shows(`[aria-label="Models"] td`, "scribe|2|3.4k|0%|34|$252.00|$7.00")
	p.until(`all(".plot i").length === 2`)
	equal(t, "title", eval[string](p, "document.title"), "(1 waiting) Now · hmz")
	equal(t, "lit", eval[string](p, `text('.node[data-state="working"] title')`), "actor: working")
	equal(t, "edges", eval[string](p, `$(".graph").ariaLabel`), "actor to reviewer: 1, actor to shipper: 1, reviewer to actor: 1")
}

func TestContextLeftIsRoundedDownAsInTheTerminal(t *testing.T) {
	s := newSite(t)
	turn := Turn("act", "actor", "acting", 0, 30)
	s.Send(nightly, turn, turn.Chat("claude-haiku-4-5", 0, 10, 4400, 100))
	s.open("/").until(`$(".agent")?.textContent.includes("97% context left")`)
}

func TestUpdatesArePushedSurviveARestartAndKeepTheReadersPlace(t *testing.T) {
	s := newSite(t)
	s.review()
	long := Turn("long", "reviewer", "reviewing", 61, 90)
	spans := []Span{long}
	for i := range 40 {
		spans = append(spans, long.Tool("Read", fmt.Sprintf(`{"file_path":"file-%d.go"}`, i), 61+float64(i)/2, 61.4+float64(i)/2))
	}
	s.Send(nightly, spans...)
	p := s.open("/")
	p.do(chromedp.EmulateViewport(1280, 400))
	p.shows("#link", "live")
	p.shows(".agent .name", "actor|reviewer")
	p.tabTo(`all("button.row")[1]`)
	p.press("\r")
	p.shows(".feed", "file-39.go")
	p.until(`parameter("open") === "nightly reviewer"`)
	// With the page's own polling off, only a push can bring a change.
	p.run(`const later = setTimeout;
		window.setTimeout = (act, wait) => wait === 2000 ? 0 : later(act, wait);
		await new Promise((done) => later(done, 2100));
		scrollTo(0, 60);
		$(".feed .log").scrollTop = 200;
		getSelection().selectAllChildren(all(".feed .text").find((e) => e.textContent.includes("file-30.go")));`)
	const place = `JSON.stringify([scrollY, $(".feed .log").scrollTop > 150, String(getSelection()), document.activeElement.querySelector(".name")?.textContent])`
	const kept = `[60,true,"file-30.go","reviewer"]`
	equal(t, "place at first", eval[string](p, place), kept)

	s.Send(nightly, Turn("more", "reviewer", "reviewing", 91, 99).With(prompt("Once more")).Opened())
	p.shows(".agent .state", "idle|working")
	p.shows(".feed", "Once more")
	equal(t, "place after an update", eval[string](p, place), kept)

	s.stop()
	p.shows("#link", "reconnecting")
	s.Send(nightly, Turn("late", "tester", "testing", 92, 93))
	s.start()
	p.shows("#link", "live")
	p.shows(".agent .name", "actor|reviewer|tester")
	equal(t, "place after a restart", eval[string](p, place), kept)
	p.until(`text("#trouble") === ""`)

	p.do(chromedp.Reload())
	p.shows(".feed", "Once more")
}

// threeRuns adds to the review a run of $5 two days earlier, and one with no price a day earlier.
func (s *site) threeRuns() {
	s.review()
	const day = 86400
	docs := Turn("docs", "writer", "writing", -2*day, 10-2*day)
	odd := Turn("odd", "actor", "trying", -day, 10-day)
	s.Send(Attrs{"hmz.run.id": "docs", "hmz.workspace": "/work/site"}, docs, docs.Chat("scribe", docs.Start, docs.End, 4000, 100))
	s.Send(Attrs{"hmz.run.id": "trial", "hmz.workspace": "/work/shop"}, odd, odd.Chat("unheard-of", odd.Start, odd.End, 10, 10))
}

func (p *tab) choose(name, value string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`$('[name=%s]')`, name))
	p.run(fmt.Sprintf(`Object.assign($('[name=%s]'), { value: %s }).dispatchEvent(new Event("change"))`, name, quote(value)))
	p.until(fmt.Sprintf(`(parameter("%s") ?? "") === %s`, name, quote(value)))
}

func TestRunsAreFilteredByWorkspaceAgentAndDays(t *testing.T) {
	s := newSite(t)
	s.threeRuns()
	p := s.open("/runs")
	costs := func(want string) { t.Helper(); p.until(`text("td:last-child") === ` + quote(want)) }
	costs("$7.00|unpriced|$5.00")
	p.choose("workspace", "/work/shop")
	costs("$7.00|unpriced")
	p.choose("end", "2026-11-30")
	costs("unpriced")
	p.do(chromedp.Reload())
	costs("unpriced")
	p.choose("agent", "reviewer")
	p.shows(".runs", "No run passes")
	p.click("All time")
	costs("$7.00")
	p.tabTo(`$(".runs a")`)
	p.press("\r")
	p.until(`parameter("run") === "nightly" && $("canvas")`)
}

func TestRunsAreLoadedAPageAtATimeAndFoundInEachWorkspace(t *testing.T) {
	s := newSite(t)
	var turns []Span
	for i := range 130 {
		name := fmt.Sprint("run", i)
		turns = append(turns, Turn(name, "actor", name, float64(i-200), float64(i-199)).With(Attrs{"hmz.run.id": name}))
	}
	s.Send(Attrs{"hmz.workspace": "/work/shop"}, turns...)
	s.Send(Attrs{"hmz.workspace": "/work/site", "hmz.run.id": "run0"}, Turn("more", "actor", "more", -199, -198.5))
	p := s.open("/runs")
	p.until(`all(".runs a").length === 100`)
	p.click("Show more")
	p.until(`all(".runs a").length === 130 && !$(".more")`)
	p.choose("workspace", "/work/site")
	p.until(`all(".runs a").length === 1`)
	p.shows(".heading", "1 of 130")
	p.shows(".runs", "shop, site")
}

func TestCostIsDividedFilteredAndNeverCallsUnpricedWorkFree(t *testing.T) {
	s := newSite(t)
	s.threeRuns()
	p := s.open("/cost")
	rows := func(want string) { t.Helper(); p.until(`text("td:is(:first-child, :last-child)") === ` + quote(want)) }
	rows("scribe|$12.00|unheard-of|unpriced")
	p.shows(".figures b", "≥$12.00")
	p.shows(".notice", "unheard-of has no price")
	p.click("day")
	rows("2026-12-01|$7.00|2026-11-30|unpriced|2026-11-29|$5.00")
	p.click("workspace")
	rows("/work/shop|≥$7.00|/work/site|$5.00")
	p.click("agent")
	rows("writer|$5.00|reviewer|$4.00|actor|≥$3.00")
	p.until(`all(".plot i").length === 3`)
	p.choose("start", "2026-11-30")
	p.choose("end", "2026-12-01")
	rows("reviewer|$4.00|actor|≥$3.00")
	p.choose("workspace", "/work/shop")
	p.choose("agent", "actor")
	p.do(chromedp.Reload())
	rows("actor|≥$3.00")
	p.shows("code", "hmz cost --by agent --agent=actor --start=2026-11-30 --end=2026-12-01 /work/shop")
}

func TestWhatAgentsWroteStaysTextAndFitsAPhone(t *testing.T) {
	const hostile = `<img src=x onerror="window.owned=1"></script><b id=injected>'&amp;${1}#?` + "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW"
	s := newSite(t)
	resource := Attrs{"hmz.run.id": hostile, "hmz.workspace": "/" + hostile}
	first := Turn("a", hostile, hostile, 0, 30).With(prompt(hostile))
	second := Turn("b", "__proto__", "constructor", 31, 99).Opened()
	s.Send(resource, first, first.Chat(hostile, 0, 5, 10, 10), first.Tool(hostile, hostile, 5, 10), first.Subagent(hostile, 10, 20),
		first.Child("side", 20, 21, Attrs{"hmz.purpose": hostile, "hmz.outcome": "failed", "hmz.outcome.detail": hostile}),
		second, second.Chat("__proto__", 31, 32, 1, 1), second.Child("wait", 33, 99, Attrs{"hmz.waiting": hostile}).Opened())
	s.Log(resource, first, "hmz.message", 25, Attrs{"hmz.message.to": hostile, "hmz.message.text": "safe\u202egnp.exe"})
	p := s.open("/?open=" + url.QueryEscape(hostile+" "+hostile))
	check := func(shown string, selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			p.shows(selector, shown)
		}
		p.until(`$("#link").textContent === "live"`)
		equal(t, "markup was made, or a script ran", eval[bool](p, `Boolean($("main img, main script, #injected") || window.owned)`), false)
		equal(t, "trouble", eval[string](p, `text("#trouble")`), "")
		for _, width := range []int64{360, 1280} {
			p.do(chromedp.EmulateViewport(width, 800))
			p.until(`document.documentElement.scrollWidth <= innerWidth`)
		}
	}
	const model = "script><b id=injected>" // What comes before a slash is taken for its reseller.
	start := hostile[:34]
	check(start, "h1", ".notices", ".name", ".feed .log", ".graph", ".route", ".why")
	check(model, `[aria-label="Models"]`)
	p.shows(".log", "safe\ufffdgnp.exe")
	p.click("Timeline")
	p.tabTo(`$("canvas")`)
	p.press(kb.ArrowDown + kb.ArrowDown)
	check(start, "h1", ".slice pre", `[aria-label="Critical path"]`, `[aria-label="Slowest tool calls"]`)
	p.shows("code", `hmz explain --run='<img src=x onerror="window.owned=1"></script><b id=injected>'\''&amp;`)
	p.click("Runs")
	check(start, ".runs td", "option")
	p.click("Cost")
	check(start, ".ranking")
	check(model, ".ranking", ".legend", "td")
	p.click("Tools")
	check(start, "td")
	p.click("Compare")
	check(model, "td")
	p.click("Sessions")
	check(start, "td")
	p.visit("/search?q=onerror")
	check(start[:10], ".snippet")
	p.clickAt(p.place(`$(".hits a")`, 0.5))
	check(start, "h1", ".turn")
}

func TestThePolicyRefusesMarkupMadeFromText(t *testing.T) {
	p := newSite(t).open("/")
	p.expectErrors.Store(true)
	refusal := eval[string](p, `(() => { try { $("main").innerHTML = "<b>"; return "none" } catch (error) { return error.name } })()`)
	equal(t, "error", refusal, "TypeError")
}

func TestColoursFollowTheSystem(t *testing.T) {
	s := newSite(t)
	s.review()
	p := s.open("/run?run=nightly")
	for scheme, test := range map[string]string{"dark": "< 64", "light": "> 192"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		must(t, err)
		p.until(`parseInt(getComputedStyle($("html")).backgroundColor.slice(4)) ` + test)
		p.until(`(([red, , , alpha]) => alpha && red ` + test + `)($("canvas").getContext("2d").getImageData(1, 1, 1, 1).data)`)
	}
}

func TestSigningInWithTheToken(t *testing.T) {
	s := newSite(t, "HMZ_TOKEN=open-sesame-123456")
	s.review()
	p := s.open("/cost?by=agent")
	signIn := func(token string) {
		t.Helper()
		p.tabTo(`$("#token")`)
		p.press(token + "\r")
	}
	signIn("open-sesame-123456")
	p.shows("td", "reviewer")
	p.shows("#link", "live")
	equal(t, "cookies that scripts can read", eval[string](p, "document.cookie"), "")

	s.stop()
	s.Env["HMZ_TOKEN"] = "another-token-123456"
	s.start()
	signIn("open-sesame-123456")
	p.shows(`[role="alert"]`, "not this server's token")
	signIn("another-token-123456")
	p.shows(".figures", "$7.00")
}
