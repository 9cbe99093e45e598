// Package rawjson steps through JSON without decoding what is not asked for.
// Most of a transcript is long strings, which it crosses a quote at a time.
package rawjson

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// A Value is JSON as it was written. Its methods stop at what is malformed.
type Value string

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v != "" && v[0] == '{' }

// IsList reports whether v is a list.
func (v Value) IsList() bool { return v != "" && v[0] == '[' }

// Get finds a value by a gjson path.
func (v Value) Get(path string) gjson.Result { return gjson.Get(string(v), path) }

// Parse converts v for gjson.
func (v Value) Parse() gjson.Result { return gjson.Parse(string(v)) }

// Fields yields an object's keys, as they were written, and their values.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.IsObject() {
			return
		}
		for key, rest := v[1:].next(); len(key) >= 2; key, rest = rest.next() {
			var value Value
			value, rest = rest.next()
			if value == "" || !yield(string(key[1:len(key)-1]), value) {
				return
			}
		}
	}
}

// Items yields the values of a list.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.IsList() {
			for item, rest := v[1:].next(); item != "" && yield(item); item, rest = rest.next() {
			}
		}
	}
}

// next splits off the first value after any separators. It is empty at the end.
func (v Value) next() (value, rest Value) {
	text := string(v)
	i := 0
	for i < len(text) && (text[i] <= ' ' || text[i] == ',' || text[i] == ':') {
		i++
	}
	end := -1
	switch {
	case i == len(text):
	case text[i] == '"':
		end = endOfString(text, i)
	case text[i] == '{' || text[i] == '[':
		end = endOfContainer(text, i)
	default:
		end = endOfWord(text, i)
	}
	if end < 0 {
		return "", ""
	}
	return v[i:end], v[end:]
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func skipSpace(text string, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

func endOfWord(text string, i int) int {
	for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != '}' && text[i] != ']' {
		i++
	}
	return i
}

// endOfString is the place after the string that opens at i, or -1.
func endOfString(text string, i int) int {
	for {
		quote := strings.IndexByte(text[i+1:], '"')
		if quote < 0 {
			return -1
		}
		i += quote + 1
		before := i - 1
		for text[before] == '\\' {
			before--
		}
		if (i-before)%2 == 1 {
			return i + 1
		}
	}
}

func endOfContainer(text string, i int) int {
	for depth := 0; i >= 0 && i < len(text); {
		switch text[i] {
		case '"':
			i = endOfString(text, i)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
		i++
	}
	return -1
}
