package otelexport

import (
	"go.opentelemetry.io/otel/attribute"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// maxRequestText is about the most bytes of text in one request. OpenTelemetry bounds a batch
// only by its count, and one of long prompts would be refused as too large.
const maxRequestText = 4 << 20

// split divides a batch into requests of at most maxRequestText, or else of one record.
func split[T any](records []T, sizeOf func(T) int) (requests [][]T) {
	from := 0
	total := 0
	for i, record := range records {
		size := sizeOf(record)
		if i > from && total+size > maxRequestText {
			requests = append(requests, records[from:i])
			from = i
			total = 0
		}
		total += size
	}
	return append(requests, records[from:])
}

func spanSize(span sdktrace.ReadOnlySpan) int {
	size := len(span.Name()) + len(span.Status().Description)
	for _, a := range span.Attributes() {
		size += len(a.Value.AsString())
	}
	return size
}

func recordSize(record sdklog.Record) (size int) {
	record.WalkAttributes(func(a attribute.KeyValue) bool {
		size += len(a.Value.AsString())
		return true
	})
	return size
}
