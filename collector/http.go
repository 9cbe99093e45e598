package collector

import (
	"mime"
	"net/http"
	"strconv"
	"strings"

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
		request := export{signal: signal, encoding: encoding, from: c.originOf(r), noContent: r.Header.Get(ContentHeader) == "none"}
		failure = c.withBody(w, r, request.from, func(body []byte) (failure *requestError) {
			request.body = body
			stored, failure = c.receive(r.Context(), request)
			return failure
		})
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

// ToProtobuf converts an OTLP export request from JSON.
func ToProtobuf(signal string, body []byte) ([]byte, error) {
	return otlp.ToProtobuf(otlp.Signal(signal), body)
}
