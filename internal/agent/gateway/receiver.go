// Package gateway delivers what this machine's agents report: to the local server, or
// straight to the store.
package gateway

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
)

// requestTimeout is how long a server has to take a request.
const requestTimeout = 10 * time.Second

// A Store is this machine's store, open in this process.
type Store struct {
	Collector *collector.Collector
	Service   api.Service
	Close     func() error
}

// An Opener opens the Store. A Receiver calls it only when it needs one.
type Opener func(context.Context) (*Store, error)

// A Receiver delivers to this data folder's server whenever that takes the request, and else to the store.
type Receiver struct {
	settings *config.Reloader
	server   *http.Client
	open     Opener

	mu    sync.Mutex // Guards the two below.
	store *Store
	mux   *http.ServeMux
}

// New makes a receiver, which is to be closed.
func New(settings *config.Reloader, open Opener) *Receiver {
	return &Receiver{settings: settings, server: datadir.Client(settings.Current().Home), open: open}
}

// Store opens the store, once.
func (r *Receiver) Store(ctx context.Context) (*Store, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.store != nil {
		return r.store, nil
	}
	store, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	r.store = store
	r.mux = http.NewServeMux()
	store.Collector.RegisterHTTP(r.mux)
	store.Collector.RegisterHooks(r.mux)
	return store, nil
}

// Close closes the store, if it was opened.
func (r *Receiver) Close() error {
	r.server.CloseIdleConnections()
	if r.store == nil {
		return nil
	}
	return r.store.Close()
}

// Record is a relay.Sink.
func (r *Receiver) Record(ctx context.Context, request *relay.Request) (*relay.Answer, error) {
	keepsText := r.settings.Current().KeepsText()
	return r.Post(ctx, "/v1/"+request.Signal, headersFor(request, keepsText), request.Body)
}

// Post delivers a body as it is to one of the collector's routes.
func (r *Receiver) Post(ctx context.Context, path string, header http.Header, body []byte) (*relay.Answer, error) {
	if answer := r.postToServer(ctx, path, header, body); answer != nil {
		return answer, nil
	}
	if _, err := r.Store(ctx); err != nil {
		return nil, err
	}
	return callHandler(ctx, r.mux, path, header, body)
}

// postToServer returns nil unless the server took the request, or found a fault in it.
func (r *Receiver) postToServer(ctx context.Context, path string, header http.Header, body []byte) *relay.Answer {
	s := r.settings.Current()
	address := datadir.Server(s.Home)
	if address == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout/4) // The agent is waiting, and the store is at hand.
	defer cancel()
	answer, err := relay.Post(ctx, r.server, address+path, withSettings(header, s), body)
	if err != nil {
		return nil
	}
	isBadRequest := answer.Code == http.StatusBadRequest || answer.Code == http.StatusRequestEntityTooLarge
	if !answer.OK() && !isBadRequest {
		return nil
	}
	return answer
}

// headersFor returns the only headers that this machine's collector needs. The agent's others
// may be another collector's credentials.
func headersFor(request *relay.Request, keepsText bool) http.Header {
	kept := http.Header{}
	for _, name := range []string{"Content-Type", "Content-Encoding"} {
		if value := request.Header.Get(name); value != "" {
			kept.Set(name, value)
		}
	}
	if !keepsText { // A server has settings of its own.
		kept.Set(collector.ContentHeader, "none")
	}
	return kept
}

func withSettings(header http.Header, s *config.Settings) http.Header {
	header = header.Clone()
	if s.Token != "" {
		header.Set("Authorization", "Bearer "+s.Token)
	}
	if s.Server != "" {
		header.Set(collector.ServerHeader, s.ServerURL())
	}
	return header
}

// callHandler posts to a handler within this process.
func callHandler(
	ctx context.Context, handler http.Handler, path string, header http.Header, body []byte,
) (*relay.Answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	answer := &relay.Answer{Code: http.StatusOK, Header: http.Header{}}
	handler.ServeHTTP(answerWriter{answer}, request)
	return answer, nil
}

// An answerWriter is an http.ResponseWriter that fills in an answer.
type answerWriter struct{ answer *relay.Answer }

func (w answerWriter) Header() http.Header  { return w.answer.Header }
func (w answerWriter) WriteHeader(code int) { w.answer.Code = code }

func (w answerWriter) Write(body []byte) (int, error) {
	w.answer.Body = append(w.answer.Body, body...)
	return len(body), nil
}
