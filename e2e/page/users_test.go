//go:build integration

package page

import (
	"strconv"
	"testing"

	"github.com/hmz/hmz/internal/roster"
)

func TestEachViewNamesUsersAndIsNarrowedToOne(t *testing.T) {
	s := newTeamSite(t)
	s.work()
	p := s.signIn("lead", "/")
	for _, view := range []struct{ path, selector, both, one string }{
		{"/", ".agent .user", "first|second", "second"},
		{"/sessions", "td .user", "first|second", "second"},
		{"/runs", "td .user", "first|second", "second"},
		{"/cost?by=user", "td:first-child", "first|second", "second"},
		{"/search?q=the&kind=prompt", ".snippet", "Announce the merger|Fix the cart|Plan the merger", "Announce the merger|Plan the merger"},
	} {
		shown := func(want string) {
			t.Helper()
			p.until(`text(` + quote(view.selector) + `).split("|").sort().join("|") === ` + quote(want))
		}
		p.visit(view.path)
		shown(view.both)
		p.shows("[name=user]", "second")
		p.choose("user", "second")
		shown(view.one)
		p.until(`parameter("user") === "second"`)
		p.visit(eval[string](p, "location.pathname + location.search"))
		shown(view.one)
	}
	p.visit("/?user=ci")
	p.shows("main", "Nothing is recorded for ci.")
}

func TestLinksTellApartTwoUsersSessionsOfOneID(t *testing.T) {
	s := newTeamSite(t)
	s.work()
	p := s.signIn("lead", "/sessions")
	isSeconds := func() {
		t.Helper()
		p.until(`location.pathname === "/session" && parameter("user") === "second"`)
		p.shows(".typed", "Plan the merger")
		p.until(`all('main a[href*="session="]').every((link) => link.search.includes("user=second"))`)
	}
	p.click("Plan the merger")
	isSeconds()
	p.shows("code", "hmz show --user=second twin")

	p.visit("/")
	p.clickAt(p.place(`all("button.row").find((row) => row.textContent.startsWith("second"))`, 0.5))
	p.shows(".feed", "Plan the merger")
	p.click("Conversation")
	isSeconds()

	p.clickAt(p.place(`named("Timeline")`, 0.5))
	p.shows(".slice", "merger")
	p.click("Conversation")
	isSeconds()

	p.visit("/cost?by=session")
	p.click("twin · second")
	isSeconds()

	p.visit("/session?session=twin")
	p.shows("main", "Several users have a session of this id")
	p.click("second")
	isSeconds()
}

func TestAMemberFindsNoneOfAnothersTextAndIsToldWhy(t *testing.T) {
	s := newTeamSite(t)
	s.work()
	p := s.signIn("first", "/")
	hidesText := func() {
		t.Helper()
		equal(t, "second's text at "+eval[string](p, "location.href"), eval[bool](p, `document.documentElement.outerHTML.includes("merger")`), false)
	}
	openAll := func() { p.run(`for (const e of all('[aria-expanded="false"]')) e.click()`) }
	const why = "Only its owner and admins read its text."

	p.shows(".private", "Some of this work is second's. "+why)
	openAll()
	p.until(`all(".feed .log").length === 2`)
	p.shows(".feed", "Fix the cart")
	p.shows(".feed", "Bashtext is private")
	hidesText()

	p.click("Sessions")
	p.shows("td", "text is private")
	openAll()
	hidesText()
	p.click("twin")
	p.shows(".private", "This session is second's. "+why)
	openAll()
	p.shows(".unfolded", "Its text is private.")
	equal(t, "it is said to be unstored", eval[bool](p, `text("main").includes("no text is stored")`), false)
	hidesText()

	for link := range 3 { // Two turns and a call.
		p.visit("/session?session=twin&user=second")
		p.clickAt(p.place(`all('.conversation a[href*="zoom"]')[`+strconv.Itoa(link)+`]`, 0.5))
		p.shows(".slice .private", "This work is second's. "+why)
		p.until(`$(".facts")`)
		p.shows("h2.part", "Where the time")
		hidesText()
	}

	for path, text := range map[string]string{
		"/runs": "text is private", "/tools": "Bash", "/cost?by=session": "twin · second", "/team": "second",
		"/compare?before=cart&after=invoices": "+$2.00", "/search?q=erger": "No stored text matches",
	} {
		p.visit(path)
		p.shows("main", text)
		hidesText()
	}

	p.visit("/session?session=twin&user=first")
	p.shows(".typed", "Fix the cart")
	p.is(".private", "")
}

func TestOnlyAnAdminIsOfferedSendAndStop(t *testing.T) {
	s := newTeamSite(t)
	s.work()
	for user, want := range map[string]string{"second": "", "lead": "Send…,Stop…,Stop"} {
		p := s.signIn(user, "/")
		for _, path := range []string{"/", "/run?run=invoices"} {
			p.visit(path)
			p.shows(".leaf", "explorer")
			offered := eval[string](p, `all("main button").map((b) => b.textContent).filter((name) => /^(Send|Stop|Keep)/.test(name)).join()`)
			equal(t, user+" at "+path, offered, want)
		}
	}
}

func TestARevokedTokenLeadsBackToSignIn(t *testing.T) {
	s := newTeamSite(t)
	s.work()
	p := s.signIn("first", "/?user=second")
	p.shows(".agent", "second")
	_, err := roster.Roster{Store: s.Store}.Revoke(t.Context(), "first")
	must(t, err)
	p.tabTo(`$("#token")`)
	p.press(s.tokens["first"] + "\r")
	p.shows(`[role="alert"]`, "revoked")
	p.tabTo(`$("#token")`)
	p.press(s.tokens["lead"] + "\r")
	p.is(".agent .user", "second")
}
