package collector

import (
	"context"
	"net/http"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	maxRequest     = 64 << 20 // Bytes, after inflating.
	maxQueue       = 96 << 20 // Bytes of all the requests in hand.
	minReservation = 32 << 10 // What any request counts as.
	retryAfter     = time.Second
	// readTimeout is how long a request may take to arrive, since it holds memory meanwhile.
	readTimeout = 30 * time.Second
)

var (
	tooLarge = requestError{http.StatusRequestEntityTooLarge, "the request is larger than 64 MiB"}
	tooSlow  = requestError{http.StatusServiceUnavailable, "the request took too long to arrive"}
)

// limiter bounds the memory of the requests that are being read, decoded or committed. No one user or remote
// address holds more than maxRequest of it, which leaves the rest to the others.
type limiter struct {
	bytes    *semaphore.Weighted
	decoders chan struct{} // Slots for decoding, since facts can be larger than the bytes that they came from.
	health   *health

	mu     sync.Mutex        // Guards shares, and the count of each.
	shares map[string]*share // Of the accounts that have requests in hand.
}

type share struct {
	bytes    *semaphore.Weighted
	requests int
}

func newLimiter(h *health) *limiter {
	return &limiter{
		bytes:    semaphore.NewWeighted(maxQueue),
		decoders: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)),
		health:   h,
		shares:   map[string]*share{},
	}
}

// A reservation is the bytes of the limiter that one request holds.
type reservation struct {
	*limiter
	account string
	pools   []*semaphore.Weighted // The account's share, if it has one, and then all of the memory.
	size    int64
}

// open begins an empty reservation, which is to be released. The empty account may take all of the memory.
func (l *limiter) open(account string) *reservation {
	r := &reservation{limiter: l, account: account}
	if account != "" {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.shares[account] == nil {
			l.shares[account] = &share{bytes: semaphore.NewWeighted(maxRequest)}
		}
		l.shares[account].requests++
		r.pools = append(r.pools, l.shares[account].bytes)
	}
	r.pools = append(r.pools, l.bytes)
	return r
}

// resize waits briefly if the reservation has to grow.
func (r *reservation) resize(ctx context.Context, size int) *requestError {
	growth := int64(max(size, minReservation)) - r.size
	if growth <= 0 {
		r.shrink(-growth)
		return nil
	}
	for i, pool := range r.pools {
		if !acquire(ctx, pool, growth) {
			for _, taken := range r.pools[:i] {
				taken.Release(growth)
			}
			return &requestError{http.StatusServiceUnavailable, "hmz is overloaded"}
		}
	}
	r.note(growth)
	return nil
}

func acquire(ctx context.Context, pool *semaphore.Weighted, bytes int64) bool {
	if pool.TryAcquire(bytes) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, 2*retryAfter)
	defer cancel()
	return pool.Acquire(ctx, bytes) == nil
}

func (r *reservation) shrink(by int64) {
	for _, pool := range r.pools {
		pool.Release(by)
	}
	r.note(-by)
}

func (r *reservation) note(growth int64) {
	r.size += growth
	r.health.change(func(h *Health) { h.Queue += growth })
}

func (r *reservation) release() {
	r.shrink(r.size)
	if r.account == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shares[r.account].requests--
	if r.shares[r.account].requests == 0 {
		delete(r.shares, r.account)
	}
}
