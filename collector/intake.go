package collector

import (
	"context"
	"net/http"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	maxRequest = 64 << 20 // Bytes, after inflating.
	maxQueue   = 96 << 20 // Bytes of all the requests in hand.
	minRoom    = 32 << 10 // What any request counts as.
	retryAfter = time.Second
	// patience is how long a request may take to arrive, since it holds room meanwhile.
	patience = 30 * time.Second
)

var (
	tooLarge = refusal{http.StatusRequestEntityTooLarge, "the request is larger than 64 MiB"}
	tooSlow  = refusal{http.StatusServiceUnavailable, "the request took too long to arrive"}
)

// intake bounds the memory of the requests that are being read, decoded or committed.
type intake struct {
	bytes    *semaphore.Weighted
	decoders chan struct{} // Facts can be larger than the bytes that they came from.
	health   *health
}

func newIntake(h *health) *intake {
	return &intake{semaphore.NewWeighted(maxQueue), make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)), h}
}

// A room is the share of the intake that one request holds.
type room struct {
	*intake
	size int64
}

// resize waits briefly if the room has to grow.
func (r *room) resize(ctx context.Context, size int) *refusal {
	growth := int64(max(size, minRoom)) - r.size
	if growth > 0 && !r.bytes.TryAcquire(growth) {
		ctx, cancel := context.WithTimeout(ctx, 2*retryAfter)
		defer cancel()
		if r.bytes.Acquire(ctx, growth) != nil {
			return &refusal{http.StatusServiceUnavailable, "hmz is overloaded"}
		}
	}
	r.grown(growth)
	return nil
}

func (r *room) leave() { r.grown(-r.size) }

func (r *room) grown(by int64) {
	r.size += by
	r.health.change(func(h *Health) { h.Queue += by })
	if by < 0 {
		r.bytes.Release(-by)
	}
}
