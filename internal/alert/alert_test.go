package alert_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/alert"
	"github.com/hmz/hmz/internal/control/mailbox"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// machine has some settings for alerts, and a model whose tokens cost a cent each.
func machine(t *testing.T, settings ...string) *Machine {
	m := New(t)
	configure(m, settings...)
	m.SetClock(At(100))
	m.Restart()
	return m
}

func configure(m *Machine, settings ...string) {
	m.Write("data/config.toml", append([]string{"[prices.cent]", "input = 10000", "output = 10000", "[alerts]"}, settings...)...)
}

func in(run string) Attrs { return Attrs{"hmz.run.id": run} }

func loop(agent, pattern string, calls int) []Span {
	spans := []Span{Turn(agent, agent, agent, 0, 90).Opened()}
	for i := range calls {
		spans = append(spans, spans[0].Tool("Grep", pattern, float64(i), float64(i+1)))
	}
	return spans
}

func spend(m *Machine, run, turn string, at float64, cents int) {
	span := Turn(run+turn, "coder", run, at, at+5).Opened()
	m.Send(in(run), span, span.Chat("cent", at, at+1, cents, 0))
}

func expect(t *testing.T, m *Machine, selection string, want ...string) {
	t.Helper()
	var got []string
	status := m.Status(strings.Fields(selection)...)
	for _, a := range status.Alerts {
		got = append(got, a.Kind+": "+a.Text)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", selection, diff)
	}
	HoldToSchema(t, "status", status)
}

func TestFindingsStayWithTheirRunAndLeaveWiderViews(t *testing.T) {
	m := machine(t, `ignore = ["stall"]`)
	m.Send(in("r"), loop("coder", "TODO", 6)...)
	const found = "loop: coder made the same call 6 times in 6s: Grep: TODO"
	expect(t, m, "", found)
	expect(t, m, "at="+Stamp(4))
	state, err := m.Service.Alerts(t.Context())
	if err != nil || len(state.Current) != 1 || state.Current[0].Kind != "loop" {
		t.Errorf("the current alerts are %+v, %v", state, err)
	}
	m.SetClock(At(3607))
	expect(t, m, "")
	expect(t, m, "run=r", found)
}

func TestAWaitIsAnAlertOnceItHasLastedAndUntilItEnds(t *testing.T) {
	m := machine(t, `waiting_after = "30s"`)
	turn := Turn("1", "coder", "s", 0, 100).Opened()
	wait := turn.Child("ask", 80, 100, Attrs{"hmz.waiting": "may I push?"})
	m.Send(in("r"), turn, wait.Opened())
	expect(t, m, "")
	m.SetClock(At(110))
	expect(t, m, "", "waiting: coder is waiting on a person: may I push?")
	m.Send(in("r"), wait)
	expect(t, m, "")
}

func TestBudgets(t *testing.T) {
	m := machine(t, "run_budget = 2", "day_budget = 3")
	spend(m, "yesterday's", "1", -24*3600, 199)
	spend(m, "a", "1", 0, 200)
	spend(m, "b", "1", 0, 100)
	expect(t, m, "run=a")
	spend(m, "a", "2", 10, 1)
	day := "day_budget: today has cost $3.01 since " + local(Epoch)[:11] + "00:00, past its budget of $3.00"
	expect(t, m, "run=a", day, "run_budget: a has cost $2.01 since "+local(Epoch)+", past its budget of $2.00")
	expect(t, m, "run=b", day)
	expect(t, m, "run=a at="+Stamp(5))
	configure(m, "run_budget = 20")
	expect(t, m, "run=a")
}

func TestABudgetSeesWhatIsSpentAfterATurnHasEnded(t *testing.T) {
	m := machine(t, "run_budget = 2")
	turn := Turn("1", "coder", "s", 0, 5)
	m.Send(in("r"), turn, turn.Chat("cent", 1, 2, 200, 0))
	expect(t, m, "run=r")
	m.Send(in("r"), turn.Chat("cent", 60, 61, 1, 0))
	expect(t, m, "run=r", "run_budget: r has cost $2.01 since "+local(Epoch)+", past its budget of $2.00")
}

// A record is what a test's goroutines have seen.
type record struct {
	mutex sync.Mutex
	seen  []string
}

func (r *record) add(text string) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.seen = append(r.seen, text)
	return len(r.seen)
}

