package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"go.uber.org/goleak"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/sdk"
)

// TestMain keeps the examples, which name no endpoint, from a real hmz and its settings.
// It also checks that no goroutine outlives the tests.
func TestMain(m *testing.M) {
	sink := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	folder := must(os.MkdirTemp("", "hmz-sdk-"))
	must(0, errors.Join(os.Setenv("HMZ_SERVER", sink.URL), os.Setenv("HMZ_HOME", folder)))

	code := m.Run()
	sink.Close()
	_ = os.RemoveAll(folder)
	if code == 0 {
		if err := goleak.Find(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

var sonnet = sdk.Model{Name: "claude-sonnet-4-5", Effort: "high"}

func start(t *testing.T, c sdk.Config) (*Machine, *sdk.Run) {
	m := New(t)
	s, _ := m.Serve()
	c.Endpoint = s.URL
	run := must(sdk.Start(c))
	t.Cleanup(func() { same(t, "closing", run.Close(), nil) })
	return m, run
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func ask(ctx context.Context, tokens sdk.Tokens) {
	_, call := sdk.Request(ctx, sonnet)
	call.End(sdk.Response{Tokens: tokens}, nil)
}

func flushed(t *testing.T, m *Machine, run *sdk.Run) *report.Status {
	t.Helper()
	same(t, "flushing", run.Flush(t.Context()), nil)
	return m.Status()
}

func TestAnAgentFillsItsWholeTree(t *testing.T) {
	m, run := start(t, sdk.Config{ID: "r"})
	ctx, _ := run.Flow(t.Context(), "chat")
	ctx, _ = run.Flow(ctx, "review")
	ctx, _ = run.Agent("actor").Turn(ctx, "Fix it.")
	ask(ctx, sdk.Tokens{Input: 10, Output: 5})
	sdk.Todos(ctx, sdk.Todo{Text: "read", Status: sdk.TodoDone}, sdk.Todo{Text: "write"})
	sdk.Subagent(ctx, "explore", "Look around.")
	sdk.Advisor(ctx, "security", "Watch.")
	inside, _ := sdk.Workflow(ctx, "checks")
	sdk.Subagent(inside, "check", "Check one.")
	_, finished := sdk.Subagent(inside, "check", "Check two.")
	finished.End("Fine.", nil)
	sdk.Shell(ctx, "serve")
	sdk.Shell(ctx, "build").End(errors.New("exit status 2"))
	sdk.Shell(ctx, "watch").End(context.Canceled)
	job := sdk.Cron(ctx, "look at CI", "*/5 * * * *")
	job.Fire()
	job.Fire()
	sdk.Message(ctx, "reviewer", "Ready.", errors.New("it has left"))
	sdk.Handoff(ctx, "reviewer")
	side, title := sdk.Side(ctx, "title")
	ask(side, sdk.Tokens{Input: 1})
	ask(side, sdk.Tokens{Input: 1})
	title.End(sdk.Refused, "empty")
	wait := sdk.Wait(ctx, "permission to push")

	status := flushed(t, m, run)
	agent := status.Agents[0]
	s := agent.Sessions[0]
	shown := []string{
		fmt.Sprint(agent.Name, " ", agent.State, " ", agent.WaitingFor, " ", agent.Model, ":", agent.Effort),
		fmt.Sprint(status.Flows[0].Name, " ", status.Flows[1].Name), fmt.Sprint(s.Todos),
		fmt.Sprint(len(s.Subagents), " ", s.Subagents[0].Type, " ", s.Subagents[0].State, " ", s.Advisors[0].Type),
		fmt.Sprint(s.Workflows[0].Title, " ", s.Workflows[0].Active, "/", s.Workflows[0].Total),
		fmt.Sprint(s.Cron[0].Schedule, " ", s.Cron[0].Firings), fmt.Sprint(status.Handovers),
		fmt.Sprint(status.Comms[0].From, " ", status.Comms[0].To, " ", status.Comms[0].Text, " ", status.Comms[0].Error),
		fmt.Sprint(status.Stats.Total, " ", status.Stats.Failing, " ", status.Stats.Purposes[0].Details, " ",
			status.Stats.Purposes[0].Requests),
		fmt.Sprint(status.Totals.Sessions, status.Totals.Subagents, status.Totals.Turns),
	}

	for _, task := range slices.SortedFunc(slices.Values(s.Background), func(a, b report.Task) int {
		return strings.Compare(a.Title, b.Title)
	}) {
		shown = append(shown, task.Title+" "+task.Status)
	}

	same(t, "the status", shown, []string{
		"actor waiting permission to push claude-sonnet-4-5:high", "chat review", "[{ read done} { write pending}]",
		"1 explore working security",
		"checks 1/2", "*/5 * * * * 2", "[{actor reviewer 1}]", "actor reviewer Ready. it has left",
		"1 1 map[empty:1] 2", "1 3 1",
		"build failed", "serve running", "watch stopped",
	})
	wait.End("", nil)
	same(t, "the state after the wait", flushed(t, m, run).Agents[0].State, report.Working)
}

func TestLongCallsAndSleepsShowAsRunning(t *testing.T) {
	m, run := start(t, sdk.Config{Now: func() time.Time { return At(0) }})
	ctx, _ := run.Agent("actor").Turn(t.Context(), "Go.")
	sdk.Tool(ctx, "Bash", `{"command":"make"}`)
	sdk.Tool(ctx, "Bash", `{"command":"sleep 90"}`)
	for at, want := range map[float64]map[string]bool{10: {"sleep 90": true}, 40: {"sleep 90": true, "make": false}} {
		m.SetClock(At(at))
		wakes := map[string]bool{}
		for _, call := range flushed(t, m, run).Agents[0].Sessions[0].Running {
			wakes[call.Title] = call.Wakes.Equal(At(90))
		}
		same(t, "the running calls, and whether they wake at 90 s", wakes, want)
	}
}

func TestAnOpenTurnShowsWithoutAFlush(t *testing.T) {
	m, run := start(t, sdk.Config{})
	_, turn := run.Agent("actor").Turn(t.Context(), "Think.")
	Eventually(t, "the open turn", func() bool { return m.Status().State == report.Working })
	turn.End("", nil)
	Eventually(t, "its end", func() bool { return m.Status().State == report.Idle })
}

func TestWhatAProgramReadsBackIsWhatHmzShows(t *testing.T) {
	var seconds atomic.Int64
	m, run := start(t, sdk.Config{Now: func() time.Time { return At(float64(seconds.Load())) }})
	actor := run.Agent("actor")
	ctx, turn := actor.Turn(t.Context(), "Go.")
	ask(ctx, sdk.Tokens{Input: 7, Output: 900, CacheRead: 30_000, CacheWrite: 5000, CacheWrite1h: 2000, Reasoning: 300})
	seconds.Store(400)
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			ctx, sub := sdk.Subagent(ctx, "explore", "Look.")
			_, call := sdk.Request(ctx, sonnet)
			call.End(sdk.Response{Tokens: sdk.Tokens{Input: 1400, Output: 100}}, nil)
			call.End(sdk.Response{Tokens: sdk.Tokens{Input: 1}}, nil)
			sub.End("", nil)
		})
	}

	group.Wait()
	_, failed := sdk.Request(ctx, sonnet)
	failed.End(sdk.Response{}, errors.New("529"))
	turn.End("", nil)
	seconds.Store(500)
	m.SetClock(At(500))

	totals := flushed(t, m, run).Totals
	spent := actor.Spent()
	pace := run.Pace(300 * time.Second)
	same(t, "tokens", totals.Tokens, model.Tokens{
		Input:        28_007,
		Output:       2900,
		CacheRead:    30_000,
		CacheWrite:   5000,
		CacheWrite1h: 2000,
		Reasoning:    300,
	})

	same(t, "failed attempts", totals.FailedRequests, 1)
	same(t, "spent", spent, sdk.Spend{Requests: 21, Tokens: sdk.Tokens(totals.Tokens), Dollars: totals.Cost.Dollars()})
	same(t, "pace", pace, sdk.Pace{TokensPerSecond: 100, DollarsPerSecond: totals.DollarsPerSecond, Juice: 100})
	seconds.Store(800)
	same(t, "pace at rest", run.Pace(300*time.Second), sdk.Pace{})
}

func TestTurnsAreTheirAgentsOwnWhereverTheyBegin(t *testing.T) {
	m, run := start(t, sdk.Config{})
	ctx, asked := run.Person("").Turn(t.Context(), "Please.")
	actor := run.Agent("actor")
	ctx, first := actor.Turn(ctx, "One.")
	_, second := run.Agent("reviewer").Turn(ctx, "Two.")
	actor.SetSession("")
	_, third := actor.Turn(ctx, "Three.")
	for _, span := range []*sdk.Span{third, second, first, asked} {
		span.End("", nil)
	}
	status := flushed(t, m, run)
	same(t, "sessions, subagents and handovers",
		fmt.Sprint(status.Totals.Sessions, status.Totals.Subagents, status.Handovers),
		"3 0 [{actor reviewer 1} {reviewer actor 1}]")
}

func TestOnlyTheRunsSpansLeaveAnExistingProvider(t *testing.T) {
	sink := newSink(t, t.TempDir())
	provider := sdktrace.NewTracerProvider()
	run := must(sdk.Start(sdk.Config{Endpoint: sink.URL, Token: "t0ken", TracerProvider: provider, OmitContent: true}))
	ctx, outer := provider.Tracer("app").Start(t.Context(), "unrelated")
	ctx, turn := run.Agent("actor").Turn(ctx, "private prompt")
	_, inner := provider.Tracer("app").Start(ctx, "database query")
	_, tool := sdk.Tool(ctx, "Bash", "private input")
	_, call := sdk.Request(ctx, sonnet)
	call.End(sdk.Response{Text: "private answer", Reasoning: "private thought"}, nil)
	sdk.Message(ctx, "reviewer", "private message", nil)
	tool.End("private output", nil)
	inner.End()
	turn.End("private answer", nil)
	outer.End()
	same(t, "closing", run.Close(), nil)
	same(t, "what was sent", sink.has("Bearer t0ken", "database query", "Bash", "unrelated", "private"),
		[]string{"Bearer t0ken", "database query", "Bash"})
}

func TestStrayBytesAndHugeTextsCostNoOtherSpan(t *testing.T) {
	m, run := start(t, sdk.Config{ID: "r\xff"})
	ctx, turn := run.Agent("a\xff").Turn(t.Context(), "[\xff")
	_, tool := sdk.Tool(ctx, "\xff", strings.Repeat("x", 80<<20))
	tool.End("\xfe", errors.New("\xfd"))
	turn.End("", nil)
	same(t, "tool errors", flushed(t, m, run).Totals.ToolErrors, 1)
	same(t, "the prompt", m.Feed().Entries[0].Text, "[\uFFFD")
}

func TestALongPromptAndBothEndsOfALogArrive(t *testing.T) {
	m, run := start(t, sdk.Config{})
	prompt := strings.Repeat("word ", 1<<20/5) + "."
	ctx, turn := run.Agent("actor").Turn(t.Context(), prompt)
	_, tool := sdk.Tool(ctx, "Bash", "make")
	tool.End("first"+strings.Repeat(" line", 1<<20)+" last", nil)
	turn.End("", nil)
	must(0, run.Flush(t.Context()))

	entries := m.Feed("bodies=1").Entries
	same(t, "bytes of the prompt", len(entries[0].Input), len(prompt))
	if log := entries[1].Output; !strings.HasPrefix(log, "first line") || !strings.HasSuffix(log, "line last") {
		t.Errorf("got %q", log)
	}
}

func TestAnOutageIsRiddenOutOrReportedOnlyByClose(t *testing.T) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { t.Errorf("this would be printed: %v", err) }))
	m := New(t)
	mux := http.NewServeMux()
	m.Collector.RegisterHTTP(mux)
	var refusals atomic.Int64
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch refusals.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			mux.ServeHTTP(w, r)
		}
	}))

	run := must(sdk.Start(sdk.Config{Endpoint: flaky.URL}))
	work := func() {
		ctx, turn := run.Agent("actor").Turn(t.Context(), "Go.")
		ask(ctx, sdk.Tokens{Input: 1})
		turn.End("", nil)
	}
	work()
	Eventually(t, "the retry", func() bool { return m.Status().Totals.Requests == 1 })
	flaky.Close()
	for range 10_000 { // More than the queue holds.
		work()
	}
	if err := run.Close(); err == nil || !strings.Contains(err.Error(), "did not reach hmz") {
		t.Errorf("Close says %v", err)
	}
	same(t, "requests read back", run.Spent().Requests, 10_001)
}

