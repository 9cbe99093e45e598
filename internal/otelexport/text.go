package otelexport

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/hmz/hmz/internal/mask"
)

// maxText is the bytes of a text that the collector keeps, less room to say how much is
// missing, so that it need not truncate again.
const maxText = 16<<10 - 32

// Clean makes text fit to send: no longer than hmz keeps, and valid UTF-8, since
// one stray byte would fail its whole batch.
func Clean(text string) string {
	return mask.Truncate(strings.ToValidUTF8(text, "\uFFFD"), maxText)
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
