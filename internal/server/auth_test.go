package server_test

import (
	"errors"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/storage/sqlite"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// calledBy serves a machine to which every connection seems to be of one account.
func calledBy(m *Machine, account peer.Account) *server.Server {
	s, _ := m.Serve(func(s *server.Server) {
		s.Account = func(_, _ net.Addr) peer.Account { return account }
		s.Mux.HandleFunc("GET /metrics", func(http.ResponseWriter, *http.Request) {})
	})
	return s
}

func TestWithNoTokenOnlyTheOwnerGetsIn(t *testing.T) {
	m := New(t)
	own := calledBy(m, peer.Own)
	other := calledBy(m, peer.Other)
	unknown := calledBy(m, peer.Unknown)
	secret, _ := datadir.Secret(m.Settings.Home)
	key, _ := datadir.Key(m.Settings.Home)
	for _, c := range []struct {
		server  *server.Server
		want    int
		line    string
		headers []string
	}{
		{other, 403, "GET /api/v1/status", nil},
		{other, 403, "POST /v1/traces", nil},
		{other, 403, "POST /v1/hooks/claude", nil},
		{other, 403, "GET /metrics/../api/v1/status", nil},
		{other, 403, "GET /relay/../api/v1/status", nil},
		{other, 200, "GET /metrics", nil},
		{other, 200, "GET /readyz", nil},
		{unknown, 401, "GET /api/v1/status", nil},
		{unknown, 401, "GET /relay/../api/v1/status", nil},
		{unknown, 401, "GET /api/v1/status", []string{"Authorization: Bearer ", "Cookie: hmz_session="}},
		{unknown, 200, "GET /api/v1/status", []string{"Authorization: Bearer " + secret}},
		{unknown, 200, "POST /v1/traces", []string{"X-Hmz-Key: " + key}},
		{own, 200, "POST /v1/traces", []string{"Host: host.docker.internal:4318"}},
		{own, 403, "GET /api/v1/status", []string{"Host: host.docker.internal:4318"}},
		{other, 403, "POST /v1/traces", []string{"Host: host.docker.internal:4318"}},
	} {
		if code, body := ask(t, http.DefaultClient, c.server.URL, c.line, c.headers...); code != c.want {
			t.Errorf("%s %q: %d %s; want %d", c.line, c.headers, code, body, c.want)
		}
	}
	got := []codes.Code{
		export(t, own, insecure.NewCredentials(), ""), export(t, other, insecure.NewCredentials(), ""),
		export(t, unknown, insecure.NewCredentials(), ""), export(t, unknown, insecure.NewCredentials(), key),
	}
	if want := []codes.Code{codes.OK, codes.PermissionDenied, codes.Unauthenticated, codes.OK}; !slices.Equal(got, want) {
		t.Errorf("gRPC gives %v, want %v", got, want)
	}

	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	ask(t, browser, "", "GET "+unknown.Link(key))
	if code, body := ask(t, browser, unknown.URL, "GET /api/v1/status"); code != http.StatusOK {
		t.Errorf("after following the link: %d %s", code, body)
	}
	if code, body := ask(t, datadir.Client(m.Settings.Home), unknown.URL, "GET /api/v1/status"); code != http.StatusOK {
		t.Errorf("the data folder's own client gets %d %s", code, body)
	}
}

func TestAProofIsNoUseAtAnotherPort(t *testing.T) {
	m := New(t)
	s, _ := m.Serve()
	target, _ := url.Parse(s.URL)
	impostor := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer impostor.Close()
	response, err := datadir.Client(m.Settings.Home).Get(impostor.URL)
	if err == nil {
		response.Body.Close()
	}
	if !errors.Is(err, datadir.ErrNotOwn) {
		t.Errorf("a program that passes the challenge on gives %v", err)
	}
}

func TestAServerWhoseStoreIsGoneTakesNothing(t *testing.T) {
	for name, spoil := range map[string]func(path string) error{
		"deleted":          os.Remove,
		"its log deleted":  func(path string) error { return os.Remove(path + "-wal") },
		"its folder moved": func(path string) error { return os.Rename(filepath.Dir(path), filepath.Dir(path)+".old") },
		"emptied":          func(path string) error { return os.Truncate(path, 0) },
		"its log emptied":  func(path string) error { return os.Truncate(path+"-wal", 0) },
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS == "windows" {
				t.Skip("an open file cannot be removed")
			}
			m := New(t)
			s, stop := m.Serve()
			ask(t, http.DefaultClient, s.URL, "POST /v1/traces")
			if err := spoil(filepath.Join(m.Settings.Home, sqlite.File)); err != nil {
				t.Fatal(err)
			}
			for _, line := range []string{"GET /readyz", "POST /v1/traces"} {
				if code, body := ask(t, http.DefaultClient, s.URL, line); code != http.StatusServiceUnavailable {
					t.Errorf("%s: %d %s", line, code, body)
				}
			}
			stop()
			_ = m.Store.Close() // It may report the damage.
		})
	}
}