func TestItTakesTheLabelsOfHmzRun(t *testing.T) {
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "hmz.run.id=night%20shift,hmz.agent=builder,hmz.launch.id=l")
	m, run := start(t, sdk.Config{})
	run.Agent("").Turn(t.Context(), "Go.")
	agent := flushed(t, m, run).Agents[0]
	same(t, "the labels", agent.Name+" in "+agent.Run, "builder in night shift")
}

func TestCallsOutsideARunDoNothing(t *testing.T) {
	ctx, tool := sdk.Tool(t.Context(), "Bash", "ls")
	same(t, "whether the context is the one given", ctx == t.Context(), true)
	tool.End("", errors.New("no"))
	ask(ctx, sdk.Tokens{Input: 1})
	sdk.Todos(ctx)
	_, task := sdk.Workflow(ctx, "w")
	task.End(nil)
	if _, err := sdk.Start(sdk.Config{Endpoint: "ftp://x"}); err == nil {
		t.Error("an endpoint that is no HTTP URL was taken")
	}
}

func TestItImportsNoStorageCompressionOrCollector(t *testing.T) {
	forbidden := []string{
		"hmz/collector", "hmz/internal/fact", "hmz/internal/storage",
		"sqlite", "clickhouse", "minlz", "klauspost", "pdata",
	}
	for name := range strings.Lines(string(must(exec.Command("go", "list", "-deps", ".").Output()))) {
		if slices.ContainsFunc(forbidden, func(part string) bool { return strings.Contains(name, part) }) {
			t.Errorf("the SDK imports %s", name)
		}
	}
}

// BenchmarkToolCall is what reporting adds to an agent's own goroutine.
func BenchmarkToolCall(b *testing.B) {
	run := must(sdk.Start(sdk.Config{}))
	defer run.Close()
	ctx, _ := run.Agent("actor").Turn(b.Context(), "Go.")
	for b.Loop() {
		_, tool := sdk.Tool(ctx, "Bash", `{"command":"go test ./..."}`)
		tool.End("ok", nil)
	}
}
