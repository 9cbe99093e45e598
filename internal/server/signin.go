package server

import (
	"context"
	"crypto/hmac"
	"html"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/roster"
)

const (
	signInPath = "/signin"
	cookiePath = "/page/cookie"
	cookieName = "hmz_session"

	cookieSeconds = 30 * 24 * 60 * 60
)

// cookie is what a browser holds in place of a credential. It is empty if there is none.
func (a *auth) cookie() string {
	credentials := a.credentials()
	if len(credentials) == 0 {
		return ""
	}
	return datadir.Derive(credentials[0], cookieName)
}

func cookieOf(r *http.Request) string {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (a *auth) hasOwnersCookie(r *http.Request) bool {
	return cookieOf(r) != "" && hmac.Equal([]byte(cookieOf(r)), []byte(a.cookie()))
}

// signIn takes a credential from the form, or from the link that hmz serve prints.
func (a *auth) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	back := sameSitePath(r.PostFormValue("back"))
	token := strings.TrimSpace(r.PostFormValue("token"))
	cookie := a.cookie()
	complaint := ""
	if a.isPersonal(token) {
		cookie = roster.Cookie(token)
		complaint = a.faultOfCookie(r.Context(), cookie)
	} else if !a.accepts(token, r.URL.Query().Get("key")) {
		complaint = "That is not this server's token."
	}

	if complaint != "" {
		a.showForm(w, r, back, `<p role="alert">`+complaint+`</p>`)
		return
	}
	setCookie(w, r, cookie, cookieSeconds)
	http.Redirect(w, r, back, http.StatusSeeOther)
}

// faultOfCookie says why a person's cookie would not open the page, or nothing.
func (a *auth) faultOfCookie(ctx context.Context, cookie string) string {
	person, isKnown, err := a.people.Holder(ctx, cookie)
	switch {
	case err != nil:
		return "The server's store does not answer. Try again."
	case !isKnown:
		return "This server does not know that token, or it has been revoked."
	case person.Role == access.Reporter:
		return "That token can only report."
	}
	return ""
}

// setCookie deletes the cookie if seconds is negative.
func setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil,
	})
}

// sameSitePath is the path and query of a link within this site, and "/" for any other link.
func sameSitePath(link string) string {
	parsed, err := url.Parse(link)
	if err != nil || !strings.HasPrefix(link, "/") || strings.HasPrefix(link, "//") {
		return "/"
	}
	if strings.Contains(parsed.Path, `\`) || parsed.Path == signInPath { // Browsers take a backslash for a slash.
		return "/"
	}
	return parsed.RequestURI()
}

// serveCookie tells the page whether it is signed in by a cookie, which its scripts cannot see. A DELETE signs it out.
func (a *auth) serveCookie(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	switch r.Method {
	case http.MethodGet:
		isPersonal := strings.HasPrefix(cookieOf(r), roster.TokenPrefix)
		WriteJSON(w, http.StatusOK, map[string]bool{"signed_in": isPersonal || a.hasOwnersCookie(r)})
	case http.MethodDelete:
		setCookie(w, r, "", -1)
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Allow", "GET, DELETE")
		WriteError(w, http.StatusMethodNotAllowed, "this takes GET or DELETE")
	}
}

func (a *auth) askForCredentials(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="hmz"`)
	if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
		a.showForm(w, r, sameSitePath(r.URL.RequestURI()), "")
	} else {
		WriteError(w, http.StatusUnauthorized, a.missingCredential(r.Context(), bearer(r.Header.Get("Authorization"))))
	}
}

// showForm asks for a credential, after which the browser goes back to a path. The complaint is markup.
func (a *auth) showForm(w http.ResponseWriter, r *http.Request, back, complaint string) {
	label := "The server's token (HMZ_TOKEN)"
	if a.hasPeople(r.Context()) {
		label = "Your token"
	} else if a.token == "" {
		label = "The text of control.secret, from the server's data folder"
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	w.WriteHeader(http.StatusUnauthorized)
	_, _ = io.WriteString(w, `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Sign in · hmz</title>
<style>:root{color-scheme:light dark;font:16px system-ui}form{display:grid;gap:.75rem;max-width:20rem;margin:20vh auto}input,button{font:inherit;padding:.5rem}</style>
<form method="post" action="`+signInPath+`"><h1>hmz</h1>`+complaint+`<label for="token">`+label+`</label>
<input name="back" type="hidden" value="`+html.EscapeString(back)+`">
<input id="token" name="token" type="password" autocomplete="current-password" required autofocus><button>Sign in</button></form>`)
}
