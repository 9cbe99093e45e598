package team_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/logsync"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// onEitherStore are the tests whose outcome depends on the server's store.
var onEitherStore = map[string]func(*testing.T, storeMaker){
	"the team's totals are the sum of the laptops', whatever is lost on the way": sumsThroughFaults,
	"a replaced generation replaces on the server":                               replacesOnTheServer,
	"nobody reaches another's session by its id":                                 sameIDsStayApart,
	"text and projects are taken back, and only their owner's":                   withdrawals,
	"a revoked token is refused at once, by every collector":                     revocation,
}

func TestOnTheEmbeddedStore(t *testing.T) {
	for name, test := range onEitherStore {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, embedded)
		})
	}
}

func sumsThroughFaults(t *testing.T, newStore storeMaker) {
	random := rand.New(rand.NewPCG(1, 2))
	r := newRig(t, newStore)
	laptops := []*laptop{r.laptop("first", "numbers", "*"), r.laptop("second", "text", "*")}
	r.fate = func() fate { return fate(random.IntN(3)) }
	for step := range 40 {
		r.mu.Lock()
		l := laptops[random.IntN(2)]
		session := fmt.Sprint("s", random.IntN(3), "-", l.token[4:8])
		r.mu.Unlock()
		l.say("shop", session, 1<<(step%20), "words")
		if step%3 == 0 {
			turn := hmztest.Turn(fmt.Sprint(step), "actor", fmt.Sprint("otlp", step), 0, 9)
			l.Send(nil, turn, turn.Chat("claude-sonnet-4-5", 1, 2, 0, 3))
			must(0, l.Store.Compact(t.Context()))
		}
		_, _ = l.sender().Sync(t.Context())
	}

	r.fate = func() fate { return delivered }
	var want []string
	for i, l := range laptops {
		l.sync()
		user := []string{"first", "second"}[i]
		want = append(want, fmt.Sprint(user, " ", l.Cost().Totals.Tokens.Output))
		own, theirs := l.Status().Totals, r.Status("user="+user).Totals
		if own.Sessions != theirs.Sessions || own.Turns != theirs.Turns || own.ToolCalls != theirs.ToolCalls || *own.Cost != *theirs.Cost {
			t.Errorf("%s has %+v, and the team %+v", user, own, theirs)
		}
		_, before := r.stored(user)
		must(0, l.Store.Compact(t.Context()))
		result := l.sync()
		if _, after := r.stored(user); result.Sessions != 0 || after != before {
			t.Errorf("once more sends %d sessions, and makes %d facts of %d", result.Sessions, after, before)
		}
	}
	r.expectOutput(strings.Join(want, ", "))
}

func replacesOnTheServer(t *testing.T, newStore storeMaker) {
	r := newRig(t, newStore)
	l := r.laptop("first", "numbers", "*")
	l.reread(1, "wrong", "also wrong", "right")
	l.sync()
	r.expectOutput("first 3")

	l.reread(2, "right")
	r.fate = func() fate { return answerLost }
	_, _ = l.sender().Sync(t.Context())
	l.reread(3, "mended", "right")
	r.fate = func() fate { return delivered }
	l.sync()
	r.expectOutput("first 2")
}

func sameIDsStayApart(t *testing.T, newStore storeMaker) {
	r := newRig(t, newStore)
	first, second := r.laptop("first", "text", "*"), r.laptop("second", "text", "*")
	first.say("shop", "a", 7, "walrus")
	first.sync()

	// The second even has the first's machine id, and states a user.
	must(0, os.WriteFile(filepath.Join(second.Settings.Home, "machine"), must(os.ReadFile(filepath.Join(first.Settings.Home, "machine"))), 0o600))
	second.say("shop", "a", 1000, "zebra")
	second.sync()
	forged := storagetest.Request(9, "msg_a1", 1)
	forged.User = "first"
	forged.Session = "b"
	batch := logsync.Batch{Sender: strings.Repeat("0", 32), Sequence: 1, Parts: []logsync.Part{
		{Stream: int64(storage.IDOf("a")), Edition: math.MaxInt64, Completes: true},
		{Stream: int64(storage.IDOf("a").Of("first")), Edition: math.MaxInt64, Completes: true, Facts: []fact.Fact{forged}},
	}}
	if code, body := r.ask(second.token, "POST", logsync.Path, string(batch.Encode())); code != http.StatusOK {
		t.Fatal(code, body)
	}
	r.expectOutput("first 7, second 1001")

	if sessions := r.Sessions("session=a"); len(sessions.Sessions) != 2 || !strings.Contains(fmt.Sprint(sessions.Warnings), "same id") {
		t.Errorf("the sessions are %+v", sessions)
	}
	if runs := r.Runs("workspace=/work/shop").Runs; len(runs) != 2 || runs[0].ID == runs[1].ID {
		t.Errorf("the runs are %+v", runs)
	}
	if _, body := r.ask(second.token, "GET", "/api/v1/show?session=a", ""); !strings.Contains(body, "zebra") || strings.Contains(body, "walrus") {
		t.Errorf("the second reads %s", body)
	}
	if code, body := r.ask("sesame", "GET", "/api/v1/show?session=a", ""); code != http.StatusBadRequest || !strings.Contains(body, "--user") {
		t.Errorf("an admin reads %s", body)
	}
	second.withdraw(logsync.Withdrawal{Projects: []string{"shop"}})
	r.expectOutput("first 7, second 1")
}

