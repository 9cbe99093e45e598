package otlp

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// A field's tag is its number times eight, plus one of these.
const (
	varint    = uint64(protowire.VarintType)
	fixed64   = uint64(protowire.Fixed64Type)
	delimited = uint64(protowire.BytesType)
	fixed32   = uint64(protowire.Fixed32Type)
)

var errNotProtobuf = errors.New("not OTLP protobuf: a field is malformed or cut short")

// A message steps through protobuf fields in place. Unlike a decoded tree, it
// takes no memory however many fields there are.
type message struct {
	rest  string
	fault *error // The first, of any message in the request. It ends them all.

	tag    uint64
	number uint64 // Of a field that is not delimited.
	bytes  string
}

// inner opens the current field.
func (m message) inner() message { return message{rest: m.bytes, fault: m.fault} }

func (m *message) fail(err error) {
	if *m.fault == nil {
		*m.fault = err
	}
}

func (m *message) next() bool {
	s := m.rest
	if s == "" || *m.fault != nil {
		return false
	}
	// Most fields are short and delimited, with a byte for the tag and one for the size.
	if len(s) >= 2 && s[0] >= 1<<3 && uint64(s[0]&0x87) == delimited && s[1] < 0x80 && int(s[1]) <= len(s)-2 {
		m.tag = uint64(s[0])
		m.bytes = s[2 : 2+s[1]]
		m.rest = s[2+s[1]:]
		return true
	}
	m.tag = m.varint()
	if m.tag < 1<<3 {
		m.fail(errNotProtobuf)
	}
	switch m.tag & 7 {
	case varint:
		m.number = m.varint()
	case delimited:
		m.bytes = m.take(m.varint())
	case fixed64:
		m.number = 0
		for i, b := range []byte(m.take(8)) {
			m.number |= uint64(b) << (8 * i)
		}
	case fixed32:
		m.take(4)
	default:
		m.fail(errNotProtobuf)
	}
	return *m.fault == nil
}

// find returns the last field that has a tag.
func (m message) find(tag uint64) message {
	found := message{fault: m.fault}
	for m.next() {
		if m.tag == tag {
			found = m
		}
	}
	return found
}

func (m *message) varint() (n uint64) {
	for i := range min(len(m.rest), 10) {
		b := m.rest[i]
		n |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			m.rest = m.rest[i+1:]
			return n
		}
	}
	m.fail(errNotProtobuf)
	return 0
}

func (m *message) take(size uint64) (taken string) {
	if size > uint64(len(m.rest)) {
		m.fail(errNotProtobuf)
		return ""
	}
	taken = m.rest[:size]
	m.rest = m.rest[size:]
	return taken
}
