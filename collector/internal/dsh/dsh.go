// Package dsh reads DeepSeek Harness.
package dsh

import (
	"github.com/hmz/hmz/collector/internal/transcript"
)

// Formats are the files that it writes.
var Formats []*transcript.Format
