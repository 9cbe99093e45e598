package server

import (
	"context"
	"crypto/sha256"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
)

// An auth decides who gets in: with a token, whoever has it, and else the owner of the
// data folder, known by their connection or by the folder's secret.
type auth struct {
	token    string
	folder   string
	loopback bool
	account  func(local, remote net.Addr) peer.Account
	origins  http.CrossOriginProtection
}

// RelayPath begins the routes whose next part is a secret of their own.
const RelayPath = "/relay/"

const (
	needsToken  = "this server needs its token: set HMZ_TOKEN, or send it as Authorization: Bearer"
	needsSecret = "this server cannot tell whose connection this is: send the text of control.secret, from its data folder, as Authorization: Bearer"
	needsOwner  = "this server answers only to the account that runs it: to share it, set HMZ_TOKEN"
	// bodyTimeout is how long a request's body may take to arrive.
	bodyTimeout = time.Minute
)

type accountKey struct{}

// connContext has each connection's account looked up once, when it is first needed.
func (a *auth) connContext(ctx context.Context, conn net.Conn) context.Context {
	lookUp := sync.OnceValue(func() peer.Account { return a.account(conn.LocalAddr(), conn.RemoteAddr()) })
	return context.WithValue(ctx, accountKey{}, lookUp)
}

func accountOf(r *http.Request) peer.Account {
	return r.Context().Value(accountKey{}).(func() peer.Account)()
}

func (a *auth) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.ContentLength != 0 {
			// Every real connection has deadlines.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
		}
		switch {
		case a.loopback && !answersTo(r):
			// A site whose name was pointed at 127.0.0.1 would otherwise read everything.
			WriteError(w, http.StatusForbidden, "this server answers only to localhost, not to "+r.Host)
		case a.origins.Check(r) != nil:
			WriteError(w, http.StatusForbidden, "other sites may not write here")
		case r.URL.Path == signInPath:
			a.signIn(w, r)
		case r.URL.Path == cookiePath:
			a.serveCookie(w, r)
		case a.admits(r):
			next.ServeHTTP(w, r)
		case a.token == "" && accountOf(r) == peer.Other:
			WriteError(w, http.StatusForbidden, needsOwner)
		default:
			a.askForCredentials(w, r)
		}
	})
}

func isHealth(path string) bool { return path == "/healthz" || path == "/readyz" }

// containerHosts are the names by which containers reach the loopback of their host.
var containerHosts = []string{"host.docker.internal", "gateway.docker.internal", "host.containers.internal"}

// answersTo reports whether a request names this machine. Containers may report and scrape, but not read.
func answersTo(r *http.Request) bool {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	if slices.Contains(containerHosts, host) {
		path := r.URL.Path
		return strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, RelayPath) || isHealth(path) || path == "/metrics"
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}

func (a *auth) admits(r *http.Request) bool {
	switch path := r.URL.Path; {
	case isHealth(path):
		return true
	case strings.HasPrefix(path, RelayPath):
		return accountOf(r) != peer.Other
	case a.token == "" && (path == "/metrics" || accountOf(r) == peer.Own):
		return true
	}
	token := bearer(r.Header.Get("Authorization"))
	return a.hasCookie(r) || a.accepts(token, r.Header.Get(datadir.KeyHeader), r.Header.Get(datadir.SecretHeader))
}

func bearer(authorization string) string {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

// credentials are the texts that let their holder in. A cookie is derived from the first.
func (a *auth) credentials() []string {
	if a.token != "" {
		return []string{a.token}
	}
	key, keyErr := datadir.Key(a.folder)
	secret, secretErr := datadir.Secret(a.folder)
	if keyErr != nil || secretErr != nil {
		return nil
	}
	return []string{key, secret}
}

// accepts reports whether any of some texts is a credential. It compares hashes, so that the time reveals nothing.
func (a *auth) accepts(texts ...string) bool {
	for _, credential := range a.credentials() {
		for _, text := range texts {
			if text != "" && sha256.Sum256([]byte(strings.TrimSpace(text))) == sha256.Sum256([]byte(credential)) {
				return true
			}
		}
	}
	return false
}

// tap refuses a gRPC call before its message is read.
func (a *auth) tap(ctx context.Context, info *tap.Info) (context.Context, error) {
	account := peer.Unknown
	if caller, ok := grpcpeer.FromContext(ctx); ok && a.token == "" {
		account = a.account(caller.LocalAddr, caller.Addr)
	}
	header := func(name string) string { return strings.Join(info.Header.Get(name), "") }
	switch {
	case account == peer.Own || a.accepts(bearer(header("authorization")), header(datadir.KeyHeader)):
		return ctx, nil
	case account == peer.Other:
		return nil, status.Error(codes.PermissionDenied, needsOwner)
	}
	return nil, status.Error(codes.Unauthenticated, a.missingCredential())
}

func (a *auth) missingCredential() string {
	if a.token != "" {
		return needsToken
	}
	return needsSecret
}
