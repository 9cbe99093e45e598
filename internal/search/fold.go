package search

import (
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	ones     = 0x0101010101010101
	highBits = ones << 7
)

// appendFolded appends a text with one spelling for all the cases of each letter. Each character
// stays one character, and bytes that are not UTF-8 stay as they are.
func appendFolded(folded []byte, text string) []byte {
	folded = slices.Grow(folded, len(text))
	for len(text) > 0 {
		if len(text) >= 8 {
			word := binary.LittleEndian.Uint64([]byte(text[:8]))
			if word&highBits == 0 {
				capitals := (word + ones*(0x80-'A')) &^ (word + ones*(0x7f-'Z')) & highBits
				folded = binary.LittleEndian.AppendUint64(folded, word|capitals>>2)
				text = text[8:]
				continue
			}
		}
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError || hasNoCase(r) {
			folded = append(folded, text[:size]...)
		} else {
			folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(r))) // Both σ and ς are Σ.
		}
		text = text[size:]
	}
	return folded
}

// hasNoCase saves two look-ups for each character of Chinese, Japanese and Korean.
func hasNoCase(r rune) bool { return r >= 0x2e80 && r < 0xa640 || r >= 0xac00 && r < 0xfb00 }
