package web

import (
	"io"
	"net/http"
	"time"
)

// keepAlive is short enough that proxies do not take the stream for dead.
const keepAlive = 20 * time.Second

// streamChanges sends an event at once, and then whenever the store has changed.
// Events hold nothing: the page reads again, so it loses nothing by missing one.
func streamChanges(w http.ResponseWriter, r *http.Request, shared *watch, stopping <-chan struct{}) {
	const changed = "data: changed\n\n"
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // For nginx.
	changes, leave := shared.join()
	defer leave()
	stream := http.NewResponseController(w)
	next := changed
	for {
		if _, err := io.WriteString(w, next); err != nil {
			return
		}
		if err := stream.Flush(); err != nil {
			return
		}
		select {
		case <-changes:
			next = changed
		case <-time.After(keepAlive):
			next = ":\n\n"
		case <-r.Context().Done():
			return
		case <-stopping:
			return
		}
	}
}
