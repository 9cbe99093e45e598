package server

import (
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/query"
)

// OfferReadings adds the API, and has the reader follow the store while the server runs.
func (s *Server) OfferReadings() {
	s.Go(func(ctx context.Context) error {
		s.App.Reader.Follow(ctx)
		return nil
	})
	Offer(s, app.Status)
	Offer(s, app.Runs)
	Offer(s, app.Cost)
	Offer(s, app.Stats)
	Offer(s, app.Feed)
	s.Mux.HandleFunc("GET /api/v1/trace", s.trace)
}

// Offer adds the route of one reading.
func Offer[T any](s *Server, reading app.Reading[T]) {
	polled := new(polls)
	s.Mux.HandleFunc("GET /api/v1/"+reading.Name, func(w http.ResponseWriter, r *http.Request) {
		q := Parameters(r)
		text, err := polled.answer(r.Context(), q.Encode(), func(ctx context.Context) ([]byte, error) {
			result, err := reading.Read(ctx, s.App, q)
			if err != nil {
				return nil, err
			}
			return json.Marshal(result)
		})
		if err != nil {
			Fail(w, err)
			return
		}
		writeJSON(w, http.StatusOK, text)
	})
}

// Parameters are a request's query, in which a switch needs no value.
func Parameters(r *http.Request) url.Values {
	q := r.URL.Query()
	for _, name := range []string{"all", "everywhere", "active", "requests"} {
		if q.Has(name) && q.Get(name) == "" {
			q.Set(name, "true")
		}
	}
	return q
}

// WriteJSON writes JSON.
func WriteJSON(w http.ResponseWriter, code int, result any) {
	text, err := json.Marshal(result)
	if err != nil {
		Fail(w, err)
		return
	}
	writeJSON(w, code, text)
}

func writeJSON(w http.ResponseWriter, code int, text []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	_, _ = w.Write(text) // The client has left.
}

// WriteError answers with a reason.
func WriteError(w http.ResponseWriter, code int, reason string) {
	WriteJSON(w, code, app.Failure{Error: reason})
}

// Fail answers with the error of a reading.
func Fail(w http.ResponseWriter, err error) {
	code := http.StatusServiceUnavailable
	switch {
	case app.IsUsage(err):
		code = http.StatusBadRequest
	case errors.Is(err, query.ErrNotFound):
		code = http.StatusNotFound
	}
	WriteError(w, code, err.Error())
}

func (s *Server) trace(w http.ResponseWriter, r *http.Request) {
	trace, err := s.App.Trace(r.Context(), Parameters(r))
	if err != nil {
		Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	if strings.HasSuffix(trace.Name, ".json") {
		w.Header().Set("Content-Type", "application/json")
	}
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": trace.Name}))
	w.Header().Set("Trailer", app.CollectedTrailer)
	collected, err := trace.Write(w)
	if err != nil {
		s.Log.Warn("cannot finish a trace", "error", err)
		panic(http.ErrAbortHandler) // So that the client does not take a part for the whole.
	}
	w.Header().Set(app.CollectedTrailer, collected.Trailer())
}
