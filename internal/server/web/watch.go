package web

import (
	"context"
	"sync"

	"github.com/hmz/hmz/internal/api"
)

// A watch tells the open pages of changes. It polls the service once for all of them, and not
// at all while none is open.
type watch struct {
	service api.Service

	mu    sync.Mutex
	pages map[chan struct{}]bool
	stop  context.CancelFunc // Ends the polling.
}

func newWatch(service api.Service) *watch {
	return &watch{service: service, pages: map[chan struct{}]bool{}}
}

// join signals each later change, until leave is called. Signals that are not taken in time become one.
func (w *watch) join() (changes <-chan struct{}, leave func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pages) == 0 {
		ctx, stop := context.WithCancel(context.Background())
		w.stop = stop
		go w.forward(ctx, api.Changes(ctx, w.service))
	}
	page := make(chan struct{}, 1)
	w.pages[page] = true
	return page, func() { w.leave(page) }
}

func (w *watch) leave(page chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.pages, page)
	if len(w.pages) == 0 {
		w.stop()
	}
}

func (w *watch) forward(ctx context.Context, changes <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-changes:
			w.signal()
		}
	}
}

func (w *watch) signal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for page := range w.pages {
		select {
		case page <- struct{}{}:
		default:
		}
	}
}
