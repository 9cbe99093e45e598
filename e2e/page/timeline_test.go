//go:build integration

package page

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// painted finds a pixel of the canvas, in the window, that has the colour of a category of slices.
func painted(category string) string {
	return `((canvas) => {
		const colour = getComputedStyle(canvas).getPropertyValue("--slice-` + category + `").match(/\w\w/g).map((hex) => parseInt(hex, 16));
		const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		const box = canvas.getBoundingClientRect();
		for (let i = 0; i < data.length / 4; i++) {
			const solid = [0, 8, 8 * width].every((step) => colour.every((part, k) => data[4 * (i + step) + k] === part));
			if (solid) return { X: box.x + (i % width) + 4, Y: box.y + Math.floor(i / width) + 4 };
		}
	})($("canvas"))`
}

func openReview(t *testing.T) (*site, *tab) {
	t.Helper()
	s := newSite(t)
	s.review()
	p := s.open("/run?run=nightly")
	p.shows(".found", "7 slices")
	p.until(`$(".path")`)
	return s, p
}

func TestAClickOnASliceShowsItsDetailsAtAnAddressOfItsOwn(t *testing.T) {
	s, p := openReview(t)
	p.until(painted("failed"))
	p.clickAt(eval[point](p, painted("failed")))
	const bodies = `{"command":"go test"}|FAIL: TestTotal`
	p.shows(".slice pre", bodies)
	p.until(`parameter("key")`)
	p.do(chromedp.Reload())
	p.shows(".slice pre", bodies)

	s.Send(nightly, Turn("more", "actor", "acting", 65, 70))
	p.shows(".found", "8 slices")
	p.shows(".slice pre", bodies)
	p.click("Close")
	p.until(`!$(".slice") && !parameter("key")`)
}

func TestZoomingAndPanning(t *testing.T) {
	_, p := openReview(t)
	const seconds = `Math.round((parameter("to") - parameter("from")) / 1e6)`
	p.click("Zoom in")
	p.until(seconds + " === 31")
	from := eval[string](p, `parameter("from")`)
	middle := p.place(`$("canvas")`, 0.5)
	p.drag(middle, point{middle.X - 200, middle.Y})
	p.until(`parameter("from") - ` + from + ` > 5e6 && ` + seconds + " === 31")
	p.until(`$("canvas").dispatchEvent(new WheelEvent("wheel", { ctrlKey: true, deltaY: -40, clientX: 600, cancelable: true })) === false`)
	p.until(seconds + " === 21")
	p.click("Fit the whole run")
	p.until(`!parameter("from")`)
}

func TestTheTimelineByKeyboard(t *testing.T) {
	_, p := openReview(t)
	p.tabTo(`$('[type="search"]')`)
	p.press("TURN")
	p.shows(".found", "2 found")
	p.press("\r\r")
	p.shows(".found", "2 of 2 found")
	p.shows(".slice pre", "Review the fix")

	p.tabTo(`$("canvas")`)
	p.press(kb.ArrowDown)
	p.shows(".facts", "output tokens300")
	p.shows(".facts", "cost$4.00")
	p.press("f")
	p.until(`parameter("to") - parameter("from") === 37.5e6`)
	p.press("0" + kb.Escape)
	p.until(`!parameter("from") && !$(".slice")`)
}

func TestTheCursorShowsTheStatusAtItsMoment(t *testing.T) {
	_, p := openReview(t)
	p.clickAt(p.place(`$(".ruler")`, 1.0/3))
	p.shows(".agent .state", "working")
	equal(t, "agents and cost", eval[string](p, `text(".figures > :first-child b, .agent .name")`), "$3.00|actor")
	p.press(kb.End)
	p.shows(".figures", "Cost at 12:01:00$7.00")
	p.click("Back to the latest")
	p.until(`!$(".past") && !parameter("at")`)
}

func TestARunIsExplained(t *testing.T) {
	s, p := openReview(t)
	p.shows(`[aria-label="Critical path"] .legend li`, "model 35s|tool 20s|person 0s|idle 5s")
	p.shows(`[aria-label="Critical path"] td`, "actor → reviewer|1|5s")
	p.clickAt(p.place(`$('[aria-label="Dearest"] button')`, 0.5))
	p.shows(".facts", "cost$4.00")

	stuck := Turn("stuck", "actor", "acting", 65, 95)
	spans := []Span{stuck}
	for i := range 25 {
		spans = append(spans, stuck.Tool("Grep", `{"pattern":"total"}`, 70+float64(i), 70.5+float64(i)))
	}
	s.Send(nightly, spans...)
	p.shows(".notices b", "loop")
	p.click("Show")
	p.shows(".slice h3", "Grep")
	equal(t, "notices", eval[string](p, `text(".notices b")`), "loop")
}

