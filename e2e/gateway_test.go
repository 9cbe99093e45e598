//go:build linux

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/config/datadir"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// An agent is a shell under hmz run, for which the test reports.
type agent struct {
	*exec.Cmd
	endpoint, launch string
	input            io.Closer
	stderr           *strings.Builder
}

// startAgent runs a script, which ends with its input, under hmz run.
func (in installation) startAgent(script string, environment ...string) *agent {
	a := &agent{stderr: new(strings.Builder)}
	a.Cmd = in.command("run", "--run", "r", "--agent", "actor", "--", "/bin/sh", "-c", script+`
		echo "$OTEL_EXPORTER_OTLP_ENDPOINT ${OTEL_RESOURCE_ATTRIBUTES##*hmz.launch.id=}" | cut -d, -f1; read -r _; exit 0`)
	a.Env = slices.Concat(a.Env, environment, []string{"PATH=/usr/bin:/bin"})
	a.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	a.Stderr = a.stderr
	output, outputErr := a.StdoutPipe()
	input, inputErr := a.StdinPipe()
	must(in.t, errors.Join(outputErr, inputErr, a.Start()))
	_, err := fmt.Fscan(output, &a.endpoint, &a.launch)
	must(in.t, err)
	a.input = input
	return a
}

// report sends a turn of just now that has some output tokens and a private prompt.
func (a *agent) report(t *testing.T, output int) (body string, code int) {
	now := time.Since(Epoch).Seconds()
	turn := Turn(fmt.Sprint("turn ", output), "actor", "s", now, now).With(Attrs{"gen_ai.input.messages": "private DB_PASSWORD=hunter2"})
	body = Traces(Attrs{"hmz.run.id": "r", "hmz.launch.id": a.launch}, turn, turn.Chat("claude-sonnet-4-5", now, now, 0, output))
	request, err := http.NewRequest(http.MethodPost, a.endpoint+"/v1/traces", strings.NewReader(body))
	must(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Team": {"payments"}}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	must(t, response.Body.Close())
	return body, response.StatusCode
}

func (a *agent) finish(t *testing.T) { must(t, errors.Join(a.input.Close(), a.Wait())) }

// A recorder is another server, which keeps what it is sent.
type recorder struct {
	*httptest.Server
	mutex    sync.Mutex
	received []string
}

func newRecorder(t *testing.T) *recorder {
	r := new(recorder)
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.received = append(r.received, request.URL.Path+" "+request.Header.Get("X-Team")+" "+string(body))
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *recorder) all() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return strings.Join(r.received, "\n")
}

func TestRunGoesOnRecordingWhenItsServerEnds(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		in := install(t)
		server, _ := in.serve()
		a := in.startAgent("")
		a.report(t, 1)
		must(t, server.Process.Signal(signal))
		_ = server.Wait()
		a.report(t, 20)
		a.finish(t)
		if got := in.totals().Tokens.Output; got != 21 || in.working() != 0 {
			t.Errorf("after %v there are %d tokens, and %d agents work", signal, got, in.working())
		}
	}
}

func TestRunSendsNothingToAStrangerAtTheRecordedAddress(t *testing.T) {
	t.Parallel()
	in := install(t)
	stranger := newRecorder(t)
	_, err := datadir.Secret(in.data)
	must(t, errors.Join(err, os.WriteFile(datadir.ServerFile(in.data), []byte(stranger.URL), 0o600)))
	a := in.startAgent("")
	a.report(t, 5)
	a.finish(t)
	if strings.Contains(stranger.all(), "/v1/") || in.totals().Tokens.Output != 5 {
		t.Errorf("the stranger got %q, and the store %d tokens", stranger.all(), in.totals().Tokens.Output)
	}
}

