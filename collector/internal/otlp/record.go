// Package otlp decodes OTLP and is the seam between the collector and the
// dialects that producers speak in it.
//
// Protobuf is read in place, field by field, and not through the generated OTLP types. That takes
// less time, and no memory in proportion to the request: BenchmarkDecode reads the same request
// with each. JSON is first converted to protobuf by the generated types.
package otlp

import (
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/model"
)

// A Dialect reads one producer's telemetry. Each function, if set, reports
// whether it has dealt with the record. One that has not may have translated it
// for the dialects after it.
type Dialect struct {
	Span, Log, Point func(*Record, emit.Writer) bool
	// Priority puts a dialect before those that have less, whatever their order.
	Priority int
}

// A Record is a span, a log record or a metric point. It is valid during a call.
type Record struct {
	Attributes
	Resource Attributes
	Name     string
	Scope    string
	Service  string

	Trace  string
	Span   string // The key of the span: its own, or the one that it was logged in.
	Parent string

	Start, End model.Time // End is zero for a span that is still open. A log has only Start.
	Observed   model.Time
	Error      string // Not empty if the span failed.
	Events     []Event
	Body       Value // Of a log record.

	Value      float64 // Of a point.
	Cumulative bool

	Traits emit.Traits // What a translating dialect knows beyond attributes.

	labels       model.Labels // The resource's.
	resourceHash uint64
	origin       *emit.Origin // The walker's, so that a record which no dialect wants does not pay for one.
}

// An Event is a span's event.
type Event struct {
	Attributes
	Name string
	At   model.Time
}

// Origin is what the record says of everything that is read from it, for emit.Writer.From.
// Each call overwrites the result of the last.
func (r *Record) Origin() *emit.Origin {
	*r.origin = emit.Origin{Trace: r.Trace, Labels: r.labels, Traits: r.Traits}
	r.label(&r.origin.Labels)
	return r.origin
}

// OriginIn is Origin for a record that comes from an agent CLI.
func (r *Record) OriginIn(cli string) *emit.Origin {
	origin := r.Origin()
	origin.Labels.CLI = cli
	return origin
}

// Identity is an ID for a record that has none: equal only for a repeat of it.
func (r *Record) Identity() string {
	return r.Span + r.series() + " " + emit.TimeID(r.Start) + " " + emit.TimeID(r.End)
}

// series is a hash of the record's name, attributes and resource.
func (r *Record) series() string {
	return strconv.FormatUint(xxhash.Sum64String(r.Name)+r.hash("record")+r.resourceHash, 36)
}

// Began is when the work began that a log record reports the end of, by its duration_ms.
func (r *Record) Began() model.Time { return r.Start.Add(-r.Duration(time.Millisecond, "duration_ms")) }

// MetricPoint describes a point, but for what it counts. Processes that share a series' name
// and attributes are told apart by its start.
func (r *Record) MetricPoint() emit.MetricPoint {
	return emit.MetricPoint{
		ID:         r.Identity(),
		Series:     r.series() + emit.TimeID(r.Start),
		At:         r.End,
		Since:      r.Start,
		Cumulative: r.Cumulative,
	}
}
