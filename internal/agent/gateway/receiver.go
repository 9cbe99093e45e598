// Package gateway takes what this machine's agents report to where it is to be stored.
package gateway

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
)

// answerTime is how long a server has to take a request.
const answerTime = 10 * time.Second

// A Receiver delivers to the server that the settings name. With none named, it delivers
// to this data folder's server whenever that takes the request, and else to the store.
type Receiver struct {
	settings *config.Reloader
	team     *team
	server   *http.Client

	mutex sync.Mutex // Guards the two below.
	app   *app.App
	mux   *http.ServeMux
}

// New makes a receiver, which is to be closed. It fails only for a server that is not a URL.
func New(s *config.Settings) (*Receiver, error) {
	r := &Receiver{settings: config.NewReloader(s), server: datadir.Client(s.Home)}
	if s.Server == "" {
		return r, nil
	}
	address, err := Named(s)
	r.team = &team{address: address, token: s.Token}
	return r, err
}

// App opens the store, once. It is nil if the settings name a server.
func (r *Receiver) App(ctx context.Context) (*app.App, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.app != nil || r.team != nil {
		return r.app, nil
	}
	a, err := app.Connect(ctx, r.settings.Current())
	if err != nil {
		return nil, err
	}
	r.app = a
	r.mux = http.NewServeMux()
	a.Collector.RegisterHTTP(r.mux)
	a.Collector.RegisterHooks(r.mux)
	return a, nil
}

// Close closes the store, if it was opened.
func (r *Receiver) Close() error {
	r.server.CloseIdleConnections()
	if r.app == nil {
		return nil
	}
	return r.app.Close()
}

// Record is a relay.Sink.
func (r *Receiver) Record(ctx context.Context, request *relay.Request) (*relay.Answer, error) {
	keepsText := r.settings.Current().KeepsText()
	if r.team != nil {
		return r.team.record(ctx, request, keepsText)
	}
	return r.Post(ctx, "/v1/"+request.Signal, headersFor(request, keepsText), request.Body)
}

// Post delivers a body as it is to one of the collector's routes.
func (r *Receiver) Post(ctx context.Context, path string, header http.Header, body []byte) (*relay.Answer, error) {
	if r.team != nil {
		return r.team.post(ctx, path, header, body)
	}
	if answer := r.postToServer(ctx, path, header, body); answer != nil {
		return answer, nil
	}
	if _, err := r.App(ctx); err != nil {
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
	ctx, cancel := context.WithTimeout(ctx, answerTime/4) // The agent is waiting, and the store is at hand.
	defer cancel()
	answer, err := relay.Post(ctx, r.server, address+path, withToken(header, s.Token), body)
	if err != nil || !answer.OK() && answer.Code != http.StatusBadRequest && answer.Code != http.StatusRequestEntityTooLarge {
		return nil
	}
	return answer
}

// headersFor are all that this machine's collector needs. The agent's others may be another collector's credentials.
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

func withToken(header http.Header, token string) http.Header {
	header = header.Clone()
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return header
}

// callHandler posts to a handler within this process.
func callHandler(ctx context.Context, handler http.Handler, path string, header http.Header, body []byte) (*relay.Answer, error) {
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
