// Package hmztest runs hmz inside a test, on a scratch home and the real store,
// collector and reader. Import it from a package's external tests.
package hmztest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/clickhouse"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/query"
)

// A Machine is one user's. Its methods fail the test on any error.
type Machine struct {
	Settings  *config.Settings // As they were at the last Restart.
	Reloader  *config.Reloader
	Store     storage.Store
	Collector *collector.Collector
	Reader    *query.Reader
	Service   *api.Local // It imports nothing by itself.
	Now       func() time.Time

	UserHome string
	Env      map[string]string // Changes take effect on Restart.
	t        testing.TB
}

// New makes a machine with an empty home, which is also its working folder.
func New(t testing.TB) *Machine {
	t.Helper()
	home := t.TempDir()
	m := &Machine{
		UserHome: home,
		Env:      map[string]string{"HOME": home, "HMZ_HOME": filepath.Join(home, "data")},
		Now:      time.Now,
		t:        t,
	}
	m.Restart()
	t.Cleanup(func() { m.must(m.Store.Close()) })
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
	if m.Store != nil {
		m.must(m.Store.Close())
	}
	getenv := func(name string) string { return m.Env[name] }
	environment := config.Environment{Getenv: getenv, Here: m.UserHome, Host: "testbox"}
	var err error
	m.Settings, err = config.Load(environment, nil)
	m.must(err)
	m.Reloader = config.NewReloader(m.Settings)

	var store storage.Store
	if m.Settings.Store != "" {
		store, err = clickhouse.Open(context.Background(), m.Settings.Store)
	} else {
		store, err = sqlite.Open(context.Background(), m.Settings.Home)
	}
	m.must(err)
	m.UseStore(store)
}

// UseStore makes a new collector, reader and service on a store, such as one that wraps the machine's own.
func (m *Machine) UseStore(store storage.Store) {
	settings := m.Reloader
	m.Store = store
	m.Collector = collector.New(store, collector.Machine{
		Name:       m.Settings.Host,
		DataFolder: m.Settings.Home,
		Home:       m.Settings.UserHome(),
		Workspace:  m.Settings.Here,
		Getenv:     m.Settings.Getenv,
		Server:     func() string { return settings.Current().ServerURL() },
		NoContent:  func() bool { return !settings.Current().KeepsText() },
		Retention: func() storage.Retention {
			retention := settings.Current().Retention
			return storage.Retention{Text: retention.Text.Duration, Work: retention.Work.Duration}
		},
	})
	m.Reader = query.NewReader(store, config.Prices(settings))
	m.Service = api.NewLocal(m.serviceConfig())
}

func (m *Machine) serviceConfig() api.LocalConfig {
	return api.LocalConfig{
		Settings:  m.Reloader,
		Store:     m.Store,
		Collector: m.Collector,
		Reader:    m.Reader,
		Now:       func() time.Time { return m.Now() },
	}
}

// ImportingService imports the transcripts that each request needs, as a command's service does.
func (m *Machine) ImportingService() *api.Local {
	c := m.serviceConfig()
	c.ImportFirst = true
	return api.NewLocal(c)
}

// Fleet reaches the machine's agents.
func (m *Machine) Fleet() *control.Fleet { return control.New(m.Settings.Home, m.Collector.Record) }

// SetClock stops the clock of the service at a moment.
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
	request.RemoteAddr = "127.0.0.1:50000"
	mux.ServeHTTP(answer, request)
	if answer.Code != http.StatusOK || answer.Body.String() != "{}" {
		m.t.Fatalf("POST /v1/%s: %d %s", signal, answer.Code, answer.Body)
	}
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
