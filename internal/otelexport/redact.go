package otelexport

import (
	"slices"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/hmz/hmz/internal/mask/redact"
)

type redactor func(key, text string) string

func (r redactor) attributes(all []attribute.KeyValue) []attribute.KeyValue {
	all = slices.Clone(all)
	for i, a := range all {
		switch a.Value.Type() {
		case attribute.BOOL, attribute.INT64, attribute.FLOAT64:
		default:
			text := a.Value.String()
			if redacted := r(string(a.Key), text); redacted != text {
				all[i] = a.Key.String(redacted)
			}
		}
	}
	return all
}

// A redactedSpan is a span as hmz is sent it. The provider's other exporters get the original.
type redactedSpan struct {
	sdktrace.ReadOnlySpan
	redact redactor
}

func (s redactedSpan) Attributes() []attribute.KeyValue {
	return s.redact.attributes(s.ReadOnlySpan.Attributes())
}

func (s redactedSpan) Links() []sdktrace.Link { return nil }

func (s redactedSpan) Status() sdktrace.Status {
	status := s.ReadOnlySpan.Status()
	status.Description = s.redact(redact.StatusKey, status.Description)
	return status
}

func (s redactedSpan) Events() []sdktrace.Event {
	events := slices.Clone(s.ReadOnlySpan.Events())
	for i := range events {
		events[i].Name = s.redact(redact.BodyKey, events[i].Name)
		events[i].Attributes = s.redact.attributes(events[i].Attributes)
	}
	return events
}
