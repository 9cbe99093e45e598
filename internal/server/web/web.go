// Package web serves the page. It draws the API's readings in the browser, and
// adds under /page the few routes that only it needs, which promise nothing.
package web

import (
	"context"
	"embed"
	"net/http"
	"net/url"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/view"
)

//go:embed static
var files embed.FS

// policy lets the page load only its own files, and has the browser refuse any
// text that a script would turn into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Offer adds the page to a server that offers the readings.
func Offer(s *server.Server) {
	for _, path := range []string{"/{$}", "/runs", "/run", "/cost"} {
		s.Mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, "index.html") })
	}
	s.Mux.HandleFunc("GET /page/static/{name}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, r.PathValue("name")) })
	s.Mux.HandleFunc("GET /page/events", func(w http.ResponseWriter, r *http.Request) { streamChanges(s, w, r) })
	offer(s, "timeline", drawingOf)
	offer(s, "slice", detailsOf)
	offer(s, "spending", spendingOf)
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

// offer adds a reading of the page's own.
func offer[T any](s *server.Server, name string, read func(context.Context, *app.App, *view.Result, url.Values) (*T, error)) {
	reading := app.Reading[T]{Name: name, Reach: app.Newest, Make: read}
	s.Mux.Handle("GET /page/"+name, gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result, err := reading.Read(r.Context(), s.App, server.Parameters(r))
		if err != nil {
			server.Fail(w, err)
			return
		}
		server.WriteJSON(w, http.StatusOK, result)
	})))
}
