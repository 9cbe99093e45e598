package server

import (
	"crypto/hmac"
	"html"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hmz/hmz/internal/config/datadir"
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

func (a *auth) hasCookie(r *http.Request) bool {
	cookie, err := r.Cookie(cookieName)
	return err == nil && cookie.Value != "" && hmac.Equal([]byte(cookie.Value), []byte(a.cookie()))
}

// signIn takes a credential from the form, or from the link that hmz serve prints.
func (a *auth) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	back := sameSitePath(r.PostFormValue("back"))
	if !a.accepts(r.PostFormValue("token"), r.URL.Query().Get("key")) {
		a.showForm(w, back, `<p role="alert">That is not this server's token.</p>`)
		return
	}
	setCookie(w, r, a.cookie(), cookieSeconds)
	http.Redirect(w, r, back, http.StatusSeeOther)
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
		writeJSON(w, http.StatusOK, map[string]bool{"signed_in": a.hasCookie(r)})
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
		a.showForm(w, sameSitePath(r.URL.RequestURI()), "")
	} else {
		WriteError(w, http.StatusUnauthorized, a.missingCredential())
	}
}

// showForm asks for a credential, after which the browser goes back to a path. The complaint is markup.
func (a *auth) showForm(w http.ResponseWriter, back, complaint string) {
	label := "The server's token (HMZ_TOKEN)"
	if a.token == "" {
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
