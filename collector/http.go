package collector

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/hmz/hmz/collector/internal/otlp"
)

// ContentHeader, with the value none, has a request stored without its text.
const ContentHeader = "X-Hmz-Content"

// RegisterHTTP adds the routes of OTLP/HTTP.
func (c *Collector) RegisterHTTP(mux *http.ServeMux) {
	for _, signal := range otlp.Signals {
		mux.HandleFunc("/v1/"+string(signal), func(w http.ResponseWriter, r *http.Request) { c.serve(signal, w, r) })
	}
}

func encodingOf(contentType string) otlp.Encoding {
	media, _, _ := mime.ParseMediaType(contentType) // A malformed type is an unsupported one.
	return otlp.Encoding(strings.Replace(media, "application/protobuf", string(otlp.Protobuf), 1))
}

func (c *Collector) serve(signal otlp.Signal, w http.ResponseWriter, r *http.Request) {
	encoding := encodingOf(r.Header.Get("Content-Type"))
	var stored exportResult
	var failure *requestError
	switch {
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		failure = &requestError{http.StatusMethodNotAllowed, "OTLP is sent with POST"}
	case encoding != otlp.Protobuf && encoding != otlp.JSON:
		failure = &requestError{
			http.StatusUnsupportedMediaType, "Content-Type must be application/x-protobuf or application/json",
		}
	default:
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout)) // Not every writer has one.
		stored, failure = c.receiveBody(signal, encoding, r)
	}
	c.health.count(stored, failure)
	marshal := proto.Marshal
	reply := stored.protobuf()
	if encoding != otlp.Protobuf {
		encoding = otlp.JSON
		marshal = protojson.Marshal
		reply = stored.json(signal)
	}
	w.Header().Set("Content-Type", string(encoding))
	if failure != nil {
		reply, _ = marshal(failure.status().Proto()) // Only invalid UTF-8 could fail it.
		if failure.isTemporary() {
			w.Header().Set("Retry-After", strconv.Itoa(int(retryAfter.Seconds())))
		}
		w.WriteHeader(failure.code)
	}
	_, _ = w.Write(reply) // A client that has left will send the request again.
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// unknownSize is the bytes first reserved for a body that is chunked or compressed.
const unknownSize = 256 << 10

func (c *Collector) receiveBody(
	signal otlp.Signal, encoding otlp.Encoding, r *http.Request,
) (exportResult, *requestError) {
	if r.ContentLength > maxRequest {
		return exportResult{}, new(tooLarge)
	}
	body := io.Reader(r.Body)
	size := int(r.ContentLength)
	switch coding := strings.ToLower(r.Header.Get("Content-Encoding")); coding {
	case "", "identity":
	case "gzip":
		inflated, err := gzip.NewReader(body)
		if err != nil {
			return exportResult{}, &requestError{http.StatusBadRequest, "the body is not gzip: " + err.Error()}
		}
		body = inflated
		size = -1
	default:
		reason := "Content-Encoding must be gzip or absent, not " + coding
		return exportResult{}, &requestError{http.StatusUnsupportedMediaType, reason}
	}
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		buffer.Reset()
		if buffer.Cap() <= 16*unknownSize {
			buffers.Put(buffer)
		}
	}()
	if size < 0 {
		size = unknownSize
	}
	// Memory is reserved before the bytes are read, and doubled while more keep coming.
	reserved := reservation{limiter: c.limiter}
	defer reserved.release()
	for {
		if failure := reserved.resize(r.Context(), size); failure != nil {
			return exportResult{}, failure
		}
		missing := size + 1 - buffer.Len()
		buffer.Grow(missing + bytes.MinRead)
		switch _, err := io.CopyN(buffer, body, int64(missing)); {
		case errors.Is(err, io.EOF):
			return c.receive(r.Context(), export{
				signal:    signal,
				encoding:  encoding,
				body:      buffer.Bytes(),
				from:      senderOf(r),
				noContent: r.Header.Get(ContentHeader) == "none",
			})
		case errors.Is(err, os.ErrDeadlineExceeded):
			return exportResult{}, new(tooSlow)
		case err != nil:
			return exportResult{}, &requestError{http.StatusBadRequest, "cannot read the body: " + err.Error()}
		case size == maxRequest:
			return exportResult{}, new(tooLarge)
		}
		size = min(2*size+1, maxRequest)
	}
}
