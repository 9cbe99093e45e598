package server

import (
	"context"
	"io"
	"mime"
	"net/http"

	"github.com/klauspost/compress/gzhttp"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/page"
	"github.com/hmz/hmz/internal/api/wire"
)

// RegisterAPI adds a route for each method of a service.
func (s *Server) RegisterAPI(service api.Service) {
	handle(s.Mux, wire.Status, service.Status)
	handle(s.Mux, wire.Runs, service.Runs)
	handle(s.Mux, wire.Cost, service.Cost)
	handle(s.Mux, wire.Prices, service.Prices)
	handle(s.Mux, wire.Stats, service.Stats)
	handle(s.Mux, wire.Feed, service.Feed)
	handle(s.Mux, wire.Explain, service.Explain)
	handle(s.Mux, wire.Members, service.Members)
	handle(s.Mux, wire.Arrivals, service.Arrivals)
	handle(s.Mux, wire.Sessions, service.Sessions)
	handleCompressed(s.Mux, wire.Show, service.Show)
	handle(s.Mux, wire.Search, service.Search)
	handle(s.Mux, wire.Tools, service.Tools)
	handle(s.Mux, wire.Diff, service.Diff)
	handle(s.Mux, wire.Quota, service.Quota)
	handle(s.Mux, wire.Team, service.Team)
	s.registerPage(service)

	s.Mux.HandleFunc("GET "+wire.AlertsPath, func(w http.ResponseWriter, r *http.Request) {
		alerts, err := service.Alerts(r.Context())
		writeAnswer(w, alerts, err)
	})
	s.Mux.HandleFunc("GET "+wire.Trace.Path, func(w http.ResponseWriter, r *http.Request) {
		s.serveTrace(w, r, service)
	})
}

// A method is one of api.Service's.
type method[Request, Answer any] = func(context.Context, Request) (Answer, error)

// handlerOf serves one method of the service as JSON.
func handlerOf[Request, Answer any](route wire.Route[Request], call method[Request, Answer]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := route.Decode(r.URL.Query())
		if err != nil {
			writeServiceError(w, err)
			return
		}
		answer, err := call(r.Context(), request)
		writeAnswer(w, answer, err)
	}
}

func handle[Request, Answer any](mux *Mux, route wire.Route[Request], call method[Request, Answer]) {
	mux.Handle("GET "+route.Path, handlerOf(route, call))
}

// handleCompressed adds a route whose large answers go to a browser.
func handleCompressed[Request, Answer any](mux *Mux, route wire.Route[Request], call method[Request, Answer]) {
	mux.Handle("GET "+route.Path, gzhttp.GzipHandler(handlerOf(route, call)))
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

// registerPage adds the routes whose answers only the page draws.
func (s *Server) registerPage(service api.Service) {
	handleCompressed(s.Mux, wire.Timeline, service.Timeline)
	handleCompressed(s.Mux, wire.Slice, service.Slice)
	handleCompressed(s.Mux, wire.Spending, service.Spending)

	route := wire.Show
	route.Path = "/page/conversation"
	handleCompressed(s.Mux, route, func(ctx context.Context, request api.ShowRequest) (*page.Conversation, error) {
		conversation, err := service.Show(ctx, request)
		if err != nil {
			return nil, err
		}
		return page.ConversationOf(conversation), nil
	})
}
