package indexer

import (
	"encoding/binary"

	"github.com/hmz/hmz/internal/model"
)

// A codec writes or reads the fields of summaries. One function for each type does both, so the two
// cannot disagree. Rows are rebuilt when assemble.Version changes, so the layout is free to change with it.
//
// A number is a zigzag varint, and a time is the difference from the time before it. A text is
// written once, and later referred to by its number. A list follows its length.
type codec struct {
	reading bool
	clock   model.Time

	out     []byte
	numbers map[string]int64 // Of the texts that have been written.

	in    string
	texts []string // Those that have been read. They are parts of in.
	bad   bool
}

func newEncoder() *codec { return &codec{numbers: map[string]int64{"": 1}} }

func newDecoder(in []byte) *codec {
	return &codec{reading: true, in: string(in), texts: make([]string, 1, 32)}
}

func number[N ~int64 | ~int | ~uint8](c *codec, n *N) {
	if !c.reading {
		c.out = binary.AppendVarint(c.out, int64(*n))
		return
	}
	value, size := binary.Varint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen64)]))
	if size <= 0 {
		c.bad = true
		return
	}
	c.in = c.in[size:]
	*n = N(value)
}

func (c *codec) counts(counts ...*int64) {
	for _, n := range counts {
		number(c, n)
	}
}

func (c *codec) flags(flags ...*bool) {
	var bits int64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	number(c, &bits)
	if c.reading {
		for i, flag := range flags {
			*flag = bits&(1<<i) != 0
		}
	}
}

func (c *codec) times(times ...*model.Time) {
	for _, t := range times {
		step := *t - c.clock
		number(c, &step)
		c.clock += step
		if c.reading {
			*t = c.clock
		}
	}
}

// text is a positive number for one that has come before, or else its negated length and its bytes.
func (c *codec) text(texts ...*string) {
	for _, text := range texts {
		if c.reading {
			*text = c.readText()
			continue
		}
		known := int64(1)
		if *text != "" {
			known = c.numbers[*text]
		}
		if known != 0 {
			c.out = binary.AppendVarint(c.out, known)
			continue
		}
		c.numbers[*text] = int64(len(c.numbers)) + 1
		c.out = append(binary.AppendVarint(c.out, -int64(len(*text))), *text...)
	}
}

func (c *codec) readText() string {
	var n int64
	number(c, &n)
	switch {
	case n > 0 && n <= int64(len(c.texts)):
		return c.texts[n-1]
	case n < 0 && n >= -int64(len(c.in)):
		text := c.in[:-n]
		c.in = c.in[-n:]
		c.texts = append(c.texts, text)
		return text
	}
	c.bad = true
	return ""
}

func list[T any](c *codec, items *[]T, each func(*codec, *T)) {
	length := len(*items)
	number(c, &length)
	if c.reading && length != 0 {
		if length < 0 || length > len(c.in) {
			c.bad = true
			return
		}
		*items = make([]T, length)
	}
	for i := range *items {
		each(c, &(*items)[i])
	}
}

func optional[T any](c *codec, value **T, fields func(*codec, *T)) {
	isSet := *value != nil
	c.flags(&isSet)
	if !isSet {
		return
	}
	if c.reading {
		*value = new(T)
	}
	fields(c, *value)
}
