package web

import (
	"io"
	"net/http"
	"time"

	"github.com/hmz/hmz/internal/server"
)

// keepAlive is short enough that proxies do not take the stream for dead.
const keepAlive = 20 * time.Second

// streamChanges sends an event at once, and then whenever the store has changed.
// Events hold nothing: the page reads again, so it loses nothing by missing one.
func streamChanges(s *server.Server, w http.ResponseWriter, r *http.Request) {
	const changed = "data: changed\n\n"
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // For nginx.
	changes := s.App.Changes(r.Context())
	stream := http.NewResponseController(w)
	for next := changed; ; {
		if _, err := io.WriteString(w, next); err != nil || stream.Flush() != nil {
			return
		}
		select {
		case <-changes:
			next = changed
		case <-time.After(keepAlive):
			next = ":\n\n"
		case <-r.Context().Done():
			return
		case <-s.Stopping():
			return
		}
	}
}
