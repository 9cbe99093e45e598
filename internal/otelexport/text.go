package otelexport

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/hmz/hmz/internal/mask"
)

// Clean makes text fit to send: no longer than hmz keeps, and valid UTF-8, since
// one stray byte would fail its whole batch.
func Clean(text string) string {
	return mask.Clip(strings.ToValidUTF8(text, "\uFFFD"), mask.MaxProse)
}

// CleanToolText is Clean for a tool's input or output, of which hmz keeps less.
func CleanToolText(text string) string {
	return mask.Clip(strings.ToValidUTF8(text, "\uFFFD"), mask.MaxToolText)
}

// Texts makes attributes of alternating keys and values. It leaves out those with empty values.
func Texts(pairs ...string) (attributes []attribute.KeyValue) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			attributes = append(attributes, attribute.String(pairs[i], Clean(pairs[i+1])))
		}
	}
	return attributes
}
