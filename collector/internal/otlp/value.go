package otlp

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxNesting is how deeply the lists and maps of one value may nest.
const maxNesting = 60

var errTooDeep = fmt.Errorf("a value is nested deeper than %d levels", maxNesting)

// A Value is an attribute's value or a log record's body.
type Value struct {
	kind uint64 // The tag that it has in an AnyValue, or zero if it is empty.
	bits uint64
	text string // A list or a map is JSON.
}

const (
	textValue   = 1<<3 | delimited
	boolValue   = 2<<3 | varint
	intValue    = 3<<3 | varint
	doubleValue = 4<<3 | fixed64
	listValue   = 5<<3 | delimited
	mapValue    = 6<<3 | delimited
	bytesValue  = 7<<3 | delimited
)

// Str is the value if it is a string, and else empty.
func (v Value) Str() string {
	if v.kind != textValue {
		return ""
	}
	return v.text
}

// AsString is any value as text.
func (v Value) AsString() string {
	switch v.kind {
	case boolValue:
		return strconv.FormatBool(v.bits != 0)
	case intValue:
		return strconv.FormatInt(int64(v.bits), 10)
	case doubleValue:
		return strconv.FormatFloat(v.number(), 'f', -1, 64)
	case bytesValue:
		return base64.StdEncoding.EncodeToString([]byte(v.text))
	}
	return v.text
}

func (v Value) number() float64 {
	switch v.kind {
	case intValue:
		return float64(int64(v.bits))
	case doubleValue:
		return math.Float64frombits(v.bits)
	case textValue:
		n, _ := strconv.ParseFloat(strings.TrimSpace(v.text), 64) // What is not a number says nothing.
		return n
	}
	return 0
}

func (v Value) appendJSON(json []byte) []byte {
	switch {
	case v.kind == 0:
		return append(json, "null"...)
	case v.kind == textValue || v.kind == bytesValue || math.IsNaN(v.number()) || math.IsInf(v.number(), 0):
		return gjson.AppendJSONString(json, v.AsString())
	}
	return append(json, v.AsString()...)
}

// anyValue reads an AnyValue, and leaves a list or a map as protobuf.
func anyValue(m message) (v Value) {
	for m.next() {
		switch m.tag {
		case textValue, listValue, mapValue, bytesValue:
			v = Value{kind: m.tag, text: m.bytes}
		case boolValue, intValue, doubleValue:
			v = Value{kind: m.tag, bits: m.number}
		}
	}
	return v
}

// keyValue reads a KeyValue, and leaves its value unopened.
func keyValue(m message) (key string, value message) {
	value.fault = m.fault
	for m.next() {
		switch m.tag {
		case 1<<3 | delimited:
			key = m.bytes
		case 2<<3 | delimited:
			value.rest = m.bytes
		}
	}
	return key, value
}

// shortText reads, in a few steps, a KeyValue as most are written: a key and then a
// string, with a byte for each tag and size.
func shortText(s string) (key, text string, ok bool) {
	if len(s) < 6 || len(s) > 0x80 || s[0] != 1<<3|byte(delimited) || int(s[1]) > len(s)-6 {
		return "", "", false
	}
	key = s[2 : 2+s[1]]
	s = s[2+s[1]:]
	isValue := uint64(s[0]) == 2<<3|delimited && int(s[1]) == len(s)-2
	isText := uint64(s[2]) == textValue && int(s[3]) == len(s)-4
	return key, s[4:], isValue && isText
}

func readValue(m message) Value {
	v := anyValue(m)
	if v.kind == listValue || v.kind == mapValue {
		v.text = string(appendNested(nil, m, 0))
	}
	return v
}

func appendNested(json []byte, m message, depth int) []byte {
	v := anyValue(m)
	brackets := "[]"
	if v.kind == mapValue {
		brackets = "{}"
	} else if v.kind != listValue {
		return v.appendJSON(json)
	}
	if depth == maxNesting {
		m.fail(errTooDeep)
	}
	json = append(json, brackets[0])
	opened := len(json)
	m.rest = v.text
	for m.next() {
		if m.tag != 1<<3|delimited {
			continue
		}
		if len(json) > opened {
			json = append(json, ',')
		}
		item := m.inner()
		if v.kind == mapValue {
			var key string
			key, item = keyValue(item)
			json = append(gjson.AppendJSONString(json, key), ':')
		}
		json = appendNested(json, item, depth+1)
	}
	return append(json, brackets[1])
}
