//go:build integration

package page

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/storage"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// A teamSite has the members first and second, the admin lead and the reporter ci.
// Its clock stands at noon of the real day, since the page's periods and the roster go by the real clock.
type teamSite struct {
	*site
	noon   float64           // In seconds since Epoch.
	tokens map[string]string // By user.
}

func newTeamSite(t *testing.T) *teamSite {
	noon := time.Now().UTC().Truncate(24 * time.Hour).Add(12 * time.Hour)
	s := &teamSite{site: newSite(t), noon: noon.Sub(Epoch).Seconds(), tokens: map[string]string{}}
	s.stop()
	s.Append("data/config.toml", "\n[alerts.user_budgets]\nsecond = 2\n'*' = 10\n[alerts.project_budgets]\nshop = 20\nbilling = 1\n")
	s.SetClock(noon)
	s.start()
	for user, role := range map[string]access.Role{"first": access.Member, "second": access.Member, "lead": access.Admin, "ci": access.Reporter} {
		s.enrol(user, role)
	}
	return s
}

func (s *teamSite) enrol(user string, role access.Role) {
	s.t.Helper()
	token, err := roster.Roster{Store: s.Store}.CreateToken(s.t.Context(), access.Person{User: user, Role: role})
	must(s.t, err)
	s.tokens[user] = token
}

func (s *teamSite) sendAs(user string, resource Attrs, spans ...Span) {
	s.t.Helper()
	s.postAs(user, "traces", Traces(resource, spans...))
}

// announceAs says that some spans have begun.
func (s *teamSite) announceAs(user string, resource Attrs, spans ...Span) {
	s.t.Helper()
	// A log record has the fields of a span, some under other names.
	asLogs := strings.NewReplacer(`"resourceSpans"`, `"resourceLogs"`, `"scopeSpans"`, `"scopeLogs"`, `"spans"`, `"logRecords"`,
		`"startTimeUnixNano"`, `"eventName":"hmz.span.start","timeUnixNano"`, `"endTimeUnixNano"`, `"observedTimeUnixNano"`)
	for _, span := range spans {
		parent := parentID.FindStringSubmatch(Traces(nil, span))[1]
		s.postAs(user, "logs", asLogs.Replace(Traces(resource, span.With(Attrs{"hmz.span.name": span.Name, "hmz.span.parent_id": parent}))))
	}
}

var parentID = regexp.MustCompile(`"parentSpanId":"(\w*)"`)

func (s *teamSite) postAs(user, signal, body string) {
	s.t.Helper()
	request, err := http.NewRequest(http.MethodPost, s.url+"/v1/"+signal, strings.NewReader(body))
	must(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + s.tokens[user]}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	response.Body.Close()
	equal(s.t, "status", response.StatusCode, http.StatusOK)
}

func (s *teamSite) laptop(user, host string, silence time.Duration, unsent int) {
	s.t.Helper()
	laptop := roster.Laptop{ID: host, User: user, Host: host, Contact: At(s.noon).Add(-silence), Sequence: 1, Waiting: unsent, Stays: true}
	must(s.t, s.Store.Append(s.t.Context(), nil, []storage.Cursor{laptop.Record()}))
}

// work gives first and second a session of one id. All of second's text has the word "merger".
// First spends $1 and waits. Second spends $3, and works on with a subagent.
func (s *teamSite) work() {
	s.t.Helper()
	at := s.noon - 60
	own := Turn("own", "actor", "twin", at, at+20).With(prompt("Fix the cart"))
	asking := Turn("asking", "actor", "twin", at+30, at+31)
	shop := Attrs{"hmz.run.id": "cart", "hmz.workspace": "/work/shop", "team": "web"}
	s.sendAs("first", shop, own, own.Chat("scribe", at, at+10, 1000, 0))
	s.announceAs("first", shop, asking, asking.Child("wait", at+31, at+31, Attrs{"hmz.waiting": "permission"}))

	other := Turn("other", "actor", "twin", at, at+20).With(prompt("Plan the merger"))
	going := Turn("going", "actor", "twin", at+30, at+31).With(prompt("Announce the merger"))
	billing := Attrs{"hmz.run.id": "invoices", "hmz.workspace": "/work/billing", "team": "payments"}
	s.sendAs("second", billing, other, other.Chat("scribe", at, at+10, 3000, 0),
		other.Tool("Bash", `{"command":"cat merger.txt"}`, at+10, at+20).With(Attrs{"gen_ai.tool.call.result": "The merger is on"}))
	s.announceAs("second", billing, going, going.Subagent("explorer", at+31, at+31))
}

// signIn opens a path by way of the sign-in form.
func (s *teamSite) signIn(user, path string) *tab {
	s.t.Helper()
	p := s.open(path)
	p.tabTo(`$("#token")`)
	p.press(s.tokens[user] + "\r")
	p.until(`$("main > *")`)
	return p
}

// person is the row of a user in the Team view.
func person(user string) string {
	return `all("li.person").find((row) => row.querySelector("a")?.textContent === ` + quote(user) + `)`
}

func (p *tab) personShows(user string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.until(person(user) + ".textContent.includes(" + quote(text) + ")")
	}
}