func withdrawals(t *testing.T, newStore storeMaker) {
	r := newRig(t, newStore)
	first, second := r.laptop("first", "text", "*"), r.laptop("second", "text", "*")
	first.say("shop", "a", 1, "walrus")
	first.say("blog", "b", 10, "walrus")
	second.say("blog", "c", 100, "zebra")
	first.sync()
	second.sync()
	holds := func(user, word string) bool {
		text, _ := r.stored(user)
		return strings.Contains(text+fmt.Sprint(r.Sessions("user="+user)), word)
	}
	if !holds("first", "walrus") {
		t.Fatal("no text has arrived")
	}

	first.withdraw(logsync.Withdrawal{Text: true})
	first.say("shop", "a", 2, "walrus")
	first.sync()
	r.expectOutput("first 13, second 100")
	if holds("first", "walrus") || !holds("second", "zebra") {
		t.Error("the wrong text is left")
	}

	if got := first.withdraw(logsync.Withdrawal{Projects: []string{"blog"}}); got != 1 {
		t.Errorf("%d sessions went", got)
	}
	if got := first.withdraw(logsync.Withdrawal{Projects: []string{"none"}}); got != 0 {
		t.Errorf("%d sessions went for a project that has none", got)
	}
	first.say("blog", "b", 20, "walrus")
	first.sync()
	r.expectOutput("first 3, second 100")

	first.login(r, "text", "shop", "blog")
	first.sync()
	r.expectOutput("first 33, second 100")
	if !holds("first", "walrus") {
		t.Error("the text has not come back")
	}
}

func revocation(t *testing.T, newStore storeMaker) {
	r := newRig(t, newStore)
	l := r.laptop("first", "numbers", "*")
	l.sync()
	for path, cursor := range must(r.Store.Cursors(t.Context())) {
		if strings.Contains(path+string(cursor.State), strings.TrimPrefix(l.token, roster.TokenPrefix)) {
			t.Errorf("%s holds the token", path)
		}
	}
	must(roster.Roster{Store: r.Store}.Revoke(t.Context(), "first"))
	for range r.collectors {
		if _, err := l.sender().Sync(t.Context()); err == nil || !strings.Contains(err.Error(), "revoked") {
			t.Errorf("it is told %v", err)
		}
	}
	if laptops := must(roster.Roster{Store: r.Store}.Laptops(t.Context())); len(laptops) > 0 {
		t.Errorf("%+v are still expected", laptops)
	}
}

func TestALongSessionGoesInPiecesAndResumesWhereItStopped(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	l := r.laptop("first", "text", "*")
	for range 12 {
		l.say("shop", "a", 1, strings.Repeat("many words ", 9000))
	}
	r.fate = func() fate {
		if r.requests > 3 {
			return requestLost
		}
		return delivered
	}
	if _, err := l.sender().Flush(t.Context()); err == nil || !strings.Contains(err.Error(), "could not send 1 session") {
		t.Errorf("it says %v", err)
	}
	if cost := r.Cost(); !cost.Totals.IsFloor || !strings.Contains(fmt.Sprint(cost.Warnings), "1 session that first's testbox has yet to send") {
		t.Errorf("meanwhile the team has %+v", cost)
	}

	r.fate = func() fate { return delivered }
	r.wire.Reset()
	l.sync()
	r.expectOutput("first 12")
	if text, _ := r.stored("first"); r.wire.Len() > len(text)*3/4 || r.Cost().Totals.IsFloor {
		t.Errorf("it sent %d bytes of %d again, and the warnings are %q", r.wire.Len(), len(text), r.Cost().Warnings)
	}
}

