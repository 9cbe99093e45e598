// Package hmztest runs hmz inside a test, on a scratch home and the real store,
// collector and reader. Import it from a package's external tests.
package hmztest

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/view"
)

// A Machine is one user's. Its methods fail the test on any error.
type Machine struct {
	*app.App
	UserHome string
	Env      map[string]string // Changes take effect on Restart.
	t        testing.TB
}

// New makes a machine with an empty home, which is also its working folder.
func New(t testing.TB) *Machine {
	t.Helper()
	home := t.TempDir()
	m := &Machine{UserHome: home, Env: map[string]string{"HOME": home, "HMZ_HOME": filepath.Join(home, "data")}, t: t}
	m.Restart()
	t.Cleanup(func() { m.must(m.Close()) })
	return m
}

func (m *Machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// Restart drops all that is in memory, and reads the settings again.
func (m *Machine) Restart() {
	m.t.Helper()
	now := time.Now
	if m.App != nil {
		now = m.Now
		m.must(m.Close())
	}
	s, err := config.Load(config.Environment{Getenv: func(name string) string { return m.Env[name] }, Here: m.UserHome, Host: "testbox"}, nil)
	m.must(err)
	m.App, err = app.Open(context.Background(), s)
	m.must(err)
	m.Now = now
}

// SetClock stops the clock of the readings at a moment.
func (m *Machine) SetClock(at time.Time) { m.Now = func() time.Time { return at } }

// Write replaces a file in the home with some lines, and returns its whole path.
func (m *Machine) Write(path string, lines ...string) string {
	m.t.Helper()
	return m.put(path, os.O_TRUNC, strings.Join(lines, "\n")+"\n")
}

// Append adds text to a file in the home, exactly as it is given.
func (m *Machine) Append(path, text string) string {
	m.t.Helper()
	return m.put(path, os.O_APPEND, text)
}

func (m *Machine) put(path string, mode int, text string) string {
	m.t.Helper()
	path = filepath.Join(m.UserHome, path)
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|mode, 0o600)
	m.must(err)
	_, err = io.WriteString(f, text)
	m.must(err)
	m.must(f.Close())
	return path
}

// Import reads the given files and folders, or with none, the agents' homes.
func (m *Machine) Import(paths ...string) collector.ImportResult {
	m.t.Helper()
	report, err := m.Collector.Import(m.t.Context(), collector.ImportRequest{Paths: paths})
	m.must(err)
	return report
}

// Post sends OTLP JSON for a signal: traces, logs or metrics.
func (m *Machine) Post(signal, body string) {
	m.t.Helper()
	mux := http.NewServeMux()
	answer := httptest.NewRecorder()
	m.Collector.RegisterHTTP(mux)
	request := httptest.NewRequest(http.MethodPost, "/v1/"+signal, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	mux.ServeHTTP(answer, request)
	if answer.Code != http.StatusOK || answer.Body.String() != "{}" {
		m.t.Fatalf("POST /v1/%s: %d %s", signal, answer.Code, answer.Body)
	}
}

// Query makes parameters of pairs such as "run=nightly". It selects everything
// unless a pair says otherwise.
func Query(pairs ...string) url.Values {
	q := url.Values{"tz": {"UTC"}}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if name == "tz" {
			q.Del(name)
		}
		q.Add(name, value)
	}
	if !slices.ContainsFunc([]string{"run", "cycle", "session", "workspace", "here", "active", "everywhere"}, q.Has) {
		q.Set("everywhere", "true")
	}
	return q
}

// Read takes any reading, of what Query selects.
func Read[T any](m *Machine, r app.Reading[T], pairs ...string) *T {
	m.t.Helper()
	result, err := r.Read(m.t.Context(), m.App, Query(pairs...))
	m.must(err)
	return result
}

// Status is Read of the status.
func (m *Machine) Status(pairs ...string) *report.Status {
	m.t.Helper()
	return Read(m, app.Status, pairs...)
}

// Select is the view of what Query selects.
func (m *Machine) Select(pairs ...string) *view.Result {
	m.t.Helper()
	v, err := m.View(m.t.Context(), Query(pairs...), app.Newest)
	m.must(err)
	return v
}

// Serve starts a server with the API on free loopback ports. Each of equip may
// add to it first. It runs until stop is called or the test ends.
func (m *Machine) Serve(equip ...func(*server.Server)) (s *server.Server, stop func()) {
	m.t.Helper()
	s, err := server.Listen(m.App, slog.New(slog.NewTextHandler(m.t.Output(), nil)), "127.0.0.1:0", "127.0.0.1:0")
	m.must(err)
	s.OfferReadings()
	for _, add := range equip {
		add(s)
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		ended <- s.Run(ctx)
	}()
	stop = func() {
		cancel()
		m.must(<-ended)
	}
	m.t.Cleanup(stop)
	return s, stop
}

// Eventually waits, for as long as a busy machine could need, until a check passes.
func Eventually(t testing.TB, what string, check func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !check(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
