package web

import (
	"encoding/json"
	"net/http"

	"github.com/hmz/hmz/internal/access"
)

// serveViewer tells the page whose it is. Every view waits for this, so it reads no work.
func serveViewer(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(access.Of(r.Context())) // It fails only if the browser has left.
}
