package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/peer"
	"github.com/hmz/hmz/internal/roster"
)

// An auth decides who gets in, and as whom. A person's token makes its holder that person. The owner is whoever
// has the server's token or, if it has none, the data folder's account, known by its connection or its secret.
type auth struct {
	token    string
	folder   string
	people   roster.Roster
	loopback bool
	account  func(local, remote net.Addr) peer.Account
	origins  http.CrossOriginProtection

	hadPeople atomic.Bool // The record of a token is never removed.
}

// RelayPath begins the routes whose next part is a secret of their own.
const RelayPath = "/relay/"

const (
	needsToken      = "this server needs its token: set HMZ_TOKEN, or send it as Authorization: Bearer"
	needsSecret     = "this server cannot tell whose connection this is: send the text of control.secret, from its data folder, as Authorization: Bearer"
	needsOwner      = "this server answers only to the account that runs it: to share it, set HMZ_TOKEN"
	needsValidToken = "this server does not know that token, or it has been revoked: ask for one, which hmz token create makes"
	cannotCheck     = "cannot check the token: "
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
		default:
			a.admit(w, r, next)
		}
	})
}

// admit passes a request on as that of its person, if their role allows it. What they may read of
// an answer is then for package query to decide.
func (a *auth) admit(w http.ResponseWriter, r *http.Request, next http.Handler) {
	person, isKnown, err := a.identify(r)
	switch {
	case err != nil:
		WriteError(w, http.StatusServiceUnavailable, cannotCheck+err.Error())
	case isKnown && mayUse(person.Role, r):
		next.ServeHTTP(w, r.WithContext(access.As(r.Context(), person)))
	case isKnown:
		WriteError(w, http.StatusForbidden, fmt.Sprintf("the token of a %s does not allow this", person.Role))
	case a.token == "" && accountOf(r) == peer.Other && !a.hasPeople(r.Context()):
		WriteError(w, http.StatusForbidden, needsOwner)
	default:
		a.askForCredentials(w, r)
	}
}

// mayUse lets anybody report. A member may also look, but not at the routes that control the server's own agents.
func mayUse(role access.Role, r *http.Request) bool {
	isLooking := r.Method == http.MethodGet || r.Method == http.MethodHead
	return role == access.Admin || isReport(r.URL.Path) ||
		role == access.Member && isLooking && !strings.HasPrefix(r.URL.Path, controlPath)
}

func isReport(route string) bool {
	return strings.HasPrefix(route, "/v1/") && route == path.Clean(route)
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
	return peer.IsLoopback(host) || strings.HasSuffix(host, ".localhost")
}

func (a *auth) identify(r *http.Request) (_ access.Person, isKnown bool, err error) {
	ctx := r.Context()
	token := bearer(r.Header.Get("Authorization"))
	cookie := cookieOf(r)
	switch route := r.URL.Path; {
	case isHealth(route):
		return access.Owner, true, nil
	case strings.HasPrefix(route, RelayPath):
		return access.Owner, accountOf(r) != peer.Other, nil
	case a.isPersonal(token):
		return a.people.Holder(ctx, roster.Cookie(token))
	case token == "" && strings.HasPrefix(cookie, roster.TokenPrefix):
		return a.people.Holder(ctx, cookie)
	case a.token == "" && (route == "/metrics" || accountOf(r) == peer.Own) && (isReport(route) || !a.hasPeople(ctx)):
		return access.Owner, true, nil
	}
	key := r.Header.Get(datadir.KeyHeader)
	secret := r.Header.Get(datadir.SecretHeader)
	return access.Owner, a.hasOwnersCookie(r) || a.accepts(token, key, secret), nil
}

// isPersonal reports whether a text is to be taken for a person's token.
// On a laptop that may also be the local server's own.
func (a *auth) isPersonal(token string) bool {
	return strings.HasPrefix(token, roster.TokenPrefix) && !a.accepts(token)
}

// hasPeople reports whether this may be a team's server. A proxy of its own account may then speak for anybody.
func (a *auth) hasPeople(ctx context.Context) bool {
	if a.hadPeople.Load() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	tokens, _ := a.people.Tokens(ctx) // A store that does not answer has nothing to give away.
	if len(tokens) > 0 {
		a.hadPeople.Store(true)
	}
	return len(tokens) > 0
}

func bearer(authorization string) string {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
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

func (a *auth) missingCredential(ctx context.Context, given string) string {
	switch {
	case a.isPersonal(given):
		return needsValidToken
	case a.token != "" || a.hasPeople(ctx):
		return needsToken
	}
	return needsSecret
}
