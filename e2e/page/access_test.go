//go:build integration

package page

import (
	"testing"
)

func TestALinkSurvivesAMistypedTokenAndSigningOutDropsTheCookie(t *testing.T) {
	s := newSite(t, "HMZ_TOKEN=open-sesame-123456")
	s.review()
	p := s.open("/cost?by=agent")
	p.tabTo(`$("#token")`)
	p.press("open-sesamy\r")
	p.shows(`[role="alert"]`, "not this server's token")
	p.tabTo(`$("#token")`)
	p.press("open-sesame-123456\r")
	p.until(`location.pathname === "/cost" && parameter("by") === "agent"`)

	p.until(`$("#sign-out").checkVisibility()`)
	p.run(`sessionStorage.secret = "pasted"`)
	p.click("Sign out")
	p.until(`$("#token") && !sessionStorage.secret`)
}

func TestSignOutIsNotOfferedWithoutACookie(t *testing.T) {
	p := newSite(t).open("/")
	p.shows("h1", "Connect an agent")
	p.until(`performance.getEntries().some((e) => e.name.endsWith("/page/cookie"))`)
	equal(t, "it is shown", eval[bool](p, `$("#sign-out").checkVisibility()`), false)
}

func TestFailedRequestsAreWordedForPeople(t *testing.T) {
	p := newSite(t).open("/")
	p.shows("#link", "live")
	for answer, wording := range map[string]string{
		`Promise.reject(new TypeError("Failed to fetch"))`: "The server cannot be reached",
		`new Response("<html>")`:                           "did not come from hmz",
		`new Response("Bad Gateway", { status: 502 })`:     "could not answer (HTTP 502)",
	} {
		p.run("window.fetch = async () => " + answer)
		p.shows("#trouble", wording)
	}
}
