package server

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"
)

// A guard decides who gets in.
type guard struct {
	token    string
	loopback bool
	origins  http.CrossOriginProtection
}

const (
	signInPath = "/signin"
	cookieName = "hmz_session"
	needsToken = "this server needs its token: set HMZ_TOKEN, or send it as Authorization: Bearer"
	// bodyTime is how long a request's body may take to arrive.
	bodyTime = time.Minute
)

func (g *guard) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTime)) // Every real connection has deadlines.
		}
		switch {
		case g.loopback && !isLocalName(r.Host):
			// A site whose name was pointed at 127.0.0.1 would otherwise read everything.
			Refuse(w, http.StatusForbidden, "this server answers only to localhost, not to "+r.Host)
		case g.origins.Check(r) != nil:
			Refuse(w, http.StatusForbidden, "other sites may not write here")
		case g.token != "" && r.URL.Path == signInPath && r.Method == http.MethodPost:
			g.signIn(w, r)
		case g.token == "" || r.URL.Path == "/healthz" || r.URL.Path == "/readyz" || g.admits(r):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="hmz"`)
			if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
				askToSignIn(w, "")
			} else {
				Refuse(w, http.StatusUnauthorized, needsToken)
			}
		}
	})
}

func isLocalName(hostAndPort string) bool {
	host := strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}

// pass is what the page's cookie holds in place of the token.
func pass(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(cookieName))
	return hex.EncodeToString(mac.Sum(nil))
}

func (g *guard) isToken(text string) bool {
	return hmac.Equal([]byte(pass(text)), []byte(pass(g.token)))
}

func (g *guard) isBearer(authorization string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	return strings.EqualFold(scheme, "Bearer") && g.isToken(strings.TrimSpace(token))
}

func (g *guard) admits(r *http.Request) bool {
	if cookie, err := r.Cookie(cookieName); err == nil && hmac.Equal([]byte(cookie.Value), []byte(pass(g.token))) {
		return true
	}
	return g.isBearer(r.Header.Get("Authorization"))
}

// tap refuses a gRPC call before its message is read.
func (g *guard) tap(ctx context.Context, info *tap.Info) (context.Context, error) {
	if g.token != "" && !g.isBearer(strings.Join(info.Header.Get("authorization"), "")) {
		return nil, status.Error(codes.Unauthenticated, needsToken)
	}
	return ctx, nil
}

func (g *guard) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	if !g.isToken(strings.TrimSpace(r.PostFormValue("token"))) {
		askToSignIn(w, `<p role="alert">That is not this server's token.</p>`)
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: pass(g.token), Path: "/", MaxAge: 30 * 24 * 60 * 60,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil,
	})
	back := "/"
	if from, err := url.Parse(r.Referer()); err == nil && from.Host == r.Host && from.Path != signInPath {
		back = "/" + strings.TrimLeft(from.RequestURI(), `/\`)
	}
	http.Redirect(w, r, back, http.StatusSeeOther)
}

func askToSignIn(w http.ResponseWriter, complaint string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	w.WriteHeader(http.StatusUnauthorized)
	_, _ = io.WriteString(w, `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Sign in · hmz</title>
<style>:root{color-scheme:light dark;font:16px system-ui}form{display:grid;gap:.75rem;max-width:20rem;margin:20vh auto}input,button{font:inherit;padding:.5rem}</style>
<form method="post" action="`+signInPath+`"><h1>hmz</h1>`+complaint+`<label for="token">The server's token (HMZ_TOKEN)</label>
<input id="token" name="token" type="password" autocomplete="current-password" required autofocus><button>Sign in</button></form>`)
}
