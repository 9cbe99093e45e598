package server

import (
	"crypto/hmac"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hmz/hmz/internal/config/datadir"
)

const (
	signInPath = "/signin"
	cookieName = "hmz_session"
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
	if !a.accepts(r.PostFormValue("token"), r.URL.Query().Get("key")) {
		a.showForm(w, `<p role="alert">That is not this server's token.</p>`)
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: a.cookie(), Path: "/", MaxAge: 30 * 24 * 60 * 60,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil,
	})
	back := "/"
	if from, err := url.Parse(r.Referer()); err == nil && from.Host == r.Host && from.Path != signInPath {
		back = "/" + strings.TrimLeft(from.RequestURI(), `/\`)
	}
	http.Redirect(w, r, back, http.StatusSeeOther)
}

func (a *auth) askForCredentials(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="hmz"`)
	if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
		a.showForm(w, "")
	} else {
		WriteError(w, http.StatusUnauthorized, a.missingCredential())
	}
}

func (a *auth) showForm(w http.ResponseWriter, complaint string) {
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
<input id="token" name="token" type="password" autocomplete="current-password" required autofocus><button>Sign in</button></form>`)
}