func TestAServerThatHasLostItsDataIsSentAllAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	l := r.laptop("first", "numbers", "*")
	l.say("shop", "a", 7, "words")
	l.sync()
	r.replaceStore("")
	l.token = r.token("first", access.Member)
	l.login(r, "numbers", "*")
	l.sync()
	r.expectOutput("first 7")
}

func TestWhatALaptopPrunesStaysOnTheServerAndIsNotSentTwice(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	l := r.laptop("first", "numbers", "*")
	l.say("shop", "a", 7, "words")
	l.sync()
	must(l.Collector.Prune(t.Context(), storage.Pruning{Before: model.TimeOf(hmztest.At(1.5)), KeepCosts: true}))
	if sent := l.sync().Sessions; sent != 0 {
		t.Errorf("losing its text has %d sessions sent again", sent)
	}
	must(l.Collector.Prune(t.Context(), storage.Pruning{Before: model.TimeOf(hmztest.At(1.5))}))
	l.say("shop", "a", 20, "words")
	l.login(r, "text", "*") // All that is left is sent anew.
	l.sync()
	if own := l.Cost().Totals.Tokens.Output; own != 20 {
		t.Fatalf("the laptop has %d", own)
	}
	r.expectOutput("first 27")
}

func TestASilentLaptopMarksTheTotalsThatItMayAddTo(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded, "[alerts.user_budgets]", `"*" = 0.1`, "second = 5", "[alerts.project_budgets]", "store = 1", "shop = 0.2")
	first, second := r.laptop("first", "numbers", "*"), r.laptop("second", "numbers", "*")
	first.say("shop", "a", 10_000, "words")
	second.say("shop", "b", 10_000, "words")
	first.sync()
	second.sync()
	must(second.sender().Logout(t.Context()))

	r.SetClock(hmztest.At(60))
	var alerts []string
	for _, alert := range must(r.Service.Alerts(t.Context())).Current {
		alerts = append(alerts, alert.Kind+" "+strings.Fields(alert.Text)[0])
	}
	if slices.Sort(alerts); !slices.Equal(alerts, []string{"project_budget /work/shop", "user_budget first"}) {
		t.Errorf("the alerts are %q", alerts)
	}

	r.SetClock(time.Now().Add(25 * time.Hour))
	for selection, isFloor := range map[string]bool{"by=user": true, "user=first": true, "user=second": false, "session=b": false} {
		if cost := r.Cost(selection); cost.Totals.IsFloor != isFloor || isFloor != strings.Contains(fmt.Sprint(cost.Warnings), "first's testbox") {
			t.Errorf("%s has the floor %v, and %q", selection, cost.Totals.IsFloor, cost.Warnings)
		}
	}
	people := must(r.Service.Team(t.Context(), api.Selection{}))
	hmztest.HoldToSchema(t, "team", people)
	if rows := r.Cost("by=user").Rows; !rows[0].IsFloor || rows[1].IsFloor || !people.Users[0].Today.IsFloor || people.Users[1].Today.IsFloor {
		t.Errorf("the floors are not only the first's: %+v, %+v", rows, people.Users)
	}
	for _, run := range r.Runs().Runs {
		if run.IsFloor != slices.Contains(run.Users, "first") {
			t.Errorf("the run of %v has the floor %v", run.Users, run.IsFloor)
		}
	}
	for _, session := range r.Sessions().Sessions {
		if session.IsFloor != (session.User == "first") {
			t.Errorf("the session of %s has the floor %v", session.User, session.IsFloor)
		}
	}
	if len(people.Users) != 2 || people.Users[0].Laptops[0].State != report.LaptopSilent || len(people.Users[1].Laptops) != 0 {
		t.Errorf("the team is %+v", people)
	}
}

func TestAServerSetsThePaceOfItsLaptops(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded, `laptop_interval = "30s"`)
	if got := r.laptop("first", "numbers", "*").sync().Interval; got != 30*time.Second {
		t.Errorf("it asks for %v", got)
	}
}

func TestEndsOfOtherVersionsSayWhichToUpgrade(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	l := r.laptop("first", "numbers", "*")
	collector := r.collectors[0]
	sending := func(version string) http.HandlerFunc {
		return func(w http.ResponseWriter, request *http.Request) {
			request.Header.Set(logsync.VersionHeader, version)
			collector.ServeHTTP(w, request)
		}
	}
	for _, c := range []struct {
		server http.Handler
		want   string
	}{
		{http.NotFoundHandler(), "upgrade hmz on the server"},
		{sending("2"), "upgrade hmz on the server"},
		{sending("0"), "upgrade hmz here"},
		{http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect), "redirects to /elsewhere"},
	} {
		r.collectors = []http.Handler{c.server, c.server}
		if _, err := l.sender().Sync(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
