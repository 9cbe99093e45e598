//go:build integration

package page

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestADateIsTypedOverAndErased(t *testing.T) {
	s := newSite(t)
	s.threeRuns()
	p := s.open("/runs?start=2026-11-30")
	p.until(`text("td:last-child") === "$7.00|unpriced"`)
	p.tabTo(`$("[name=start]")`)
	p.press(kb.ArrowRight + "0")
	p.run(`await new Promise((done) => setTimeout(done, 400))`) // Time enough for the page to act on it.
	equal(t, "the filter, half typed", eval[string](p, `parameter("start")`), "2026-11-30")
	p.press("8")
	p.until(`parameter("start") === "2026-11-08" && text("td:last-child") === "$7.00|unpriced|$5.00"`)
	p.press("2025")
	p.until(`parameter("start") === "2025-11-08" && $("[name=start]").value === "2025-11-08"`)
	p.press(kb.Backspace + kb.ArrowLeft + kb.Backspace + kb.ArrowLeft + kb.Backspace)
	p.until(`!parameter("start")`)
}

func TestAFirstDayAfterTheLastShowsWhyAndKeepsTheFilters(t *testing.T) {
	s := newSite(t)
	s.threeRuns()
	p := s.open("/")
	for _, path := range []string{"/cost", "/runs", "/sessions", "/tools"} {
		p.visit(path + "?end=2026-12-01")
		p.until(`$("td")`)
		p.choose("start", "2026-12-05")
		const refused = `text("main [role=alert]") === "The first day is after the last day." && !$("td, .figures")`
		p.until(refused)
		p.do(chromedp.Reload())
		p.until(refused + ` && $("[name=start]").value === "2026-12-05"`)
		p.choose("start", "2026-11-30")
		p.until(`$("td") && !$("main [role=alert]")`)
	}
}

func TestCostOpenedOnOneWorkspaceOffersTheOthers(t *testing.T) {
	s := newSite(t)
	s.threeRuns()
	p := s.open("/cost?workspace=/work/site")
	p.shows(".figures b", "$5.00")
	p.shows("[name=workspace] option", "Every workspace|/work/shop|/work/site")
	p.shows("[name=agent] option", "Every agent|actor|reviewer|writer")
}

func TestARunIsFoundUnderItsSecondWorkspace(t *testing.T) {
	s := newSite(t)
	s.review()
	docs := Turn("docs", "writer", "writing", 61, 70)
	s.Send(Attrs{"hmz.run.id": "nightly", "hmz.workspace": "/work/site"}, docs, docs.Chat("scribe", 61, 70, 1000, 0))
	p := s.open("/runs")
	for _, workspace := range []string{"/work/site", "/work/shop"} {
		p.shows("[name=workspace]", workspace)
		p.choose("workspace", workspace)
		p.do(chromedp.Reload())
		p.until(`text("td:last-child") === "$8.00"`)
	}
}

func TestEachStretchOfAResumedSessionHasItsOwnTitle(t *testing.T) {
	s := newSite(t)
	s.Send(Attrs{"hmz.workspace": "/work/shop"},
		Turn("first", "actor", "acting", -86400, -86390).With(prompt("Fix the cart")),
		Turn("second", "actor", "acting", 0, 10).With(prompt("Write the notes")))
	s.open("/runs").until(`text(".runs a") === "Write the notes|Fix the cart"`)
}

func TestBackKeepsThePlaceInALongList(t *testing.T) {
	s := newSite(t)
	var turns []Span
	for i := range 160 {
		name := fmt.Sprint("run", i)
		turns = append(turns, Turn(name, "actor", name, float64(i-200), float64(i-199)).With(Attrs{"hmz.run.id": name}))
	}
	s.Send(Attrs{"hmz.workspace": "/work/shop"}, turns...)
	p := s.open("/runs")
	p.run(`navigator.locks.request("held", () => new Promise(() => {}))`) // So that the browser cannot keep the page itself.
	p.click("Show more")
	link := p.place(`named("run20")`, 0.5)
	p.clickAt(link)
	p.until(`$("canvas")`)
	p.run(`history.back()`)
	p.until(fmt.Sprintf(`document.elementFromPoint(%v, %v)?.textContent === "run20"`, link.X, link.Y))
}

func TestRunsOnAPhoneShowTheirStartAndAgents(t *testing.T) {
	s := newSite(t)
	s.review()
	p := s.open("/runs")
	p.do(chromedp.EmulateViewport(360, 800))
	p.until(`/12:00 · actor, reviewer/.test($(".runs td")?.innerText)`)
}