func (r *record) await(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	Eventually(t, want[len(want)-1], func() bool {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		got = slices.Clone(r.seen)
		return len(got) >= len(want)
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func monitor(m *Machine) *alert.Monitor {
	return &alert.Monitor{Service: m.Service, Settings: m.Reloader, Log: m.Logger()}
}

func start(t *testing.T, task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { task(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestAWebhookGetsEachAlertOnce(t *testing.T) {
	t.Parallel()
	var attempts, accepted record
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var notice struct{ ID, Kind, Text, Message string }
		if err := json.NewDecoder(r.Body).Decode(&notice); err != nil || notice.ID != r.Header.Get("Idempotency-Key") {
			t.Errorf("got %+v, %v", notice, err)
		}
		if attempts.add(notice.ID) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			accepted.add(notice.Text)
		}
	}))
	defer hook.Close()
	m := machine(t, `webhook = "`+hook.URL+`"`)
	m.Send(in("old"), Turn("old", "a", "old", -9000, -7000), Turn("old", "a", "old", 0, 0).Tool("Bash", "long ago", -9000, -8999))
	m.Send(in("r"), loop("a", "<!channel>", 5)...)
	stop := start(t, monitor(m).Notify)
	const first = "r: a made the same call 5 times in 5s: Grep: &lt;!channel&gt;"
	accepted.await(t, first)
	stop()

	m.Restart()
	m.Send(in("r"), loop("a", "<!channel>", 9)...)
	m.Send(in("r"), loop("b", "x", 5)...)
	stop = start(t, monitor(m).Notify)
	accepted.await(t, first, "r: b made the same call 5 times in 5s: Grep: x")
	stop()
	if ids := attempts.seen; len(ids) != 3 || ids[0] != ids[1] {
		t.Errorf("the attempts were %v", ids)
	}
}

func TestABudgetStopsEachTurnOfItsRunAndNoOther(t *testing.T) {
	t.Parallel()
	m := machine(t, "run_budget = 2", "stop_at_budget = true")
	var stops record
	for _, run := range []string{"dear", "cheap"} {
		box := mailbox.At(m.Settings.Home, mailbox.Registration{Channel: mailbox.SDK, Run: run, Agent: "coder"})
		if err := box.Open(); err != nil {
			t.Fatal(err)
		}
		start(t, func(ctx context.Context) {
			box.Serve(ctx, func(l mailbox.Message) error { stops.add(run + " " + string(l.Action) + ": " + l.Text); return nil })
		})
	}
	m.SetClock(time.Now())
	now := time.Since(Epoch).Seconds()
	spend(m, "cheap", "1", now-20, 200)
	spend(m, "dear", "1", now-20, 201)
	start(t, func(ctx context.Context) { monitor(m).Enforce(ctx, m.Fleet(), "") })
	since := local(At(now - 20))
	first := "dear stop: dear has cost $2.01 since " + since + ", past its budget of $2.00"
	stops.await(t, first)
	spend(m, "dear", "2", now-10, 1)
	stops.await(t, first, "dear stop: dear has cost $2.02 since "+since+", past its budget of $2.00")
}

func local(at time.Time) string { return at.Local().Format("2006-01-02 15:04") }

func TestARefusedAlertBlocksNoOtherAndOutlastsItsEvidenceAndARestart(t *testing.T) {
	t.Parallel()
	var refusing atomic.Bool
	refusing.Store(true)
	var accepted record
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var notice struct{ Agent, Message string }
		if err := json.NewDecoder(r.Body).Decode(&notice); err != nil || strings.Contains(notice.Message, "hunter2") {
			t.Errorf("got %+v, %v", notice, err)
		}
		if notice.Agent == "a" && refusing.Load() {
			w.WriteHeader(http.StatusForbidden)
		} else {
			accepted.add(notice.Agent)
		}
	}))
	defer hook.Close()
	m := machine(t, `webhook = "`+hook.URL+`"`)
	m.Send(in("r"), append(loop("a", "PASS=hunter2", 5), loop("b", "x", 5)...)...)
	stop := start(t, monitor(m).Notify)
	accepted.await(t, "b")
	stop()

	refusing.Store(false)
	m.SetClock(At(20 * 3600))
	start(t, monitor(m).Notify)
	accepted.await(t, "b", "a")
}

func TestSpendingDatedInTheFutureNeitherPassesNorHidesABudget(t *testing.T) {
	m := machine(t, "run_budget = 2", "day_budget = 3")
	spend(m, "r", "1", 0, 201)
	spend(m, "r", "2", 400*86400, 5000)
	if got := m.Status("run=r").Alerts; len(got) != 1 || !strings.Contains(got[0].Text, "r has cost $2.01") {
		t.Errorf("got %+v", got)
	}
}
