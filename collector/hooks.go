package collector

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"mime"
	"net/http"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

const maxHooks = 1 << 20 // Bytes of one request.

// RegisterHooks adds the routes to which hmz's hook sends, such as /v1/hooks/claude.
func (c *Collector) RegisterHooks(mux *http.ServeMux) {
	for _, p := range producers {
		if p.Hooks == nil {
			continue
		}
		mux.HandleFunc("POST /v1/hooks/"+p.Name, func(w http.ResponseWriter, r *http.Request) {
			c.serveHooks(p.Hooks, w, r)
		})
	}
}

// serveHooks stores a JSON list of hook payloads, oldest first.
func (c *Collector) serveHooks(hooks *producer.Source, w http.ResponseWriter, r *http.Request) {
	// A page on another site cannot send this type without asking first.
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != "application/json" {
		http.Error(w, "Content-Type must be application/json", http.StatusUnsupportedMediaType)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxHooks))
	if errors.As(err, new(*http.MaxBytesError)) {
		http.Error(w, "the request is larger than 1 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	if _, fault := rawjson.Check(string(body)); err != nil || fault != nil {
		http.Error(w, "cannot read the body: "+cmp.Or(err, fault).Error(), http.StatusBadRequest)
		return
	}

	batch := c.newBatch()
	defer release(batch)
	batch.Reader = hooks.Name
	batch.Version = hooks.Version
	parser := hooks.NewParser("")
	for _, payload := range elements(rawjson.Parse(string(body))) {
		parser.Parse(payload, batch.Writer(fact.FromHook))
	}

	batch.Locate(new(emit.Places), func(host string) bool { return c.isHere(senderOf(r), host) })
	if batch.Rejection != nil {
		http.Error(w, batch.Rejection.Error(), http.StatusBadRequest)
	} else if err := c.commits.commit(r.Context(), c.received("hooks", hooks.Name, batch)); err != nil {
		http.Error(w, "cannot write to the store: "+err.Error(), http.StatusServiceUnavailable)
	}
}

// Record puts actions on their sessions' timelines, with their text masked as an agent's is.
func (c *Collector) Record(ctx context.Context, actions []Action) error {
	batch := c.newBatch()
	defer release(batch)
	batch.Reader = otlpReader
	batch.Version = dialectsVersion
	for _, a := range actions {
		batch.Writer(fact.FromLog).In(a.Session).Action(emit.Action{
			ID:     rand.Text(),
			At:     model.Time(a.At.UnixNano()),
			Name:   a.Name,
			Result: a.Result,
			Text:   a.Text,
			Error:  a.Failure,
		})
	}
	return errors.Join(batch.Rejection, c.commits.commit(ctx, c.received("actions", "", batch)))
}
