// Package pi reads pi and Veyyon.
package pi

import (
	"github.com/hmz/hmz/collector/internal/transcript"
)

// Formats are the files that it writes.
var Formats []*transcript.Format
