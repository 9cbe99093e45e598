package otlp

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/schemas"
)

// A Walker turns export requests into facts.
type Walker struct {
	Dialects []Dialect
	Out      *emit.Out

	Records, Rejected int64
	Reason            error // For one of the rejections.

	record Record
	trace  pcommon.TraceID
	hex    string
}

func (w *Walker) resource(resource pcommon.Resource) {
	r := &w.record
	r.Resource, r.labels = r.Resource[:0].with(resource.Attributes()), fact.Labels{}
	r.Resource.label(&r.labels)
	r.Service = r.labels.Service
}

func (w *Walker) begin(name string, attributes pcommon.Map, trace pcommon.TraceID, span pcommon.SpanID) *Record {
	r := &w.record
	if trace != w.trace {
		w.trace, w.hex = trace, trace.String()
	}
	*r = Record{
		Name: name, Attributes: r.Attributes[:0].with(attributes), Trace: w.hex, Span: spanKey(trace, span),
		Resource: r.Resource, Scope: r.Scope, Service: r.Service, labels: r.labels, Events: r.Events[:0],
	}
	return r
}

// spanKey is a span's id, and enough of its trace's to be unique in a family.
func spanKey(trace pcommon.TraceID, span pcommon.SpanID) string {
	if span.IsEmpty() {
		return ""
	}
	var key [12]byte
	var text [24]byte
	copy(key[:], span[:])
	binary.BigEndian.PutUint32(key[8:], uint32(xxhash.Sum64(trace[:])))
	hex.Encode(text[:], key[:])
	return string(text[:])
}

func (w *Walker) offer(source fact.Source, pick func(*Dialect) func(*Record, *emit.Out) bool) {
	w.Out.Source = source
	for i := range w.Dialects {
		if read := pick(&w.Dialects[i]); read != nil && read(&w.record, w.Out) {
			break
		}
	}
	w.count(w.Out.Refusal)
	w.Out.Refusal = nil
}

func (w *Walker) count(refusal error) {
	if w.Records++; refusal != nil {
		w.Rejected, w.Reason = w.Rejected+1, refusal
	}
}

func (w *Walker) offerSpan() {
	switch r := &w.record; {
	case r.Trace == "" || r.Span == "":
		w.count(errors.New("a span has no trace id or no span id"))
	case r.Start == 0 && r.End == 0:
		w.count(errors.New("a span has no time"))
	default:
		w.offer(fact.FromSpan, func(d *Dialect) func(*Record, *emit.Out) bool { return d.Span })
	}
}

func (w *Walker) traces(traces ptrace.Traces) {
	for _, resource := range traces.ResourceSpans().All() {
		w.resource(resource.Resource())
		for _, scope := range resource.ScopeSpans().All() {
			w.record.Scope = scope.Scope().Name()
			for _, span := range scope.Spans().All() {
				r := w.begin(span.Name(), span.Attributes(), span.TraceID(), span.SpanID())
				r.Parent, r.Start = spanKey(span.TraceID(), span.ParentSpanID()), int64(span.StartTimestamp())
				r.End = cmp.Or(int64(span.EndTimestamp()), r.Start)
				exception := ""
				for _, event := range span.Events().All() {
					e := Event{Attributes(nil).with(event.Attributes()), event.Name(), int64(event.Timestamp())}
					r.Events, exception = append(r.Events, e), cmp.Or(e.Text("exception.message"), exception)
				}
				if span.Status().Code() == ptrace.StatusCodeError {
					r.Error = cmp.Or(span.Status().Message(), exception, r.Text("error.type"), "error")
				}
				w.offerSpan()
			}
		}
	}
}

func (w *Walker) logs(logs plog.Logs) {
	for _, resource := range logs.ResourceLogs().All() {
		w.resource(resource.Resource())
		for _, scope := range resource.ScopeLogs().All() {
			w.record.Scope = scope.Scope().Name()
			for _, log := range scope.LogRecords().All() {
				w.log(log)
			}
		}
	}
}

func (w *Walker) log(log plog.LogRecord) {
	r := w.begin("", log.Attributes(), log.TraceID(), log.SpanID())
	r.Body, r.Observed = log.Body(), int64(log.ObservedTimestamp())
	r.Name = cmp.Or(r.Text("event.name"), log.EventName(), r.Body.Str())
	if r.Start = int64(log.Timestamp()); r.Start == 0 {
		r.Start = r.Observed
		if stated, err := time.Parse(time.RFC3339Nano, r.Text("event.timestamp")); err == nil {
			r.Start = stated.UnixNano()
		}
	}
	if r.Name != schemas.EventSpanStart {
		w.offer(fact.FromLog, func(d *Dialect) func(*Record, *emit.Out) bool { return d.Log })
		return
	}
	if id, _ := hex.DecodeString(r.Text(schemas.SpanParentID)); len(id) == len(pcommon.SpanID{}) {
		r.Parent = spanKey(log.TraceID(), pcommon.SpanID(id))
	}
	r.Name, r.Flags = r.Text(schemas.SpanName), fact.Announced
	w.offerSpan()
}

func (w *Walker) metrics(metrics pmetric.Metrics) {
	for _, resource := range metrics.ResourceMetrics().All() {
		w.resource(resource.Resource())
		for _, scope := range resource.ScopeMetrics().All() {
			w.record.Scope = scope.Scope().Name()
			for _, metric := range scope.Metrics().All() {
				w.metric(metric)
			}
		}
	}
}

type point interface {
	Attributes() pcommon.Map
	StartTimestamp() pcommon.Timestamp
	Timestamp() pcommon.Timestamp
}

func (w *Walker) metric(metric pmetric.Metric) {
	offer := func(p point, value float64, temporality pmetric.AggregationTemporality) {
		r := w.begin(metric.Name(), p.Attributes(), pcommon.TraceID{}, pcommon.SpanID{})
		r.Start, r.End, r.Value = int64(p.StartTimestamp()), int64(p.Timestamp()), value
		r.Cumulative = temporality == pmetric.AggregationTemporalityCumulative
		w.offer(fact.FromMetric, func(d *Dialect) func(*Record, *emit.Out) bool { return d.Point })
	}
	switch metric.Type() {
	case pmetric.MetricTypeSum:
		for _, p := range metric.Sum().DataPoints().All() {
			offer(p, p.DoubleValue()+float64(p.IntValue()), metric.Sum().AggregationTemporality())
		}
	case pmetric.MetricTypeHistogram:
		for _, p := range metric.Histogram().DataPoints().All() {
			offer(p, p.Sum(), metric.Histogram().AggregationTemporality())
		}
	case pmetric.MetricTypeExponentialHistogram:
		for _, p := range metric.ExponentialHistogram().DataPoints().All() {
			offer(p, p.Sum(), metric.ExponentialHistogram().AggregationTemporality())
		}
	default:
		w.count(nil)
	}
}
