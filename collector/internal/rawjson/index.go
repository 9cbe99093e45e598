package rawjson

import (
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/jsonstring"
)

// maxPositions bounds an index's memory. A text with more values is scanned on each look-up instead.
const maxPositions = 1 << 14

// An Index notes where each value lies as a text is checked, so that a parser
// crosses no string a second time. It serves one text at a time.
type Index struct {
	positions []position // In the order of the text.
	// recent holds copies of short strings, by hash. Most recur on every line: types, ids and models.
	recent [256]string
}

// A position is the byte offsets of a value and of its key.
type position struct {
	keyFrom, keyTo, from, to int32
	next                     int32 // The first position that is not within this value.
}

// Check is the function Check, for a text of under 2 GiB that may lie in a buffer which is
// reused. The value is valid until the next call, but the strings that it gives are copies.
func (x *Index) Check(text string) (Value, error) {
	c := checker{text: text, positions: x.positions[:0], spare: maxPositions}
	err := c.check()
	x.positions = c.positions
	if err != nil {
		return Value{}, err
	}

	root := Parse(text)
	root.borrowed = true
	if c.spare >= 0 {
		root.index = x
	}
	return root, nil
}

// eachIndexed yields the values directly within v, which has an index, with their keys if v is an object.
func (v Value) eachIndexed(yield func(key string, value Value) bool) {
	positions := v.index.positions
	base := positions[v.at].from
	for at := v.at + 1; at < positions[v.at].next; at = positions[at].next {
		p := &positions[at]
		key := ""
		if p.keyTo != 0 {
			key = v.text[p.keyFrom-base : p.keyTo-base]
		}
		if !yield(key, Value{text: v.text[p.from-base : p.to-base], index: v.index, at: at, borrowed: true}) {
			return
		}
	}
}

// maxRecent is the length of the longest string that an index remembers.
const maxRecent = 64

// decoded is the function decoded, but gives out one copy of a short string many times.
func (x *Index) decoded(quoted string) string {
	if len(quoted) > maxRecent || strings.IndexByte(quoted, '\\') >= 0 {
		return jsonstring.Decode(quoted)
	}
	slot := &x.recent[xxhash.Sum64String(quoted)%uint64(len(x.recent))]
	if *slot != quoted {
		*slot = strings.Clone(quoted)
	}
	return *slot
}
