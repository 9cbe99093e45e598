package server_test

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/hmz/hmz/internal/server"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

var oneTurn = Traces(Attrs{"hmz.run.id": "r"}, Turn("1", "actor", "a", 0, 9))

// ask sends a request such as "GET /path", with headers such as "Name: value".
func ask(t *testing.T, client *http.Client, base, line string, headers ...string) (code int, body string) {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequestWithContext(t.Context(), method, base+path, nil)
	if method == http.MethodPost {
		request.Body = io.NopCloser(strings.NewReader(oneTurn))
		request.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
		if name == "Host" {
			request.Host = value
		}
	}
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func export(t *testing.T, s *server.Server, security credentials.TransportCredentials, token string) codes.Code {
	t.Helper()
	conn, err := grpc.NewClient(s.GRPCAddress(), grpc.WithTransportCredentials(security))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, err = ptraceotlp.NewGRPCClient(conn).Export(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token), ptraceotlp.NewExportRequest())
	return status.Code(err)
}

func withEnv(t *testing.T, name, value string) *Machine {
	m := New(t)
	m.Env[name] = value
	m.Restart()
	return m
}

func TestWhatEachRequestGets(t *testing.T) {
	open, _ := New(t).Serve()
	locked, _ := withEnv(t, "HMZ_TOKEN", "sesame").Serve()
	for _, c := range []struct {
		server  *server.Server
		want    int
		line    string
		headers []string
	}{
		{open, 200, "GET /api/v1/status?everywhere", nil},
		{open, 404, "GET /api/v1/trace", nil},
		{open, 200, "POST /v1/traces", []string{"Sec-Fetch-Site: same-origin"}},
		{open, 200, "GET /api/v1/trace?format=json", []string{"Host: localhost:1"}},
		{open, 400, "GET /api/v1/cost?by=colour", nil},
		{open, 404, "GET /api/v1/stats?run=absent", nil},
		{open, 403, "GET /api/v1/status", []string{"Host: rebound.example"}},
		{open, 403, "GET /api/v1/status", []string{"Host: localhost.rebound.example"}},
		{open, 403, "POST /v1/traces", []string{"Origin: https://other.example"}},
		{open, 403, "POST /v1/traces", []string{"Sec-Fetch-Site: same-site"}},
		{locked, 200, "GET /healthz", nil},
		{locked, 200, "GET /readyz", nil},
		{locked, 401, "GET /", []string{"Accept: text/html"}},
		{locked, 401, "GET /metrics", nil},
		{locked, 401, "GET /healthz/../api/v1/runs", nil},
		{locked, 401, "POST /v1/traces", nil},
		{locked, 401, "GET /api/v1/runs", []string{"Authorization: Bearer sesam"}},
		{locked, 401, "GET /api/v1/runs", []string{"Cookie: hmz_session=sesame"}},
		{locked, 200, "POST /v1/traces", []string{"Authorization: bearer sesame"}},
		{locked, 200, "GET /api/v1/runs", []string{"Authorization: Bearer sesame"}},
	} {
		if code, body := ask(t, http.DefaultClient, c.server.URL, c.line, c.headers...); code != c.want {
			t.Errorf("%s %q: %d %s; want %d", c.line, c.headers, code, body, c.want)
		}
	}
	for token, want := range map[string]codes.Code{"": codes.Unauthenticated, "wrong": codes.Unauthenticated, "sesame": codes.OK} {
		if got := export(t, locked, insecure.NewCredentials(), token); got != want {
			t.Errorf("gRPC with the token %q: %v, want %v", token, got, want)
		}
	}
}

func TestABrowserSignsIn(t *testing.T) {
	s, _ := withEnv(t, "HMZ_TOKEN", "sesame").Serve()
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	if _, page := ask(t, browser, s.URL, "GET /", "Accept: text/html"); !strings.Contains(page, `action="/signin"`) {
		t.Fatalf("there is no form in %s", page)
	}
	for _, c := range []struct {
		token string
		want  int
	}{{"guess", 401}, {"sesame ", 200}} {
		response, err := browser.PostForm(s.URL+"/signin", url.Values{"token": {c.token}})
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if code, _ := ask(t, browser, s.URL, "GET /api/v1/status"); code != c.want {
			t.Errorf("after giving %q: %d, want %d", c.token, code, c.want)
		}
	}
}

func TestTLSCoversBothPorts(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, _ := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	m := New(t)
	m.Env["HMZ_TLS_CERT"] = m.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	m.Env["HMZ_TLS_KEY"] = m.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	m.Restart()
	s, _ := m.Serve()
	if code, _ := ask(t, lender.Client(), s.URL, "POST /v1/traces"); code != 200 || !strings.HasPrefix(s.URL, "https://") {
		t.Errorf("%s answered %d", s.URL, code)
	}
	if got := export(t, s, credentials.NewTLS(lender.Client().Transport.(*http.Transport).TLSClientConfig), ""); got != codes.OK {
		t.Errorf("gRPC answered %v", got)
	}
}

func TestAnAddressThatCannotBeHadIsExplained(t *testing.T) {
	m := New(t)
	s, _ := m.Serve()
	for want, addresses := range map[string][2]string{
		"already in use, perhaps by another hmz or collector: stop that, or choose another port with --grpc": {"127.0.0.1:0", s.GRPCAddress()},
		"set HMZ_TOKEN":                  {":0", ""},
		"--http takes a host and a port": {"4318", ""},
	} {
		if _, err := m.Listen(addresses[0], addresses[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", addresses, err, want)
		}
	}
}

func TestStoppingFinishesTheRequestsUnderWay(t *testing.T) {
	m := New(t)
	s, stop := m.Serve()
	address := strings.TrimPrefix(s.URL, "http://")
	body, feed := io.Pipe()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/v1/traces", body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Expect", "100-continue") // So the body is read only once the handler runs.
	go func() {
		_, _ = io.WriteString(feed, oneTurn[:10])
		go stop()
		for conn, err := net.Dial("tcp", address); err == nil; conn, err = net.Dial("tcp", address) {
			conn.Close()
		}
		_, _ = io.WriteString(feed, oneTurn[10:])
		feed.Close()
	}()
	response, err := (&http.Client{Transport: &http.Transport{ExpectContinueTimeout: 60e9}}).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if turns := m.Status().Totals.Turns; response.StatusCode != http.StatusOK || turns != 1 {
		t.Errorf("the answer was %s, and %d turns are stored", response.Status, turns)
	}
}
