package server

import (
	"context"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/url"

	"github.com/klauspost/compress/gzhttp"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/wire"
)

// RegisterAPI adds a route for each method of a service.
func (s *Server) RegisterAPI(service api.Service) {
	handlePolled(s.Mux, wire.Status, service.Status)
	handlePolled(s.Mux, wire.Runs, service.Runs)
	handlePolled(s.Mux, wire.Cost, service.Cost)
	handlePolled(s.Mux, wire.Stats, service.Stats)
	handlePolled(s.Mux, wire.Feed, service.Feed)
	handlePolled(s.Mux, wire.Explain, service.Explain)
	handlePolled(s.Mux, wire.Members, service.Members)
	handlePolled(s.Mux, wire.Arrivals, service.Arrivals)
	handleCompressed(s.Mux, wire.Timeline, service.Timeline)
	handleCompressed(s.Mux, wire.Slice, service.Slice)
	handleCompressed(s.Mux, wire.Spending, service.Spending)

	s.Mux.HandleFunc("GET "+wire.AlertsPath, func(w http.ResponseWriter, r *http.Request) {
		alerts, err := service.Alerts(r.Context())
		if err != nil {
			writeServiceError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, alerts)
	})
	s.Mux.HandleFunc("GET "+wire.Trace.Path, func(w http.ResponseWriter, r *http.Request) {
		s.serveTrace(w, r, service)
	})
}

// A method is one of api.Service's.
type method[Request, Answer any] = func(context.Context, Request) (Answer, error)

// call decodes a request, and returns the JSON of its answer.
func call[Request, Answer any](ctx context.Context, route wire.Route[Request], m method[Request, Answer], q url.Values) ([]byte, error) {
	request, err := route.Decode(q)
	if err != nil {
		return nil, err
	}
	answer, err := m(ctx, request)
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}

// handlePolled adds a route that clients ask again and again.
func handlePolled[Request, Answer any](mux *http.ServeMux, route wire.Route[Request], m method[Request, Answer]) {
	polled := new(polls)
	mux.HandleFunc("GET "+route.Path, func(w http.ResponseWriter, r *http.Request) {
		q := r.URL.Query()
		body, err := polled.answer(r.Context(), q.Encode(), func(ctx context.Context) ([]byte, error) {
			return call(ctx, route, m, q)
		})
		writeAnswer(w, body, err)
	})
}

// handleCompressed adds a route whose large answers go to a browser.
func handleCompressed[Request, Answer any](mux *http.ServeMux, route wire.Route[Request], m method[Request, Answer]) {
	mux.Handle("GET "+route.Path, gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := call(r.Context(), route, m, r.URL.Query())
		writeAnswer(w, body, err)
	})))
}

func (s *Server) serveTrace(w http.ResponseWriter, r *http.Request, service api.Service) {
	request, err := wire.Trace.Decode(r.URL.Query())
	if err != nil {
		writeServiceError(w, err)
		return
	}

	begun := false
	summary, err := service.Trace(r.Context(), request, func(fileName string) io.Writer {
		begun = true
		w.Header().Set("Content-Type", "application/octet-stream")
		if request.Format == api.ChromeJSON {
			w.Header().Set("Content-Type", "application/json")
		}
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fileName}))
		w.Header().Set("Trailer", wire.SummaryTrailer)
		return w
	})
	switch {
	case err == nil:
		w.Header().Set(wire.SummaryTrailer, wire.EncodeSummary(*summary))
	case begun:
		s.log.Warn("cannot finish a trace", "error", err)
		panic(http.ErrAbortHandler) // So that the client does not take a part for the whole.
	default:
		writeServiceError(w, err)
	}
}
