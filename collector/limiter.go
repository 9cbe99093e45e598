package collector

import (
	"context"
	"net/http"
	"runtime"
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

// limiter bounds the memory of the requests that are being read, decoded or committed.
type limiter struct {
	bytes    *semaphore.Weighted
	decoders chan struct{} // Slots for decoding, since facts can be larger than the bytes that they came from.
	health   *health
}

func newLimiter(h *health) *limiter {
	return &limiter{
		bytes:    semaphore.NewWeighted(maxQueue),
		decoders: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)),
		health:   h,
	}
}

// A reservation is the bytes of the limiter that one request holds.
type reservation struct {
	*limiter
	size int64
}

// resize waits briefly if the reservation has to grow.
func (r *reservation) resize(ctx context.Context, size int) *requestError {
	growth := int64(max(size, minReservation)) - r.size
	if growth > 0 && !r.bytes.TryAcquire(growth) {
		ctx, cancel := context.WithTimeout(ctx, 2*retryAfter)
		defer cancel()
		if r.bytes.Acquire(ctx, growth) != nil {
			return &requestError{http.StatusServiceUnavailable, "hmz is overloaded"}
		}
	}
	r.account(growth)
	return nil
}

func (r *reservation) release() { r.account(-r.size) }

func (r *reservation) account(by int64) {
	r.size += by
	r.health.change(func(h *Health) { h.Queue += by })
	if by < 0 {
		r.bytes.Release(-by)
	}
}
