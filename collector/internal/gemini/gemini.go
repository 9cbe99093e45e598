// Package gemini reads Gemini CLI.
package gemini

import (
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/transcript"
)

// Formats are the files that it writes.
var Formats []*transcript.Format

// Dialect reads its telemetry.
var Dialect otlp.Dialect
