package collector

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// firstReservation is the most bytes that are reserved for a body before any has arrived.
const firstReservation = 256 << 10

// withBody reads a request's body, within the limits of memory and time, and passes it to use. It is valid until that returns.
func (c *Collector) withBody(w http.ResponseWriter, r *http.Request, from origin, use func([]byte) *requestError) *requestError {
	if r.ContentLength > maxRequest {
		return new(tooLarge)
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout)) // Not every writer has one.
	body := io.Reader(r.Body)
	limit := int(r.ContentLength)
	switch coding := strings.ToLower(r.Header.Get("Content-Encoding")); coding {
	case "", "identity":
	case "gzip":
		inflated, err := gzip.NewReader(body)
		if err != nil {
			return &requestError{http.StatusBadRequest, "the body is not gzip: " + err.Error()}
		}
		body = inflated
		limit = -1
	default:
		return &requestError{http.StatusUnsupportedMediaType, "Content-Encoding must be gzip or absent, not " + coding}
	}
	if limit < 0 {
		limit = maxRequest
	}

	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		buffer.Reset()
		if buffer.Cap() <= 16*firstReservation {
			buffers.Put(buffer)
		}
	}()
	// Memory is reserved before the bytes are read, and doubled while more keep coming. A slow sender so holds little.
	reserved := c.limiter.open(from.account)
	defer reserved.release()
	for size := min(limit, firstReservation); ; size = min(2*size+1, limit) {
		if failure := reserved.resize(r.Context(), size); failure != nil {
			return failure
		}
		missing := size + 1 - buffer.Len()
		buffer.Grow(missing + bytes.MinRead)
		switch _, err := io.CopyN(buffer, body, int64(missing)); {
		case errors.Is(err, io.EOF):
			return use(buffer.Bytes())
		case errors.Is(err, os.ErrDeadlineExceeded):
			return new(tooSlow)
		case err != nil:
			return &requestError{http.StatusBadRequest, "cannot read the body: " + err.Error()}
		case size == limit:
			return new(tooLarge)
		}
	}
}
