package control_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/server"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/sdk"
)

// A team is agents on the SDK, each in an open turn. Those whose names start with deaf do not listen.
type team struct {
	*Machine
	t        *testing.T
	url      string
	fleet    *control.Fleet
	contexts map[string]context.Context
	inboxes  map[string]<-chan string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gather(t *testing.T, names ...string) *team {
	m := New(t)
	m.Env["HMZ_TOKEN"] = "reporting-token"
	m.Restart()
	t.Setenv("HMZ_HOME", m.Settings.Home)
	g := &team{Machine: m, t: t, fleet: control.New(m.Settings.Home, m.Collector.Record), contexts: map[string]context.Context{}, inboxes: map[string]<-chan string{}}
	s, _ := m.Serve(func(s *server.Server) {
		s.RegisterControl(m.Service, g.fleet)
	})
	g.url = s.URL
	run := must(sdk.Start(sdk.Config{ID: "r", Endpoint: s.URL, Token: m.Settings.Token}))
	t.Cleanup(func() { _ = run.Close() })
	for _, name := range names {
		agent := run.Agent(name)
		ctx := t.Context()
		err := error(nil)
		if !strings.HasPrefix(name, "deaf") {
			ctx, g.inboxes[name], err = agent.Listen(ctx)
		}
		g.contexts[name], _ = agent.Turn(must(ctx, err), "Work.")
	}
	must(0, run.Flush(t.Context()))
	return g
}

func (g *team) targets(agents ...string) []control.Target {
	return must(g.fleet.Targets(control.Members(g.Select()), agents...))
}

func (g *team) stopped() (names []string) {
	for name, ctx := range g.contexts {
		if errors.Is(context.Cause(ctx), sdk.ErrStopped) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (g *team) timeline() (events []string) {
	for _, entry := range g.Machine.Feed().Entries {
		if entry.Kind == "event" {
			events = append(events, fmt.Sprintf("%s: %s %.30s", entry.Agent, entry.Name, entry.Text))
		}
	}
	slices.Sort(events)
	return events
}

func (g *team) expect(got any, want string) {
	g.t.Helper()
	if fmt.Sprint(got) != want {
		g.t.Errorf("got  %v\nwant %s", got, want)
	}
}

func TestAMessageIsToldPerAgentAndRecorded(t *testing.T) {
	g := gather(t, "a", "b", "deaf")
	report := must(g.fleet.Send(t.Context(), g.targets("a", "deaf"), "Hello."))
	HoldToSchema(t, "action", report)
	g.expect(report.Summary, "1 succeeded, 1 failed")
	g.expect(fmt.Sprint(<-g.inboxes["a"], len(g.inboxes["b"])), "Hello.0")
	g.expect(g.timeline(), "[a: hmz send Hello. (succeeded) deaf: hmz send it is out of reach: it was not]")
}

func TestABroadcastLeavesOutTheAgentsThatHaveFinished(t *testing.T) {
	g := gather(t, "a")
	finished := control.Target{Agent: "done", Run: "r", Session: "s"}
	report := must(g.fleet.Broadcast(t.Context(), append(g.targets(), finished), "Hello."))
	g.expect(report.Summary, "1 succeeded")
	g.expect(report.Warnings, "[not running, and so left out: done]")
	g.expect(<-g.inboxes["a"], "Hello.")

	report = must(g.fleet.Broadcast(t.Context(), []control.Target{finished}, "Hello."))
	g.expect(report.Summary, "0 succeeded, 1 failed")
}

func TestBadRequestsReachNoAgent(t *testing.T) {
	g := gather(t, "a")
	_, unknown := g.fleet.Targets(control.Members(g.Select()), "b")
	g.expect(unknown, `the selection has no agent "b": it has "a"`)
	for _, text := range []string{" \n", "\xff", strings.Repeat("x", control.MaxText+1)} {
		if _, err := g.fleet.Send(t.Context(), g.targets(), text); err == nil {
			t.Errorf("%.9q was sent", text)
		}
	}
	for _, o := range []control.StopOptions{{Grace: -1}, {Batch: -1}, {MaxFailures: 101}} {
		if _, err := g.fleet.Stop(t.Context(), g.targets(), o); err == nil {
			t.Errorf("%+v was taken", o)
		}
	}
	g.expect(fmt.Sprint(len(g.inboxes["a"]), g.stopped()), "0 []")
}

func TestAStagedStopAbortsOnlyAboveItsFailureRate(t *testing.T) {
	for rate, want := range map[int]string{50: "4 succeeded, 1 failed [a b c e]", 49: "3 succeeded, 1 failed, 1 skipped; aborted early [a b c]"} {
		g := gather(t, "a", "b", "c", "deaf", "e")
		report := must(g.fleet.Stop(t.Context(), g.targets(), control.StopOptions{Batch: 2, MaxFailures: rate, Reason: "over budget"}))
		g.expect(fmt.Sprint(report.Summary, " ", g.stopped()), want)
		g.expect(context.Cause(g.contexts["a"]), "stopped by hmz: over budget")
	}
}

func TestTheOwnerKeepsAnAgentDuringTheGracePeriod(t *testing.T) {
	g := gather(t, "a", "b")
	ctx, cancel := context.WithCancel(t.Context())
	reports := make(chan *control.Report)
	go func() { reports <- must(g.fleet.Stop(ctx, g.targets(), control.StopOptions{Grace: time.Hour})) }()
	Eventually(t, "the countdown", func() bool { return !g.targets("b")[0].StopsAt.IsZero() })
	g.expect(g.fleet.Keep(g.targets("a")).Summary, "1 succeeded")
	cancel()
	g.expect(fmt.Sprint((<-reports).Summary, g.stopped()), "0 succeeded, 1 kept, 1 skipped[]")
	g.expect(len(g.fleet.Keep(g.targets()).Results), "0")

	began := time.Now()
	report := must(g.fleet.Stop(t.Context(), g.targets("b"), control.StopOptions{Grace: 300 * time.Millisecond}))
	g.expect(fmt.Sprint(report.Summary, g.stopped(), time.Since(began) >= 300*time.Millisecond), "1 succeeded[b] true")
}

func TestTheRoutesNeedTheirOwnSecret(t *testing.T) {
	g := gather(t, "a", "b")
	call := func(route, secret, body string) string {
		method, path, _ := strings.Cut(route, " ")
		request := must(http.NewRequestWithContext(t.Context(), method, g.url+"/api/v1/control/"+path+"?run=r", strings.NewReader(body)))
		request.Header = http.Header{"Authorization": {"Bearer " + g.Settings.Token}, datadir.SecretHeader: {secret}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return fmt.Sprintf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
	}
	secret := must(datadir.Secret(g.Settings.Home))
	for _, route := range []string{"GET targets", "POST send", "POST stop", "POST keep"} {
		for _, wrong := range []string{"", g.Settings.Token, secret[1:]} {
			g.expect(call(route, wrong, `{"text":"x"}`)[:3], "403")
		}
	}
	for _, body := range []string{``, `{"agent":["a"]}`, `{"agents":[]}`, `{"agents":["c"]}`, `{"grace_seconds":1e300}`} {
		g.expect(call("POST stop", secret, body)[:3], "400")
	}
	g.expect(strings.Count(call("GET targets", secret, ""), `"stop_by":"sdk"`), "2")
	g.expect(call("POST send", secret, `{"agents":["a"],"text":"Hi."}`)[:44], `200 {"action":"send","summary":"1 succeeded"`)
	call("POST stop", secret, `{"agents":["b"]}`)
	g.expect(fmt.Sprint(len(g.inboxes["a"]), g.stopped()), "1 [b]")

	if runtime.GOOS != "windows" {
		must(0, os.Chmod(datadir.SecretFile(g.Settings.Home), 0o644))
		g.expect(call("GET targets", secret, "")[:3], "500")
	}
}
