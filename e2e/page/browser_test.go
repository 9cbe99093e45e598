//go:build integration

package page

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// timeout is as long as a busy machine could need.
const timeout = 12 * time.Second

var browser context.Context

func TestMain(m *testing.M) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		fmt.Fprintln(os.Stderr, "these tests need Chromium:", err)
		os.Exit(1)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Env("TZ=UTC"), chromedp.WSURLReadTimeout(timeout),
		// Chromium would otherwise call its makers' hosts.
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, end := chromedp.NewExecAllocator(context.Background(), options...)
	defer end()
	browser, end = chromedp.NewContext(allocator)
	defer end()
	if err := chromedp.Do(browser); err != nil {
		panic(err)
	}
	m.Run()
}

// A tab shares no cookies or storage with another. Its test fails if a script
// throws, or if the page's policy has to refuse anything.
type tab struct {
	t    testing.TB
	ctx  context.Context
	site *site

	expectErrors atomic.Bool
}

func (s *site) open(path string) *tab {
	s.t.Helper()
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	p := &tab{t: s.t, ctx: ctx, site: s}
	must(s.t, chromedp.Do(ctx))
	var watching sync.WaitGroup
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for m, err := range messages {
			if err == nil && !p.expectErrors.Load() && (m.Type == chromedp.ConsoleException || m.Type == "error" && !strings.HasPrefix(m.Text, "Failed to load resource")) {
				s.t.Errorf("%s:%d: %s", m.URL, m.Line+1, m.Text)
			}
		}
	})
	s.t.Cleanup(func() {
		closeTab()
		watching.Wait()
	})
	p.do(chromedp.EmulateViewport(1280, 800))
	p.visit(path)
	return p
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, timeout)
	defer cancel()
	must(p.t, chromedp.Do(ctx, steps...))
}

func (p *tab) visit(path string) {
	p.t.Helper()
	p.do(chromedp.Navigate(p.site.url + path))
}

// helpers are what every script may use. named finds a control by its text or its label.
const helpers = `const $ = (selector) => document.querySelector(selector),
	all = (selector) => [...document.querySelectorAll(selector)],
	text = (selector) => all(selector).map((element) => element.textContent).join("|"),
	named = (name) => all("dialog[open] button, body:not(:has(dialog[open])) :is(a, button)").find((e) => e.textContent === name || e.ariaLabel === name),
	parameter = (name) => new URLSearchParams(location.search).get(name),
	frame = () => new Promise(requestAnimationFrame);`

func try[T any](p *tab, expression string) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, timeout)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T]("(async () => {"+helpers+"return "+expression+"})()", chromedp.EvalAwaitPromise))
}

func eval[T any](p *tab, expression string) T {
	p.t.Helper()
	result, err := try[T](p, expression)
	must(p.t, err)
	return result
}

func (p *tab) run(statements string) {
	p.t.Helper()
	eval[chromedp.Void](p, "(async () => {"+statements+"})()")
}

func (p *tab) until(condition string) {
	p.t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(50 * time.Millisecond) {
		holds, err := try[bool](p, "Boolean("+condition+")") // It fails while the tab is between pages.
		if holds {
			return
		} else if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s (%v) on:\n%s", condition, err, eval[string](p, "location.href + document.body.innerText"))
		}
	}
}

// shows waits until the elements of a selector, joined by "|", hold a text.
func (p *tab) shows(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf("text(%s).includes(%s)", quote(selector), quote(text)))
}

type point struct{ X, Y float64 }

// place finds a share of the width of an element, half way down it.
func (p *tab) place(element string, share float64) point {
	p.t.Helper()
	p.until(element)
	return eval[point](p, fmt.Sprintf(`((e) => {
		e.scrollIntoView({ block: "nearest" });
		const box = e.getBoundingClientRect();
		return { X: box.x + box.width * %v, Y: box.y + box.height / 2 };
	})(%s)`, share, element))
}

func (p *tab) clickAt(at point) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(at.X, at.Y))
}

func (p *tab) click(name string) {
	p.t.Helper()
	p.clickAt(p.place("named("+quote(name)+")", 0.5))
}

func (p *tab) drag(from, to point) {
	p.t.Helper()
	p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, from.X, from.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, to.X, to.Y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, to.X, to.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func (p *tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// tabTo presses Tab until an element has the focus.
func (p *tab) tabTo(element string) {
	p.t.Helper()
	p.until(element)
	for range 60 {
		if eval[bool](p, "document.activeElement === "+element) {
			return
		}
		p.press("\t")
	}
	p.t.Fatalf("Tab does not reach %s", element)
}
