package collector

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"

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

	from := c.originOf(r)
	rejection, err := c.storeHooks(r.Context(), hooks, body, from, func(host string) bool { return c.isHere(from.sender, host) })
	if rejection != nil {
		http.Error(w, rejection.Error(), http.StatusBadRequest)
	} else if err != nil {
		http.Error(w, "cannot write to the store: "+err.Error(), http.StatusServiceUnavailable)
	}
}

// RecordHooks stores a JSON list of payloads, which this machine has made for the hooks of a CLI.
func (c *Collector) RecordHooks(ctx context.Context, cli string, payloads []byte) error {
	i := slices.IndexFunc(producers, func(p producer.Producer) bool { return p.Name == cli && p.Hooks != nil })
	if i < 0 {
		return fmt.Errorf("%q has no hooks", cli)
	}
	return errors.Join(c.storeHooks(ctx, producers[i].Hooks, payloads, c.ownOrigin(), func(string) bool { return true }))
}

// storeHooks stores all of the payloads, or none and says what is wrong with one.
func (c *Collector) storeHooks(
	ctx context.Context, hooks *producer.Source, payloads []byte, from origin, isHere func(host string) bool,
) (rejection, err error) {
	batch := c.newBatch()
	defer release(batch)
	batch.Reader = hooks.Name
	batch.Version = hooks.Version
	parser := hooks.NewParser("")
	for _, payload := range elements(rawjson.Parse(string(payloads))) {
		parser.Parse(payload, batch.Writer(fact.FromHook))
	}

	batch.Locate(new(emit.Places), isHere)
	if batch.Rejection != nil {
		return batch.Rejection, nil
	}
	return nil, c.commits.commit(ctx, c.received(from, "hooks", hooks.Name, batch))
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
			By:     a.By,
		})
	}
	return errors.Join(batch.Rejection, c.commits.commit(ctx, c.received(c.ownOrigin(), "actions", "", batch)))
}
