package mask

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// titleSize is the length of a title, in characters.
const titleSize = 96

// Truncate masks text, shortens it to about size bytes, and says how much is missing. Masking
// comes first, since truncation can take away what shows that something is a secret.
func Truncate(text string, size int) string {
	text = Before(text, size)
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return fmt.Sprintf("%s… (+%d bytes)", text[:size], len(text)-size)
}

// Title is the start of text, masked, as one short line with no control characters.
func Title(text string) string {
	line, used := firstLine(text)
	if masked := Before(text, used); masked != text {
		line, _ = firstLine(masked)
	}
	return line
}

// firstLine makes a title, and says how many bytes of text went into it.
func firstLine(text string) (_ string, used int) {
	// Most titles start with plain ASCII, which is copied without being decoded.
	plain := plainStart(text[:min(len(text), titleSize-1)])
	count := plain
	if count == len(text) {
		return text, count
	}

	var line strings.Builder
	line.Grow(min(len(text), titleSize+len("…")))
	line.WriteString(text[:count])
	gap := false
	for i, r := range text[count:] {
		if r <= ' ' || r >= 0x7f && (unicode.IsSpace(r) || unicode.IsControl(r)) {
			gap = count > 0
			continue
		}
		if count >= titleSize-1 {
			line.WriteRune('…')
			return line.String(), plain + i
		}
		if gap {
			line.WriteByte(' ')
			count++
			gap = false
		}
		line.WriteRune(r)
		count++
	}
	return line.String(), len(text)
}

// plainStart is the length of the ASCII words, a space apart, that text begins with.
func plainStart(text string) (length int) {
	for i := range len(text) {
		if b := text[i]; b > ' ' && b < 0x7f {
			length = i + 1
		} else if b != ' ' || i == 0 || i > length {
			break
		}
	}
	return length
}