func TestRunRelaysTheAgentsRequestsAndNoneOfItsOwn(t *testing.T) {
	t.Parallel()
	in := install(t)
	company := newRecorder(t)
	a := in.startAgent(`test -z "$OTEL_LOG_USER_PROMPTS$CLAUDE_CODE_ENABLE_TELEMETRY" || exit 1`, "OTEL_EXPORTER_OTLP_ENDPOINT="+company.URL+"/otlp")
	body, _ := a.report(t, 5)
	if got := company.all(); got != "/otlp/v1/traces payments "+body {
		t.Errorf("the company got %q", got)
	}
	company.Close()
	if _, code := a.report(t, 30); code != http.StatusServiceUnavailable {
		t.Errorf("with the company's collector down, the agent is told %d", code)
	}
	a.finish(t)
	if got := in.totals().Tokens.Output; got != 35 || !strings.Contains(a.stderr.String(), "did not reach "+company.URL) {
		t.Errorf("hmz has %d tokens, and said %q", got, a.stderr)
	}
}

func TestABudgetStopsARunWithNoServer(t *testing.T) {
	t.Parallel()
	in := install(t)
	in.configure("[alerts]\nrun_budget = 1\nstop_at_budget = true")
	a := in.startAgent("")
	a.report(t, 100_000)
	if err := a.Wait(); err == nil || !regexp.MustCompile(`stopped: r has cost \$1.50 since \d{4}-`).MatchString(a.stderr.String()) {
		t.Errorf("it ended with %v, and said %q", err, a.stderr)
	}
}

func TestAStopEndsWhatOutlivesTheCommand(t *testing.T) {
	t.Parallel()
	in := install(t)
	a := in.startAgent(`(trap '' TERM; exec sleep 300) 2>/dev/null & echo $! >pids; (setsid sleep 300 2>/dev/null & echo $! >>pids)`)
	Eventually(t, "the open turn", func() bool { return in.working() == 1 })
	in.expect(`1 succeeded`, "stop", "--run", "r", "--yes")
	_ = a.Wait()
	pids, err := os.ReadFile(filepath.Join(in.home, "pids"))
	must(t, err)
	for _, pid := range strings.Fields(string(pids)) {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
			t.Errorf("it still runs: %s", stat)
		}
	}
}

func TestSetupRelaysThroughTheServer(t *testing.T) {
	t.Parallel()
	in := install(t)
	company := newRecorder(t)
	settings := filepath.Join(in.home, ".gemini", "settings.json")
	must(t, os.MkdirAll(filepath.Dir(settings), 0o700))
	must(t, os.WriteFile(settings, []byte(`{"telemetry": {"enabled": true, "otlpProtocol": "http", "otlpEndpoint": "`+company.URL+`"}}`), 0o600))
	in.serveUntilTheEnd()
	in.expect(`left alone.*will not see.*--relay.*exit status 0$`, "setup", "gemini")
	in.expect(`gemini +· Gemini CLI reports to `+company.URL+`.*exit status 0$`, "doctor")
	in.expect(`pass it on to `+company.URL, "setup", "gemini", "--relay")
	in.expect(`✓ \S+ sends telemetry to \S+ which relays it to `+company.URL+`.*exit status 0$`, "doctor")
	text, err := os.ReadFile(settings)
	must(t, err)
	a := &agent{endpoint: regexp.MustCompile(`http://[^"]+`).FindString(string(text))}
	if body, _ := a.report(t, 5); company.all() != "/v1/traces payments "+body || in.totals().Tokens.Output != 5 {
		t.Errorf("the company got %q, and hmz %d tokens", company.all(), in.totals().Tokens.Output)
	}
	in.expect(`exit status 0$`, "setup", "gemini", "--undo")
	if _, code := a.report(t, 6); code != http.StatusNotFound {
		t.Errorf("once it is undone, the relay answers %d", code)
	}
}

func TestTheSecondServerLeavesTheFirstOnesAddress(t *testing.T) {
	t.Parallel()
	in := install(t)
	first, url := in.serve()
	second := in.command("serve", "--http", "127.0.0.1:0", "--grpc", "")
	log, err := second.StderrPipe()
	must(t, errors.Join(err, second.Start()))
	t.Cleanup(func() { _ = second.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), "listening"); {
	}
	if got := datadir.Server(in.data); got != url {
		t.Errorf("the address is %s, not %s", got, url)
	}
	must(t, errors.Join(first.Process.Signal(syscall.SIGTERM), first.Wait()))
	Eventually(t, "the second to take its place", func() bool { return datadir.Running(t.Context(), in.data) != "" })
}
