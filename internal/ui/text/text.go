// Package text prints reports for people. Whatever an agent wrote passes
// through Clean, so that it never reaches a terminal as a control sequence.
package text

import (
	"fmt"
	"strings"
	"unicode"
)

// Clean makes text one line that a terminal only shows.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return '�'
		}
		return r
	}, text)
}

// CleanJSON escapes the control characters that JSON allows in a string, but
// that a terminal would obey.
func CleanJSON(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if r >= 0x7f && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
