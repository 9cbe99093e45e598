package collector

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer/claude"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
)

const maxHooks = 1 << 20 // Bytes of one request.

// RegisterHooks adds the route to which hmz's hook sends.
func (c *Collector) RegisterHooks(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/hooks/claude", c.serveHooks)
}

// serveHooks stores a JSON list of Claude Code's hook payloads, oldest first.
func (c *Collector) serveHooks(w http.ResponseWriter, r *http.Request) {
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
	out := c.newOut()
	reader := claude.Hooks.NewReader("")
	defer release(out)
	out.Version = claude.Hooks.Version
	for _, payload := range elements(rawjson.NodeOf(string(body))) {
		reader.Read(payload.Copy().Parse(), out)
	}
	if out.Refusal != nil {
		http.Error(w, out.Refusal.Error(), http.StatusBadRequest)
	} else if err := c.keep(r.Context(), out); err != nil {
		http.Error(w, "cannot write to the store: "+err.Error(), http.StatusServiceUnavailable)
	}
}

// Record stores facts that hmz itself states, masked as an agent's are.
func (c *Collector) Record(ctx context.Context, facts ...fact.Fact) error {
	out := c.newOut()
	defer release(out)
	out.Source = fact.FromLog
	out.Version = dialectsVersion
	for i := range facts {
		out.Add(&facts[i])
	}
	return errors.Join(out.Refusal, c.keep(ctx, out))
}

func (c *Collector) keep(ctx context.Context, out *emit.Out) error {
	return c.commits.commit(ctx, storage.Pack(out.Facts))
}
