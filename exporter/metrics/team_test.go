package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/exporter/metrics"
	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// A teamTarget exports a team's figures too.
type teamTarget struct {
	*target
	server string  // Its URL. The target's own leads straight to the exporter, which then needs no token.
	noon   float64 // Of the real day, since the roster forgets laptops by the real clock. The clock stands there.
}

func newTeamTarget(t *testing.T, config ...string) *teamTarget {
	year, month, date := time.Now().Date()
	g := &teamTarget{target: newTarget(t, config...), noon: time.Date(year, month, date, 12, 0, 0, 0, time.Local).Sub(hmztest.Epoch).Seconds()}
	g.stop()
	g.now.set(g.noon)
	var exporter *metrics.Exporter
	s, _ := g.Serve(func(s *server.Server) {
		exporter = metrics.New(metrics.Config{
			Store: g.Store, Collector: g.Collector, Log: g.Logger(), Reader: g.Reader, Now: g.Now,
			StaleAfter: g.Settings.StaleAfter.Duration,
			Team:       g.Service,
			TeamLabels: func() []string { return g.Settings.MetricsLabels },
		})
		s.Go(exporter.Run)
	})
	direct := httptest.NewServer(exporter)
	t.Cleanup(direct.Close)
	g.server, g.url = s.URL, direct.URL
	return g
}

// sendAs gives a user a token, and sends spans with it.
func (g *teamTarget) sendAs(user string, resource attrs, spans ...hmztest.Span) {
	g.t.Helper()
	token, err := roster.Roster{Store: g.Store}.CreateToken(g.t.Context(), access.Person{User: user, Role: access.Member})
	if err != nil {
		g.t.Fatal(err)
	}
	request, _ := http.NewRequest(http.MethodPost, g.server+"/v1/traces", strings.NewReader(hmztest.Traces(resource, spans...)))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		g.t.Fatal(response, err)
	}
	response.Body.Close()
}

// spending is a finished turn that costs some dollars, a number of seconds before noon.
func (g *teamTarget) spending(session string, ago float64, dollars int) []hmztest.Span {
	at := g.noon - ago
	turn := hmztest.Turn(session, "coder", session, at, at+10)
	return []hmztest.Span{turn, turn.Chat("priced", at+1, at+2, 1000*dollars, 0)}
}

// laptop returns the timestamp of its last contact.
func (g *teamTarget) laptop(user, host string, silence float64, unsent int) float64 {
	g.t.Helper()
	laptop := roster.Laptop{ID: host, User: user, Host: host, Contact: hmztest.At(g.noon - silence), Sequence: 1, Waiting: unsent, Stays: true}
	if err := g.Store.Append(g.t.Context(), nil, []storage.Cursor{laptop.Record()}); err != nil {
		g.t.Fatal(err)
	}
	return float64(laptop.Contact.Unix())
}

func TestAServerWithNoPeopleHasNoTeamGauges(t *testing.T) {
	g := newTeamTarget(t)
	g.Send(run, g.spending("own", minute, 1)...)
	s := g.scrape()
	s.has(t, scrape{"hmz_cost_dollars_total{model=priced}": 1})
	s.named("hmz_team_").is(t, scrape{})
}

