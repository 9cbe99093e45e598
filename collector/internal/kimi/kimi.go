// Package kimi reads Kimi Code.
package kimi

import (
	"github.com/hmz/hmz/collector/internal/transcript"
)

// Formats are the files that it writes.
var Formats []*transcript.Format
