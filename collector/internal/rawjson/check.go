package rawjson

import (
	"errors"
	"fmt"
	"strings"
)

// MaxDepth is how deeply values may nest, so that they are safe to read by recursion.
const MaxDepth = 256

// The faults that Check finds.
var (
	ErrMalformed = errors.New("not valid JSON")
	ErrTooDeep   = fmt.Errorf("nested deeper than %d levels", MaxDepth)
)

// Check reports whether text is one JSON value, and how many objects and lists
// are in it. It does not look inside strings, where nothing can mislead a reader.
func Check(text string) (containers int, err error) {
	c := checker{text: text}
	if end := c.value(0, 0); end < 0 || skipSpace(text, end) < len(text) {
		if c.tooDeep {
			return 0, ErrTooDeep
		}
		return 0, ErrMalformed
	}
	return c.containers, nil
}

type checker struct {
	text       string
	containers int
	tooDeep    bool
}

// peek returns the next byte that is not space, or zero, and its place.
func (c *checker) peek(i int) (byte, int) {
	if i >= 0 {
		if i = skipSpace(c.text, i); i < len(c.text) {
			return c.text[i], i
		}
	}
	return 0, -1
}

// value returns the end of the value that comes next, or -1.
func (c *checker) value(i, depth int) int {
	first, i := c.peek(i)
	switch first {
	case 0:
		return -1
	case '"':
		return endOfString(c.text, i)
	case '{', '[':
		if c.containers++; depth == MaxDepth {
			c.tooDeep = true
			return -1
		}
		return c.container(i+1, depth+1, first+2) // Each closing bracket is two after its opening one.
	}
	end := endOfWord(c.text, i)
	word := c.text[i:end]
	if word == "true" || word == "false" || word == "null" || isNumber(word) {
		return end
	}
	return -1
}

func isNumber(word string) bool {
	return word != "" && word[len(word)-1]-'0' <= 9 && strings.Trim(word, "0123456789+-.eE") == ""
}

func (c *checker) container(i, depth int, closing byte) int {
	next, i := c.peek(i)
	if next == closing {
		return i + 1
	}
	for {
		if closing == '}' {
			if next, i = c.peek(i); next != '"' {
				return -1
			}
			if next, i = c.peek(endOfString(c.text, i)); next != ':' {
				return -1
			}
			i++
		}
		if next, i = c.peek(c.value(i, depth)); next == closing {
			return i + 1
		} else if next != ',' {
			return -1
		}
		i++
	}
}
