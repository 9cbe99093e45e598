package query

import (
	"context"
	"sync"

	"github.com/hmz/hmz/internal/pricing"
)

// refresher lets the queries that arrive together share one refresh.
type refresher struct {
	refreshMu sync.Mutex // Held during a refresh.
	mutex     sync.Mutex // Guards next.
	next      *round
}

type round struct {
	catalog *pricing.Catalog
	done    chan struct{}
	active  *overlay
	err     error
}

// withRefreshLock calls a function with refreshMu held.
func (f *refresher) withRefreshLock(do func()) {
	f.refreshMu.Lock()
	defer f.refreshMu.Unlock()
	do()
}

// ensure returns after a refresh that began after the call.
func (f *refresher) ensure(
	ctx context.Context, catalog *pricing.Catalog, refresh func(context.Context, *pricing.Catalog) (*overlay, error),
) (*overlay, error) {
	f.mutex.Lock()
	r := f.next
	leads := false
	if r == nil || r.catalog != catalog {
		r = &round{catalog: catalog, done: make(chan struct{})}
		leads = true
		f.next = r
	}
	f.mutex.Unlock()
	if leads {
		go func() {
			f.refreshMu.Lock()
			defer f.refreshMu.Unlock()
			f.mutex.Lock()
			if f.next == r {
				f.next = nil
			}
			f.mutex.Unlock()
			// The others must not fail because the first has left.
			r.active, r.err = refresh(context.WithoutCancel(ctx), catalog)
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
