package rawjson

import "strings"

// nextValue splits off the first value after any separators. It is empty at the end of a
// container, and at what is malformed.
func nextValue(text string) (value, rest string) {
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
	return text[i:end], text[end:]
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