func TestATeamsCostBudgetsAndSessions(t *testing.T) {
	g := newTeamTarget(t, `metrics_labels = ["team"]`, "[alerts.user_budgets]", "first = 5", `"*" = 2`, "[alerts.project_budgets]", "shop = 20")
	shop := attrs{"hmz.workspace": "/work/shop", "team": "web"}
	cart := g.spending("cart", minute, 3)
	opening := cart[0].Tool("Bash", `{"command":"gh pr create"}`, g.noon-55, g.noon-54)
	g.sendAs("first", shop, append(cart, opening.With(attrs{"gen_ai.tool.call.result": "https://github.com/example/shop/pull/7"}))...)
	g.sendAs("first", shop, g.spending("yesterday", day, 50)...)
	// A call whose turn is still to be reported keeps its session working.
	g.sendAs("second", attrs{"hmz.workspace": "/work/site"}, g.spending("going", minute, 1)[1])

	g.scrape().named("hmz_team_").is(t, scrape{
		"hmz_team_cost_today_dollars{by=user,name=first}":                                3,
		"hmz_team_cost_today_dollars{by=user,name=second}":                               1,
		"hmz_team_cost_today_dollars{by=project,name=/work/shop}":                        3,
		"hmz_team_cost_today_dollars{by=project,name=/work/site}":                        1,
		"hmz_team_cost_today_dollars{by=pr,name=https://github.com/example/shop/pull/7}": 3,
		"hmz_team_cost_today_dollars{by=pr,name=(none)}":                                 1,
		"hmz_team_cost_today_dollars{by=label.team,name=web}":                            3,
		"hmz_team_cost_today_dollars{by=label.team,name=(none)}":                         1,
		"hmz_team_cost_is_floor":                                                         0,

		"hmz_team_budget_dollars{by=user,name=first}":         5,
		"hmz_team_budget_dollars{by=user,name=second}":        2,
		"hmz_team_budget_dollars{by=project,name=/work/shop}": 20,

		"hmz_team_sessions{state=working,user=first}":  0,
		"hmz_team_sessions{state=waiting,user=first}":  0,
		"hmz_team_sessions{state=working,user=second}": 1,
		"hmz_team_sessions{state=waiting,user=second}": 0,

		"hmz_team_laptops{state=current}": 0, "hmz_team_laptops{state=behind}": 0, "hmz_team_laptops{state=silent}": 0,
	})
}

func TestALateLaptopMakesTheTeamsCostAFloor(t *testing.T) {
	g := newTeamTarget(t)
	g.laptop("first", "desk", minute, 0)
	g.scrape().has(t, scrape{"hmz_team_laptops{state=current}": 1, "hmz_team_cost_is_floor": 0})

	oldest := g.laptop("first", "travel", 2*day, 0)
	only := g.laptop("second", "desk", hour, 3)
	g.scrape().has(t, scrape{
		"hmz_team_laptops{state=current}": 1, "hmz_team_laptops{state=behind}": 1, "hmz_team_laptops{state=silent}": 1,
		"hmz_team_last_contact_timestamp_seconds{user=first}":  oldest,
		"hmz_team_last_contact_timestamp_seconds{user=second}": only,
		"hmz_team_cost_is_floor":                               1,
	})
}

func TestNamesBeyondTwoHundredShareASeriesAndKeepTheSum(t *testing.T) {
	const users = 205
	g := newTeamTarget(t, `metrics_labels = ["a", "a", "b", "c", "d", "e", "f"]`, "[alerts.user_budgets]", `"*" = 10`)
	for i := range users {
		name := fmt.Sprintf("user-%03d", i)
		g.sendAs(name, attrs{"hmz.workspace": "/work/" + name, "a": name}, g.spending(name, minute, i+1)[1])
		g.laptop(name, "desk", minute, 0)
	}

	s := g.scrape()
	const total = users * (users + 1) / 2
	for prefix, want := range map[string]scrape{
		"hmz_team_cost_today_dollars{by=user,":    {"series": 201, "sum": total},
		"hmz_team_cost_today_dollars{by=project,": {"series": 201, "sum": total},
		"hmz_team_cost_today_dollars{by=label.a,": {"series": 201, "sum": total},
		"hmz_team_cost_today_dollars{by=label.e,": {"series": 1, "sum": total},
		"hmz_team_cost_today_dollars{by=label.f,": {"series": 0, "sum": 0},
		"hmz_team_budget_dollars":                 {"series": 200, "sum": 2000},
		"hmz_team_sessions{state=working,":        {"series": 201, "sum": users},
	} {
		t.Run(prefix, func(t *testing.T) {
			scrape{"series": float64(len(s.named(prefix))), "sum": s.named(prefix).sum()}.is(t, want)
		})
	}
	s.has(t, scrape{"hmz_team_cost_today_dollars{by=user,name=(other)}": 1 + 2 + 3 + 4 + 5, "hmz_team_laptops{state=current}": users})
	if contacts := s.named("hmz_team_last_contact"); len(contacts) != 201 {
		t.Errorf("%d series of last contacts, want 201", len(contacts))
	}
}
