// Package otlp decodes OTLP and is the seam between the collector and the
// dialects that producers speak in it.
package otlp

import (
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A Dialect reads one producer's telemetry. Each function, if set, reports
// whether it has dealt with the record. One that has not may have translated it
// for the dialects after it.
type Dialect struct {
	Span, Log, Point func(*Record, *emit.Out) bool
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

	Start, End int64 // End is zero for a span that is still open. A log has only Start.
	Observed   int64
	Error      string // Not empty if the span failed.
	Events     []Event
	Body       Value // Of a log record.

	Value      float64 // Of a point.
	Cumulative bool

	Flags fact.Flags // What a translating dialect knows beyond attributes.

	labels       model.Labels // The resource's.
	resourceHash uint64
}

// An Event is a span's event.
type Event struct {
	Attributes
	Name string
	At   int64
}

// Fact starts a fact with the record's labels and trace.
func (r *Record) Fact(kind fact.Kind) fact.Fact {
	f := fact.Fact{Kind: kind, Confidence: fact.Stated, Trace: r.Trace, Flags: r.Flags, Labels: r.labels}
	r.label(&f.Labels)
	return f
}

// Identity is a key for a record that has no id: equal only for a repeat of it.
func (r *Record) Identity() string {
	return r.Span + r.Series() + " " + strconv.FormatInt(r.Start, 36) + " " + strconv.FormatInt(r.End, 36)
}

// Series is a hash of the record's name, attributes and resource.
func (r *Record) Series() string {
	return strconv.FormatUint(xxhash.Sum64String(r.Name)+r.hash("record")+r.resourceHash, 36)
}

// Meter starts a fact for a metric point. Processes that share a series' name
// and attributes are told apart by its start.
func (r *Record) Meter() fact.Fact {
	f := r.Fact(fact.MetricPoint)
	f.Key = r.Identity()
	f.Series = r.Series() + strconv.FormatInt(r.Start, 36)
	f.Start = r.End
	f.End = r.End
	f.Flags |= fact.HasUsage
	f.Set(fact.Cumulative, r.Cumulative)
	return f
}
