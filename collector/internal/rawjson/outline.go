package rawjson

import (
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxMarks bounds an outline's memory. A text with more values is stepped through instead.
const maxMarks = 1 << 14

// An Outline notes where each value lies as a text is checked, so that a reader
// crosses no string a second time. It serves one text at a time.
type Outline struct {
	text  string
	marks []mark // In the order of the text.
}

type mark struct {
	keyFrom, keyTo, from, to int32
	next                     int32 // The first mark that is not within this value.
}

// Check is the function Check, for a text of under 2 GiB. The nodes are valid until the next call.
func (o *Outline) Check(text string) (Node, error) {
	c := checker{text: text, marks: o.marks[:0], room: maxMarks}
	err := c.check()
	o.text = text
	o.marks = c.marks
	if err != nil {
		return Node{}, err
	}
	if c.room < 0 {
		return NodeOf(text), nil
	}
	return o.node(0), nil
}

func (o *Outline) node(at int32) Node {
	return Node{Value(o.text[o.marks[at].from:o.marks[at].to]), o, at}
}

// A Node is a value in a text that may be on loan from a buffer. Whatever its
// methods return is a copy and can be kept, but for nodes and keys.
type Node struct {
	value   Value
	outline *Outline // Nil if the text has none.
	at      int32
}

// NodeOf makes a node of a text that has no outline.
func NodeOf(text string) Node { return Node{value: Value(strings.TrimSpace(text))} }

// Size is that of the value as it was written. It is zero if there is none.
func (n Node) Size() int { return len(n.value) }

// IsObject reports whether n is an object.
func (n Node) IsObject() bool { return n.value.IsObject() }

// IsList reports whether n is a list.
func (n Node) IsList() bool { return n.value.IsList() }

// Is reports whether the value is written just so.
func (n Node) Is(written string) bool { return string(n.value) == written }

// Copy is the value as it was written.
func (n Node) Copy() Value { return Value(strings.Clone(string(n.value))) }

// Int is the value as a whole number, or zero.
func (n Node) Int() int64 {
	if whole, err := strconv.ParseInt(string(n.value), 10, 64); err == nil || n.value == "" {
		return whole
	}
	return n.value.Parse().Int()
}

// Text is what a string says. It is empty for any other value.
func (n Node) Text() string { return decoded(n.value.quoted()) }

// Field is the first value that has a key.
func (n Node) Field(key string) Node {
	for each, value := range n.Fields() {
		if each == key {
			return value
		}
	}
	return Node{}
}

// Get finds a value by a gjson path that begins with a plain key.
func (n Node) Get(path string) gjson.Result {
	key, rest, deeper := strings.Cut(path, ".")
	if deeper {
		return n.Field(key).Copy().Get(rest)
	}
	return n.Field(key).Copy().Parse()
}

// Fields yields an object's keys, as they were written, and their values.
func (n Node) Fields() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		o := n.outline
		if o == nil {
			n.value.Fields()(func(key string, value Value) bool { return yield(key, Node{value: value}) })
			return
		}
		for at := n.at + 1; at < o.marks[n.at].next && n.IsObject(); at = o.marks[at].next {
			if !yield(o.text[o.marks[at].keyFrom:o.marks[at].keyTo], o.node(at)) {
				return
			}
		}
	}
}

// Items yields the values of a list.
func (n Node) Items() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		o := n.outline
		if o == nil {
			n.value.Items()(func(item Value) bool { return yield(Node{value: item}) })
			return
		}
		for at := n.at + 1; at < o.marks[n.at].next && n.IsList() && yield(o.node(at)); at = o.marks[at].next {
		}
	}
}
