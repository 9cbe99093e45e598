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
// are in it. It does not look inside strings, where nothing can mislead a parser.
func Check(text string) (containers int, err error) {
	c := checker{text: text}
	if err := c.check(); err != nil {
		return 0, err
	}
	return c.containers, nil
}

type checker struct {
	text       string
	containers int
	tooDeep    bool
	positions  []position
	spare      int // How many more positions may be noted. It is negative once one did not fit.
}

func (c *checker) check() error {
	switch end := c.value(0, 0, 0, 0); {
	case c.tooDeep:
		return ErrTooDeep
	case end < 0 || skipSpace(c.text, end) < len(c.text):
		return ErrMalformed
	}
	return nil
}

// peek returns the next byte that is not space, or zero, and its place.
func (c *checker) peek(i int) (byte, int) {
	for ; uint(i) < uint(len(c.text)); i++ {
		if b := c.text[i]; b > ' ' || !isSpace(b) {
			return b, i
		}
	}
	return 0, -1
}

// value returns the end of the value that comes next, or -1.
func (c *checker) value(i, depth, keyFrom, keyTo int) (end int) {
	first, i := c.peek(i)
	at := len(c.positions)
	c.spare--
	if c.spare >= 0 {
		c.positions = append(c.positions, position{keyFrom: int32(keyFrom), keyTo: int32(keyTo), from: int32(i)})
	}
	switch first {
	case 0:
		return -1
	case '"':
		end = endOfString(c.text, i)
	case '{', '[':
		c.containers++
		if depth == MaxDepth {
			c.tooDeep = true
			return -1
		}
		end = c.container(i+1, depth+1, first+2) // Each closing bracket is two after its opening one.
	default:
		end = endOfWord(c.text, i)
		if word := c.text[i:end]; word != "true" && word != "false" && word != "null" && !isNumber(word) {
			return -1
		}
	}
	if c.spare >= 0 {
		c.positions[at].to = int32(end)
		c.positions[at].next = int32(len(c.positions))
	}
	return end
}

func isNumber(word string) bool {
	for _, b := range []byte(word) {
		if b-'0' > 9 && strings.IndexByte("+-.eE", b) < 0 {
			return false
		}
	}
	return word != "" && word[len(word)-1]-'0' <= 9
}

func (c *checker) container(i, depth int, closing byte) int {
	next, i := c.peek(i)
	if next == closing {
		return i + 1
	}
	for {
		var keyFrom, keyTo int
		if closing == '}' {
			next, i = c.peek(i)
			if next != '"' {
				return -1
			}
			keyFrom = i + 1
			keyTo = endOfString(c.text, i) - 1
			next, i = c.peek(keyTo + 1)
			if next != ':' {
				return -1
			}
			i++
		}
		next, i = c.peek(c.value(i, depth, keyFrom, keyTo))
		if next == closing {
			return i + 1
		} else if next != ',' {
			return -1
		}
		i++
	}
}