func TestTheTraceIsDownloadedOrHandedToPerfettoOnAClick(t *testing.T) {
	s, p := openReview(t)
	response, trace := s.get(strings.TrimPrefix(eval[string](p, `named("Download trace").href`), s.url))
	equal(t, "download", response.Header.Get("Content-Disposition"), "attachment; filename=hmz-nightly.pftrace")

	// The page's own window stands in for Perfetto's, which a test must not reach.
	p.run(`window.open = (url) => { window.opened = url; return window };
		window.postMessage = (message, origin) => {
			if (message === "PING") dispatchEvent(new MessageEvent("message", { data: "PONG", source: window, origin }));
			else window.handed = [window.opened, origin, message.perfetto.title, message.perfetto.buffer.byteLength].join(" ");
		};`)
	p.click("Open in Perfetto ↗")
	p.until("window.handed")
	equal(t, "handed", eval[string](p, "window.handed"), fmt.Sprint("https://ui.perfetto.dev https://ui.perfetto.dev nightly ", len(trace)))
}

func TestAnUnknownRunIsNamed(t *testing.T) {
	s := newSite(t)
	s.review()
	s.open("/run?run=absent").shows("#trouble", "absent")
}

// openLongRun shows ten agents that take 1,000 turns in all, of 99 calls each.
func openLongRun(t testing.TB) *tab {
	t.Helper()
	s := newSite(t)
	var spans []Span
	for i := range 1000 {
		agent := fmt.Sprint("agent-", i%10)
		start := float64(i-1000) * 100
		turn := Turn(fmt.Sprint("turn-", i), agent, agent, start, start+99)
		spans = append(spans, turn)
		for k := range 99 {
			if at := start + float64(k); k%2 == 0 {
				spans = append(spans, turn.Chat("scribe", at, at+0.9, 10, 1))
			} else {
				spans = append(spans, turn.Tool("Read", fmt.Sprintf(`{"file_path":"file-%d-%d.go"}`, i, k), at, at+0.9))
			}
		}
		if i%50 == 49 {
			s.Send(nightly, spans...)
			spans = nil
		}
	}
	p := s.open("/run?run=nightly")
	p.shows(".found", "100,010 slices")
	p.until(`$(".path")`)
	return p
}

// sweep takes some frames to zoom from the whole run to single calls and back, panning on the way.
func sweep(frames int) string {
	return fmt.Sprintf(`for (let i = 0; i < %d; i++) {
		$("canvas").dispatchEvent(new KeyboardEvent("keydown", { key: ("wd".repeat(15) + "sa".repeat(15))[i %% 60] }));
		await frame();
	}`, frames)
}

func TestTheWorkOfAFrameFollowsItsPixelsNotTheSlices(t *testing.T) {
	p := openLongRun(t)
	p.run(`const context = $("canvas").getContext("2d"), fill = context.fillRect;
		window.boxes = [];
		context.setTransform = () => boxes.push(0); // Each frame begins with it.
		context.fillRect = (...box) => { boxes[boxes.length - 1]++; fill.apply(context, box) };` + sweep(60))
	if most := eval[int](p, "Math.max(...boxes)"); most < 1000 || most > 10_000 {
		t.Errorf("the busiest frame has %d boxes, want a few thousand", most)
	}
	p.tabTo(`$('[type="search"]')`)
	p.press("file-987-65.go\r")
	p.shows(".slice pre", `{"file_path":"file-987-65.go"}`)
}

// BenchmarkFrame zooms and pans 100,000 slices. An op is a frame, which the browser
// holds to 60 a second; cpu-ms/op is what it costs the page's thread.
func BenchmarkFrame(b *testing.B) {
	p := openLongRun(b)
	_, err := chromedp.Call(p.ctx, performance.Enable, performance.EnableParams{})
	must(b, err)
	used := func() (seconds float64) {
		result, err := chromedp.Call(p.ctx, performance.GetMetrics, cdp.Empty{})
		must(b, err)
		for _, metric := range result.Metrics {
			if metric.Name == "ThreadTime" {
				seconds = metric.Value
			}
		}
		return seconds
	}
	for _, search := range []string{"", "read"} {
		p.run(`Object.assign($('[type="search"]'), { value: ` + quote(search) + ` }).dispatchEvent(new Event("input"))`)
		b.Run("search="+search, func(b *testing.B) {
			before := used()
			_, err := try[chromedp.Void](p, "(async () => {"+sweep(b.N)+"})()")
			must(b, err)
			b.ReportMetric((used()-before)*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
