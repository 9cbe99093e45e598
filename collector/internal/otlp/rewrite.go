package otlp

import (
	"iter"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/mask/redact"
)

// A Rewriter gives the text that is to take the place of an attribute's. A list or a map
// comes as JSON. The body of a log record and the message of a status have keys of their own.
type Rewriter func(key, text string) string

// ToProtobuf converts an export request from JSON.
func ToProtobuf(signal Signal, body []byte) ([]byte, error) {
	if len(body) == 0 {
		return nil, nil
	}
	converted, err := toProtobuf(signal, strings.TrimPrefix(string(body), "\ufeff"))
	return []byte(converted), err
}

// Rewrite returns an export request, as protobuf, with each of its texts rewritten.
func Rewrite(signal Signal, encoding Encoding, body []byte, rewrite Rewriter) ([]byte, error) {
	if encoding == JSON {
		var err error
		body, err = ToProtobuf(signal, body)
		if err != nil {
			return nil, err
		}
	}
	// The library has no limit on nesting, so the request is first held to hmz's own.
	if err := (&Walker{Batch: new(emit.Batch)}).Decode(signal, Protobuf, string(body)); err != nil {
		return nil, err
	}
	switch signal {
	case Traces:
		return rewrite.traces(body)
	case Logs:
		return rewrite.logs(body)
	}
	return rewrite.metrics(body)
}

func (rewrite Rewriter) value(key string, value pcommon.Value) {
	switch value.Type() {
	case pcommon.ValueTypeEmpty, pcommon.ValueTypeBool, pcommon.ValueTypeInt, pcommon.ValueTypeDouble:
	default:
		text := value.AsString()
		if rewritten := rewrite(key, text); rewritten != text {
			value.SetStr(rewritten)
		}
	}
}

func (rewrite Rewriter) attributes(all pcommon.Map) {
	for key, value := range all.All() {
		rewrite.value(key, value)
	}
}

func (rewrite Rewriter) traces(body []byte) ([]byte, error) {
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
	if err != nil {
		return nil, err
	}
	for _, resource := range traces.ResourceSpans().All() {
		rewrite.attributes(resource.Resource().Attributes())
		for _, scope := range resource.ScopeSpans().All() {
			rewrite.attributes(scope.Scope().Attributes())
			for _, span := range scope.Spans().All() {
				rewrite.span(span)
			}
		}
	}
	return new(ptrace.ProtoMarshaler).MarshalTraces(traces)
}

func (rewrite Rewriter) span(span ptrace.Span) {
	span.SetName(mask.Text(span.Name()))
	span.Status().SetMessage(rewrite(redact.StatusKey, span.Status().Message()))
	rewrite.attributes(span.Attributes())
	for _, event := range span.Events().All() {
		event.SetName(rewrite(redact.BodyKey, event.Name())) // Some libraries put a log's message there.
		rewrite.attributes(event.Attributes())
	}
	for _, link := range span.Links().All() {
		rewrite.attributes(link.Attributes())
	}
}

func (rewrite Rewriter) logs(body []byte) ([]byte, error) {
	logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(body)
	if err != nil {
		return nil, err
	}
	for _, resource := range logs.ResourceLogs().All() {
		rewrite.attributes(resource.Resource().Attributes())
		for _, scope := range resource.ScopeLogs().All() {
			rewrite.attributes(scope.Scope().Attributes())
			for _, record := range scope.LogRecords().All() {
				rewrite.value(redact.BodyKey, record.Body())
				rewrite.attributes(record.Attributes())
			}
		}
	}
	return new(plog.ProtoMarshaler).MarshalLogs(logs)
}

func (rewrite Rewriter) metrics(body []byte) ([]byte, error) {
	metrics, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(body)
	if err != nil {
		return nil, err
	}
	for _, resource := range metrics.ResourceMetrics().All() {
		rewrite.attributes(resource.Resource().Attributes())
		for _, scope := range resource.ScopeMetrics().All() {
			rewrite.attributes(scope.Scope().Attributes())
			scope.Metrics().RemoveIf(func(metric pmetric.Metric) bool { return !rewrite.metric(metric) })
		}
	}
	return new(pmetric.ProtoMarshaler).MarshalMetrics(metrics)
}

// metric reports whether it is of a kind that can hold usage.
func (rewrite Rewriter) metric(metric pmetric.Metric) bool {
	metric.Metadata().Clear()
	switch metric.Type() {
	case pmetric.MetricTypeSum:
		rewritePoints(rewrite, metric.Sum().DataPoints().All())
	case pmetric.MetricTypeHistogram:
		rewritePoints(rewrite, metric.Histogram().DataPoints().All())
	case pmetric.MetricTypeExponentialHistogram:
		rewritePoints(rewrite, metric.ExponentialHistogram().DataPoints().All())
	default:
		return false
	}
	return true
}

type point interface {
	Attributes() pcommon.Map
	Exemplars() pmetric.ExemplarSlice
}

func rewritePoints[P point](rewrite Rewriter, points iter.Seq2[int, P]) {
	for _, p := range points {
		rewrite.attributes(p.Attributes())
		p.Exemplars().RemoveIf(func(pmetric.Exemplar) bool { return true })
	}
}
