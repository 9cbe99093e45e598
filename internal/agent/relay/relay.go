// Package relay passes OTLP requests on, unchanged, to the collector that an agent
// reported to before hmz stood between them.
package relay

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/grpc/status"
)

// Signals are those of OTLP, as they are named in a URL.
var Signals = []string{"traces", "logs", "metrics"}

// A Route names, by signal, the collectors that requests are passed on to.
type Route map[string]Target

// A Target is where one signal goes.
type Target struct {
	URL string `json:"url"` // With its path, of which gRPC makes no use.
	// GRPC says that it takes only gRPC. Otherwise a request goes on by the protocol that it came by.
	GRPC bool `json:"grpc,omitempty"`

	// These name PEM files.
	Authority   string `json:"authority,omitempty"`
	Certificate string `json:"certificate,omitempty"`
	Key         string `json:"key,omitempty"`
}

// String lists the collectors, without the credentials and paths that their URLs may have.
func (r Route) String() string {
	var origins []string
	for _, target := range r {
		origins = append(origins, target.origin())
	}
	slices.Sort(origins)
	return strings.Join(slices.Compact(origins), " and ")
}

func (t Target) origin() string {
	u, err := url.Parse(t.URL)
	if err != nil {
		return "an address that is not a URL"
	}
	return u.Scheme + "://" + u.Host
}

// A Request is an export request as an agent sent it.
type Request struct {
	Signal string
	Header http.Header
	Body   []byte
	GRPC   bool // It came by gRPC.
}

// An Answer is a collector's, in the terms of OTLP/HTTP.
type Answer struct {
	Code   int
	Header http.Header
	Body   []byte

	status *status.Status // Set if it came by gRPC.
}

// A Sink takes requests. It fails only if it got no answer.
type Sink func(context.Context, *Request) (*Answer, error)

// MaxBody is the size of the largest request, also after inflating.
const MaxBody = 64 << 20

// Inflated is the body without its compression.
func (r *Request) Inflated() ([]byte, error) {
	if !strings.EqualFold(r.Header.Get("Content-Encoding"), "gzip") {
		return r.Body, nil
	}
	inflating, err := gzip.NewReader(bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(http.MaxBytesReader(nil, inflating, MaxBody))
}

// Refusal is an answer that says why a request was not taken.
func Refusal(code int, reason error) *Answer {
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}}
	if code == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	return &Answer{Code: code, Header: header, Body: []byte(reason.Error())}
}

// OK reports whether the request was taken.
func (a *Answer) OK() bool { return a.Code/100 == 2 }

// A Fork has each request recorded, and passes it on along a route.
type Fork struct {
	Record Sink
	Route  Route
	Client *Client
	// Warn is told of each request that one of the two did not take.
	Warn func(error)
}

// Take records a request and relays it. It answers as the other collector did, so that the agent
// retries just as it would without hmz. A repeated request counts once in hmz.
func (f *Fork) Take(ctx context.Context, r *Request) *Answer {
	recorded := make(chan *Answer, 1)
	go func() {
		answer, err := f.Record(context.WithoutCancel(ctx), r)
		recorded <- f.checkAnswer("hmz", answer, err)
	}()
	target, relayed := f.Route[r.Signal]
	if !relayed {
		return <-recorded
	}
	// The request goes on even if the agent exits without waiting, as it would without hmz.
	answer, err := f.Client.Send(context.WithoutCancel(ctx), target, r)
	answer = f.checkAnswer(target.origin(), answer, err)
	<-recorded
	return answer
}

// checkAnswer warns of a request that was not taken, and turns an error into an answer that asks for a retry.
func (f *Fork) checkAnswer(who string, answer *Answer, err error) *Answer {
	if err != nil {
		err = fmt.Errorf("some telemetry did not reach %s: %w", who, err)
		f.Warn(err)
		return Refusal(http.StatusServiceUnavailable, err)
	}
	if !answer.OK() {
		f.Warn(fmt.Errorf("%s answered some telemetry with %d %s", who, answer.Code, http.StatusText(answer.Code)))
	}
	return answer
}
