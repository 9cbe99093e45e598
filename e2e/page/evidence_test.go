//go:build integration

package page

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// zoomedTo is true if the middle of the time in sight is a given second, and less than a length is in sight.
func zoomedTo(second, length float64) string {
	return fmt.Sprintf(`Math.abs((+parameter("from") + +parameter("to")) / 2 - %d) < 1000 && parameter("to") - parameter("from") < %v`,
		At(second).UnixMicro(), length*1e6)
}

// selectionInSight is true if the outline of the selected slice is in the window, with nothing over it.
const selectionInSight = `((canvas) => {
	const ink = getComputedStyle(canvas).getPropertyValue("--ink").match(/\w\w/g).map((hex) => parseInt(hex, 16));
	const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
	const box = canvas.getBoundingClientRect();
	for (let i = 0, run = 0; i < data.length / 4; i++) {
		run = ink.every((part, k) => data[4 * i + k] === part) ? run + 1 : 0;
		if (run > 15) return document.elementFromPoint(box.x + (i % width), box.y + Math.floor(i / width)) === canvas;
	}
})($("canvas"))`

func TestTheSlowestToolIsNamedAndADearRequestShowsItsExchange(t *testing.T) {
	s := newSite(t)
	turn := Turn("act", "actor", "acting", -600, 0).With(prompt("Fix the cart"))
	spans := []Span{turn}
	for i := range 6 {
		at := float64(i*100 - 600)
		call := turn.Tool("Bash", fmt.Sprintf(`{"command":"make step%d"}`, i), at+80, at+81+float64(i))
		spans = append(spans, turn.Chat("scribe", at, at+80, 1000*(i+1), 0), call.With(Attrs{"gen_ai.tool.call.result": fmt.Sprint("built ", i)}))
	}
	s.Send(nightly, spans...)
	p := s.open("/run?run=nightly")
	p.shows(`[aria-label="Slowest tool calls"] tbody tr:first-child`, "Bash: make step5")
	p.shows(`[aria-label="Slowest requests"] tbody tr:first-child`, "1m20s")
	p.shows(`[aria-label="Dearest"] tbody tr:first-child`, "make step5")
	p.clickAt(p.place(`$('[aria-label="Dearest"] button')`, 0.5))
	p.shows(".slice pre", "Result of Bash\nbuilt 4|Bash\n"+`{"command":"make step5"}`)
	p.until(selectionInSight)
}

func TestShowSelectsEachInstanceOfAFinding(t *testing.T) {
	s := newSite(t)
	s.review()
	stuck := Turn("stuck", "actor", "acting", 65, 99)
	spans := []Span{stuck}
	for i := range 12 {
		spans = append(spans, stuck.Tool("Grep", `{"pattern":"total"}`, 70+float64(i), 70.5+float64(i)))
	}
	s.Send(nightly, spans...)
	p := s.open("/run?run=nightly")
	p.until(`$(".path")`)
	p.click("Show")
	p.shows(".slice h3", "Grep")
	p.shows(".tour", "1 of 12")
	p.until(zoomedTo(70.25, 2) + " && " + selectionInSight)
	p.click("Next")
	p.until(zoomedTo(71.25, 2))
	p.click("Previous")
	p.shows(".tour", "1 of 12")
	p.click("Previous")
	p.until(zoomedTo(81.25, 2))
	p.click("Close")
	p.until(`!$(".tour")`)
}

func TestAClickOnTheCriticalPathSelectsWhatWasWaitedFor(t *testing.T) {
	_, p := openReview(t)
	p.until(painted("tool")) // The call itself has the colour of a failure, so this is its leg.
	p.clickAt(eval[point](p, painted("tool")))
	p.shows(".slice pre", "FAIL: TestTotal")

	p.click("model 35s")
	p.shows(".facts", "cost$4.00")
	p.shows(".tour", "1 of 2")
	p.click("Next")
	p.shows(".facts", "cost$3.00")
	p.clickAt(p.place(`$('.path [title^="idle"]')`, 0.5))
	p.shows(".slice pre", "Review the fix")
	p.until(zoomedTo(32.5, 10))
}

func TestALinkToASliceOfALateAgentShowsIt(t *testing.T) {
	s := newSite(t)
	var spans []Span
	for i := range 40 {
		name := fmt.Sprintf("agent-%02d", i+1)
		turn := Turn(name, name, name, float64(i), float64(i+50))
		spans = append(spans, turn, turn.Tool("Bash", `{"command":"make `+name+`"}`, turn.Start, turn.End-1))
	}
	s.Send(nightly, spans...)
	var link string
	for _, each := range read[drawing](s, "/page/timeline?run=nightly").slices() {
		if strings.HasPrefix(each.text, "agent-35: tool") {
			details, err := url.Parse(each.details)
			must(t, err)
			link = "/run?" + details.RawQuery
		}
	}
	p := s.open("/")
	for _, width := range []int64{1280, 360} {
		p.do(chromedp.EmulateViewport(width, 800))
		p.visit("/runs")
		p.visit(link)
		p.shows(".slice pre", "make agent-35")
		p.until(`$(".path") && ` + selectionInSight)
	}
}

func TestTheCursorWithinALongBuildShowsTheAgentWorking(t *testing.T) {
	s := newSite(t)
	turn := Turn("act", "actor", "acting", -1300, 0)
	s.Send(nightly, turn, turn.Tool("Bash", `{"command":"make"}`, -1290, -10))
	p := s.open("/run?run=nightly&at=" + url.QueryEscape(Stamp(-390)))
	p.shows(".figures.past", "Cost at 11:53:30")
	equal(t, "state", eval[string](p, `text(".agent .state")`), "working")
}

func TestTimesInARunOfDaysHaveTheirDay(t *testing.T) {
	s := newSite(t)
	s.review()
	s.Send(nightly, Turn("early", "planner", "planning", -2*86400, 10-2*86400))
	p := s.open("/run?run=nightly&open=nightly+planner&at=" + url.QueryEscape(Stamp(-86400)))
	p.tabTo(`$('[type="search"]')`)
	p.press("turn\r")
	p.until(`/Status at (Nov 30|2026-11-30), 12:00:00/.test(text(".part"))`)
	p.until(`[".slice header", ".feed time"].every((each) => /(Nov 29|2026-11-29), 12:00:00/.test(text(each)))`)
}
