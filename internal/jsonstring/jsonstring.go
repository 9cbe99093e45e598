// Package jsonstring decodes the strings of JSON. Most of what hmz reads is source code in such
// strings, so this is on the path of nearly every byte.
package jsonstring

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

var unescaped = [256]byte{'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f', '"': '"', '\\': '\\', '/': '/'}

// Decode resolves the escapes in what stands between a string's quotation marks.
// The result is always a copy.
func Decode(quoted string) string {
	if quoted == "" {
		return ""
	}
	text := []byte(quoted)
	if plain := strings.IndexByte(quoted, '\\'); plain >= 0 {
		text = text[:plain+unescape(text[plain:], quoted[plain:])]
	}
	return unsafe.String(unsafe.SliceData(text), len(text)) // Nothing else refers to text.
}

// unescape fills text, which is as long as quoted, and returns how much of it is used.
// Source code has an escape every few words, so it copies eight bytes at a time.
func unescape(text []byte, quoted string) (size int) {
	const ones = 0x0101010101010101
	for i := 0; i < len(quoted); {
		if i+8 <= len(quoted) {
			word := binary.LittleEndian.Uint64([]byte(quoted[i : i+8]))
			binary.LittleEndian.PutUint64(text[size:], word)
			word ^= ones * '\\'
			backslashes := (word - ones) &^ word & (ones << 7)
			if backslashes == 0 {
				i += 8
				size += 8
				continue
			}
			plain := bits.TrailingZeros64(backslashes) / 8
			i += plain
			size += plain
		}
		switch {
		case quoted[i] != '\\' || i+1 == len(quoted):
			text[size] = quoted[i]
			size++
			i++
		case unescaped[quoted[i+1]] != 0:
			text[size] = unescaped[quoted[i+1]]
			size++
			i += 2
		default:
			r, rest := codePoint(quoted[i:])
			size += utf8.EncodeRune(text[size:], r)
			i = len(quoted) - len(rest)
		}
	}
	return size
}

// codePoint reads the \uXXXX at the start of text, or a surrogate pair of them.
func codePoint(text string) (r rune, rest string) {
	r, rest = codeUnit(text)
	if utf16.IsSurrogate(r) && strings.HasPrefix(rest, `\u`) {
		second, after := codeUnit(rest)
		if pair := utf16.DecodeRune(r, second); pair != utf8.RuneError {
			return pair, after
		}
	}
	return r, rest
}

// codeUnit reads one \uXXXX. Any other backslash stands for itself.
func codeUnit(text string) (r rune, rest string) {
	if len(text) >= 6 && text[1] == 'u' {
		if n, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(n), text[6:]
		}
	}
	return '\\', text[1:]
}
