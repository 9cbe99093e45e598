package rawjson

// maxPositions bounds an index's memory. A text with more values is scanned on each look-up instead.
const maxPositions = 1 << 14

// An Index notes where each value lies as a text is checked, so that a parser
// crosses no string a second time. It serves one text at a time.
type Index struct {
	positions []position // In the order of the text.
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