func (p *tab) is(selector, want string) {
	p.t.Helper()
	p.until(fmt.Sprintf("text(%s) === %s", quote(selector), quote(want)))
}

func TestAServerWithNoPeopleOffersNoTeamAndNoUsers(t *testing.T) {
	s := newSite(t)
	s.review()
	p := s.open("/sessions")
	p.shows("[name=agent]", "actor")
	equal(t, "the link or the menu", eval[bool](p, `named("Team").checkVisibility() || Boolean($("[name=user]"))`), false)
	p.visit("/team")
	p.shows("main", "This server has no people")
}

func TestTheTeamShowsWhoWorksAndWhatEachHasSpentOfTheirBudget(t *testing.T) {
	s := newTeamSite(t)
	s.work()
	p := s.signIn("first", "/")
	p.until(`named("Team").checkVisibility()`)
	p.click("Team")
	p.shows(".you", "Signed in as first (member).")
	p.is(".figures b", "$4.00|2|1|1|0")
	p.is("li.person .identity a", "first|second|ci|lead")
	p.personShows("first", "member · you", "1 waiting", "$1.00 of $10.00")
	p.personShows("second", "1 working", "over budget $3.00 of $2.00")
	p.personShows("ci", "reporter", "$0.00 of $10.00")
	p.is(".project", "billingover budget $3.00 of $1.00|shop$1.00 of $20.00")

	p.click("1 working")
	p.until(`location.pathname === "/" && parameter("user") === "second"`)
	p.is(".agent .user", "second")
}

func TestALateLaptopIsMarkedAndMakesTheTotalAFloor(t *testing.T) {
	s := newTeamSite(t)
	s.work()
	s.laptop("first", "desk", time.Minute, 0)
	p := s.signIn("lead", "/team")
	p.run(fmt.Sprintf(`Date.now = () => %d`, At(s.noon).UnixMilli()))
	p.shows(".figures small", "all current")

	s.laptop("first", "travel", 50*time.Hour, 0)
	s.laptop("second", "<b>spare</b>", time.Hour, 3)
	p.personShows("first", "currentdesklast contact 1m00s ago", "silenttravellast contact 2d02h ago")
	p.personShows("second", "behind<b>spare</b>last contact 1h00m ago · 3 sessions unsent")
	p.personShows("ci", "$0.00 of")
	p.shows(".figures > div", "≥$4.00a floor")
	p.shows(".figures small", "1 behind · 1 silent")
	p.shows(".notice", "whatever first's travel has done")
	p.shows(".notice", "3 sessions that second's")
}

func TestTheTeamsCostIsDividedOverAPeriodAndLeadsToCost(t *testing.T) {
	s := newTeamSite(t)
	s.work()
	at := s.noon - 10*24*60*60
	old := Turn("old", "builder", "old", at, at+10)
	s.sendAs("ci", Attrs{"hmz.workspace": "/work/site"}, old, old.Chat("scribe", at, at+5, 9000, 0),
		old.Tool("Bash", `{"command":"gh pr create"}`, at+5, at+10).With(Attrs{"gen_ai.tool.call.result": "https://github.com/example/site/pull/7"}))
	p := s.signIn("first", "/team")
	p.is(`[aria-label="By user"] li`, "second$3.00|first$1.00")
	p.is(`[aria-label="By project"] li`, "billing$3.00|shop$1.00")
	p.click("30 days")
	p.is(`[aria-label="By pull request"] li`, "example/site/pull/7$9.00|no pull request$4.00")
	p.is(`[aria-label="By user"] li`, "ci$9.00|second$3.00|first$1.00")
	p.run(`$("[name=label]").focus()`)
	p.press("team\r")
	p.shows(`[aria-label="By label"] li`, "payments$3.00|web$1.00")

	p.clickAt(p.place(`$('[aria-label="By user"] .rest a')`, 0.5))
	p.until(`location.pathname === "/cost" && parameter("start")`)
	p.is("td:is(:first-child, :last-child)", "ci|$9.00|second|$3.00|first|$1.00")
}

func TestTwoHundredPeopleAreCutShortFoundAndFitAPhone(t *testing.T) {
	s := newTeamSite(t)
	s.work()
	for i := range 196 {
		s.enrol(fmt.Sprintf("user-%03d", i), access.Member)
	}
	s.laptop("user-195", strings.Repeat("long", 20), 50*time.Hour, 0)
	p := s.signIn("lead", "/team")
	p.shows("li.person .identity a", "first|second|user-195|ci")
	equal(t, "rows", eval[int](p, `all("li.person").length`), 20)
	p.click("Show all 200")
	p.until(`all("li.person").length === 200`)
	p.click("Laptop late")
	p.is("li.person .identity a", "user-195")
	p.click("All")
	p.run(`$("[name=find]").focus()`)
	p.press("R-07")
	p.until(`all("li.person").length === 10 && parameter("find") === "R-07"`)

	p.do(chromedp.EmulateViewport(380, 800))
	for _, path := range []string{"/team", "/", "/sessions", "/runs", "/cost"} {
		p.visit(path)
		p.until(`$("main .card") && named("Team").checkVisibility()`)
		const overflowing = `all("html, nav, .card, .person").filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.className || e.tagName).join()`
		equal(t, path+" overflows in", eval[string](p, overflowing), "")
	}
}
