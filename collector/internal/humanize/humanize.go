// Package humanize reads humanize's run records.
package humanize

import (
	"github.com/hmz/hmz/collector/internal/transcript"
)

// Formats are the files that it writes.
var Formats []*transcript.Format
