package query

import (
	"context"
	"sync"

	"github.com/hmz/hmz/internal/pricing"
)

// freshness lets the readings that arrive together share one refresh.
type freshness struct {
	turn  sync.Mutex // Held during a refresh.
	mutex sync.Mutex // Guards next.
	next  *round
}

type round struct {
	book   *pricing.Catalog
	done   chan struct{}
	active *overlay
	err    error
}

// alone runs a function while no refresh does.
func (f *freshness) alone(do func()) {
	f.turn.Lock()
	defer f.turn.Unlock()
	do()
}

// ensure returns after a refresh that began after the call.
func (f *freshness) ensure(ctx context.Context, book *pricing.Catalog, refresh func(context.Context, *pricing.Catalog) (*overlay, error)) (*overlay, error) {
	f.mutex.Lock()
	r := f.next
	leads := false
	if r == nil || r.book != book {
		r = &round{book: book, done: make(chan struct{})}
		leads = true
		f.next = r
	}
	f.mutex.Unlock()
	if leads {
		go func() {
			f.turn.Lock()
			defer f.turn.Unlock()
			f.mutex.Lock()
			if f.next == r {
				f.next = nil
			}
			f.mutex.Unlock()
			// The others must not fail because the first has left.
			r.active, r.err = refresh(context.WithoutCancel(ctx), book)
			close(r.done)
		}()
	}
	select {
	case <-r.done:
		return r.active, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
