package sdk_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/sdk"
)

// A sink keeps what it is sent, with the token.
type sink struct {
	*httptest.Server
	mu       sync.Mutex
	received strings.Builder
}

// newSink makes one that passes for the server of a data folder.
func newSink(t *testing.T, folder string) *sink {
	s := new(sink)
	secret := must(datadir.Secret(folder))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		port := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).Port
		w.Header().Set(datadir.ProofHeader, datadir.Proof(secret, r.Header.Get(datadir.ChallengeHeader), port))
		s.mu.Lock()
		defer s.mu.Unlock()
		s.received.WriteString(r.Header.Get("Authorization"))
		_, _ = io.Copy(&s.received, r.Body)
	}))
	t.Cleanup(s.Close)
	return s
}

// has lists those of some texts that were sent.
func (s *sink) has(texts ...string) (found []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range texts {
		if strings.Contains(s.received.String(), text) {
			found = append(found, text)
		}
	}
	return found
}

func TestTheUsersSettingsSayWhereAndWhatItSends(t *testing.T) {
	for name, c := range map[string]struct {
		file     string
		serving  bool
		launched bool
		want     string
	}{
		"a team's server": {
			file: "server = 'HMZ'\ncontent = 'none'\n[prices.house]\ninput = 2\noutput = 0",
			want: "[actor t0ken] [] 2",
		},
		"hmz serve":     {serving: true, want: "[actor t0ken private] [] 0"},
		"hmz run":       {serving: true, launched: true, want: "[] [actor private] 0"},
		"no hmz":        {want: "[] [actor private] 0"},
		"a broken file": {file: "content = ", serving: true, want: "[actor t0ken] [] 0"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			hmz := newSink(t, folder)
			other := newSink(t, t.TempDir())
			for name, value := range map[string]string{
				"HMZ_HOME":                    folder,
				"HMZ_SERVER":                  "",
				"HMZ_TOKEN":                   "t0ken",
				"OTEL_EXPORTER_OTLP_ENDPOINT": other.URL,
			} {
				t.Setenv(name, value)
			}
			must(0, os.WriteFile(filepath.Join(folder, "config.toml"),
				[]byte(strings.Replace(c.file, "HMZ", hmz.Listener.Addr().String(), 1)), 0o600))
			if c.serving {
				must(0, os.WriteFile(filepath.Join(folder, "server"), []byte(hmz.URL), 0o600))
			}
			if c.launched {
				t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "hmz.launch.id=l")
			}
			run := must(sdk.Start(sdk.Config{Workspace: "/shop"}))
			ctx, turn := run.Agent("actor").Turn(t.Context(), "private")
			_, call := sdk.Request(ctx, sdk.Model{Name: "house"})
			call.End(sdk.Response{Tokens: sdk.Tokens{Input: 1e6}}, nil)
			turn.End("", nil)
			same(t, "closing", run.Close(), nil)
			same(t, "what hmz and another backend got, and the dollars",
				fmt.Sprint(hmz.has("actor", "t0ken", "private"), other.has("actor", "t0ken", "private"),
					run.Spent().Dollars), c.want)
		})
	}
}

func TestCloseReportsWhatAFullQueueDropped(t *testing.T) {
	release := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-release
	}))
	defer slow.Close()
	run := must(sdk.Start(sdk.Config{Endpoint: slow.URL}))
	ctx, _ := run.Agent("actor").Turn(t.Context(), "Go.")
	for range 10_000 {
		_, tool := sdk.Tool(ctx, "Read", "")
		tool.End("", nil)
	}
	close(release)
	same(t, "flushing", run.Flush(t.Context()), nil)
	if err := run.Close(); err == nil || !strings.Contains(err.Error(), "did not reach hmz") {
		t.Errorf("Close says %v", err)
	}
}

func TestAServerOfAnotherDataFolderAtTheRecordedAddressGetsNothing(t *testing.T) {
	folder := t.TempDir()
	must(datadir.Secret(folder))
	stranger := newSink(t, t.TempDir())
	must(0, os.WriteFile(datadir.ServerFile(folder), []byte(stranger.URL), 0o600))
	for name, value := range map[string]string{"HMZ_HOME": folder, "HMZ_SERVER": "", "HMZ_TOKEN": "t0ken"} {
		t.Setenv(name, value)
	}
	run := must(sdk.Start(sdk.Config{}))
	_, turn := run.Agent("actor").Turn(t.Context(), "private")
	turn.End("", nil)
	if err := run.Close(); !errors.Is(err, datadir.ErrNotOwn) || stranger.has("actor", "t0ken", "private") != nil {
		t.Errorf("it got %q, and Close says %v", stranger.has("actor", "t0ken", "private"), err)
	}
}

func TestWithNoContentTheProgramsOwnSpansSendNoTextEither(t *testing.T) {
	team := newSink(t, t.TempDir())
	for name, value := range map[string]string{"HMZ_HOME": t.TempDir(), "HMZ_SERVER": team.URL, "HMZ_CONTENT": "none"} {
		t.Setenv(name, value)
	}
	provider := sdktrace.NewTracerProvider()
	run := must(sdk.Start(sdk.Config{TracerProvider: provider}))
	ctx, turn := run.Agent("actor").Turn(t.Context(), "")
	_, query := provider.Tracer("database").Start(ctx, "query",
		trace.WithAttributes(attribute.StringSlice("statements", []string{"private"})))
	query.RecordError(errors.New("private"))
	query.End()
	turn.End("", errors.New("private"))
	same(t, "closing", run.Close(), nil)
	same(t, "what was sent", team.has("actor", "query", "private"), []string{"actor", "query"})
}
