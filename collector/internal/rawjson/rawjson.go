// Package rawjson is how every producer reads JSON. It steps through the text and decodes only
// what is asked for. Most of a transcript is long strings, which it crosses a quote at a time.
//
// It is used in place of encoding/json for speed: BenchmarkTranscriptLine reads the same
// fields with each.
package rawjson

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/jsonstring"
)

// A Value is JSON as it was written. The zero Value is one that is absent. No method fails:
// asked for what the value is not, each gives its zero result.
//
// The strings that a Value gives can be kept, except for the keys from Fields.
type Value struct {
	text     string
	index    *Index // Nil if the text is scanned on each look-up.
	at       int32  // The value's place in the index.
	borrowed bool   // The text lies in a buffer that will be reused.
}

// Parse makes a value of a text, which it does not check.
func Parse(text string) Value { return Value{text: strings.TrimSpace(text)} }

// Exists reports whether there is a value, even null.
func (v Value) Exists() bool { return v.text != "" }

// Size is the length of the value as it was written.
func (v Value) Size() int { return len(v.text) }

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v.text != "" && v.text[0] == '{' }

// IsList reports whether v is a list.
func (v Value) IsList() bool { return v.text != "" && v.text[0] == '[' }

// IsNumber reports whether v is a number.
func (v Value) IsNumber() bool { return v.text != "" && (v.text[0] == '-' || v.text[0]-'0' <= 9) }

// IsNull reports whether v is null or absent.
func (v Value) IsNull() bool { return v.text == "" || v.text == "null" }

// IsTrue reports whether v is the literal true.
func (v Value) IsTrue() bool { return v.text == "true" }

// IsFalse reports whether v is the literal false.
func (v Value) IsFalse() bool { return v.text == "false" }

// Is reports whether v is a string that says text. It copies nothing.
func (v Value) Is(text string) bool { return v.view() == text }

// Raw is the value as it was written.
func (v Value) Raw() string { return v.keep(v.text) }

// Text is what a string says. It is empty for any other value.
func (v Value) Text() string {
	switch {
	case v.index != nil:
		return v.index.decoded(v.quoted())
	case v.borrowed:
		return jsonstring.Decode(v.quoted())
	}
	return v.view()
}

// String is Text for a string, empty for null, and the JSON of any other value.
func (v Value) String() string { return v.keep(gjson.Parse(v.text).String()) }

// Int is a number without its fraction. A string of digits counts as a number.
func (v Value) Int() int64 {
	if v.IsNumber() {
		if whole, err := strconv.ParseInt(v.text, 10, 64); err == nil {
			return whole
		}
	}
	return gjson.Parse(v.text).Int()
}

// Float is a number. A string that holds one counts.
func (v Value) Float() float64 { return gjson.Parse(v.text).Float() }

// Bool is true for true, for a string that spells it and for a number that is not zero.
func (v Value) Bool() bool { return gjson.Parse(v.text).Bool() }

// Field is the first value of an object that has a key, which may contain dots.
func (v Value) Field(key string) Value {
	for each, value := range v.Fields() {
		if each == key {
			return value
		}
	}
	return Value{}
}

// Get follows a path of keys and list indexes, such as "questions.0.question".
//
// In a text from Parse it reads as far as it can, since telemetry cuts long JSON short.
func (v Value) Get(path string) Value {
	if v.index == nil {
		return v.part(gjson.Get(v.text, path).Raw)
	}
	for step := range strings.SplitSeq(path, ".") {
		if v.IsList() {
			v = v.item(step)
		} else {
			v = v.Field(step)
		}
	}
	return v
}

func (v Value) item(number string) Value {
	skip, err := strconv.Atoi(number)
	if err != nil {
		return Value{}
	}
	for item := range v.Items() {
		if skip == 0 {
			return item
		}
		skip--
	}
	return Value{}
}

// Fields yields an object's keys, as they were written, and their values. A key is good only
// for comparing: see Members.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.IsObject() {
			v.each(yield)
		}
	}
}

// Members is Fields with keys that are decoded and can be kept.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for key, value := range v.Fields() {
			if !yield(jsonstring.Decode(key), value) {
				return
			}
		}
	}
}

// Items yields the values of a list.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.IsList() {
			v.each(func(_ string, item Value) bool { return yield(item) })
		}
	}
}

// List is the values of a list, with a last one that is cut short. Any other value but null is
// a list of one.
func (v Value) List() []Value {
	switch {
	case v.IsNull():
		return nil
	case !v.IsList():
		return []Value{v}
	case v.index != nil:
		return slices.Collect(v.Items())
	}
	var items []Value
	for _, item := range gjson.Parse(v.text).ForEach {
		items = append(items, v.part(item.Raw))
	}
	return items
}

// each yields the values directly within an object or a list. It stops at what is malformed.
func (v Value) each(yield func(key string, value Value) bool) {
	if v.index != nil {
		v.eachIndexed(yield)
		return
	}
	for rest := v.text[1:]; ; {
		var key, value string
		if v.IsObject() {
			key, rest = nextValue(rest)
			if len(key) < len(`""`) {
				return
			}
			key = key[1 : len(key)-1]
		}
		value, rest = nextValue(rest)
		if value == "" || !yield(key, v.part(value)) {
			return
		}
	}
}

// part makes a value of a part of v's text.
func (v Value) part(text string) Value { return Value{text: text, borrowed: v.borrowed} }

// keep makes a part of v's text safe to keep.
func (v Value) keep(text string) string {
	if v.borrowed {
		return strings.Clone(text)
	}
	return text
}
