package otelexport

import (
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

// The SDK does not import package fact, so it has its own copy of the limit.
func TestALongTextIsTruncatedToJustWhatTheCollectorKeeps(t *testing.T) {
	got := len(Clean(strings.Repeat("word ", fact.MaxContent)))
	if got > fact.MaxContent || got < fact.MaxContent-32 {
		t.Errorf("%d bytes are sent, and the collector keeps %d", got, fact.MaxContent)
	}
}
