// Package web serves the page, which draws the answers of the API in the browser.
package web

import (
	"embed"
	"net/http"
	"strings"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/server"
)

//go:embed static
var files embed.FS

// policy lets the page load only its own files, and has the browser refuse any
// text that a script would turn into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Register adds the page to a server that has the API of the same service.
func Register(s *server.Server, service api.Service) {
	for _, path := range []string{"/{$}", "/runs", "/run", "/sessions", "/session", "/search", "/cost", "/tools", "/compare", "/team"} {
		s.Mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			serveFile(w, r, "index.html")
		})
	}
	s.Mux.HandleFunc("GET /page/static/{name}", func(w http.ResponseWriter, r *http.Request) {
		serveFile(w, r, r.PathValue("name"))
	})
	s.Mux.HandleFunc("GET /page/viewer", serveViewer)
	shared := newWatch(service)
	s.Mux.HandleFunc("GET /page/events", func(w http.ResponseWriter, r *http.Request) {
		streamChanges(w, r, shared, s.Stopping())
	})
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	if strings.HasSuffix(name, ".js") { // Windows may have another type on record, which browsers would refuse.
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeFileFS(w, r, files, "static/"+name)
}

// serveViewer tells the page whose it is. Every view waits for this, so it reads no work.
func serveViewer(w http.ResponseWriter, r *http.Request) {
	server.WriteJSON(w, http.StatusOK, access.Of(r.Context()))
}
