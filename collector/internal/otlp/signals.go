package otlp

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/schemas"
)

// The tags in this file are those of opentelemetry-proto's messages.
const (
	spanStart   = 7<<3 | fixed64
	spanEnd     = 8<<3 | fixed64
	logTime     = 1<<3 | fixed64
	logObserved = 11<<3 | fixed64
)

var (
	errNoID   = errors.New("a span lacks a trace id of 16 bytes or a span id of 8")
	errNoTime = errors.New("a span has no time")
)

type traceID struct {
	bytes, hex string // The latter is empty if the id is not valid.
	hash       uint32

	parent, parentKey string // Of its latest span.
}

func isID(id string, size int) bool { return len(id) == size && strings.TrimLeft(id, "\x00") != "" }

func (w *Walker) identify(r *Record, trace, span string) {
	if trace != w.trace.bytes {
		w.trace = traceID{bytes: trace}
		if isID(trace, 16) {
			w.trace.hex = hex.EncodeToString([]byte(trace))
			w.trace.hash = uint32(xxhash.Sum64String(trace))
		}
	}
	r.Trace = w.trace.hex
	r.Span = w.spanKey(span)
}

// spanKey is a span's id, and enough of its trace's to be unique in a session tree.
func (w *Walker) spanKey(span string) string {
	if !isID(span, 8) {
		return ""
	}
	var key [12]byte
	var text [24]byte
	copy(key[:], span)
	binary.BigEndian.PutUint32(key[8:], w.trace.hash)
	hex.Encode(text[:], key[:])
	return string(text[:])
}

func (w *Walker) span(m message) {
	r := w.begin()
	status := message{fault: m.fault}
	var trace, span, parent string
	for m.next() {
		switch m.tag {
		case 1<<3 | delimited:
			trace = m.bytes
		case 2<<3 | delimited:
			span = m.bytes
		case 4<<3 | delimited:
			parent = m.bytes
		case 5<<3 | delimited:
			r.Name = m.bytes
		case spanStart:
			r.Start = model.Time(m.number)
		case spanEnd:
			r.End = model.Time(m.number)
		case 9<<3 | delimited:
			w.attribute(&r.Attributes, m.inner())
		case 11<<3 | delimited:
			w.attributesLeft--
			if w.attributesLeft >= 0 {
				r.Events = append(r.Events, w.event(m.inner()))
			}
		case 15<<3 | delimited:
			status.rest = m.bytes
		}
	}
	w.identify(r, trace, span)
	if parent != w.trace.parent {
		w.trace.parent = parent
		w.trace.parentKey = w.spanKey(parent)
	}
	r.Parent = w.trace.parentKey
	r.End = cmp.Or(r.End, r.Start)
	const failed = 2
	if status.find(3<<3|varint).number == failed {
		exception := ""
		for _, e := range r.Events {
			exception = cmp.Or(e.Text("exception.message"), exception)
		}
		r.Error = cmp.Or(status.find(2<<3|delimited).bytes, exception, r.Text("error.type"), "error")
	}
	w.offerSpan(&m)
}

func (w *Walker) event(m message) (e Event) {
	for m.next() {
		switch m.tag {
		case 1<<3 | fixed64:
			e.At = model.Time(m.number)
		case 2<<3 | delimited:
			e.Name = m.bytes
		case 3<<3 | delimited:
			w.attribute(&e.Attributes, m.inner())
		}
	}
	return e
}

func (w *Walker) offerSpan(m *message) {
	switch r := &w.record; {
	case r.Trace == "" || r.Span == "":
		w.count(errNoID)
	case r.Start == 0 && r.End == 0:
		w.count(errNoTime)
	default:
		w.offer(m, fact.FromSpan)
	}
}

func (w *Walker) log(m message) {
	r := w.begin()
	var trace, span string
	for m.next() {
		switch m.tag {
		case logTime:
			r.Start = model.Time(m.number)
		case logObserved:
			r.Observed = model.Time(m.number)
		case 5<<3 | delimited:
			r.Body = readValue(m.inner())
		case 6<<3 | delimited:
			w.attribute(&r.Attributes, m.inner())
		case 9<<3 | delimited:
			trace = m.bytes
		case 10<<3 | delimited:
			span = m.bytes
		case 12<<3 | delimited:
			r.Name = m.bytes
		}
	}
	w.identify(r, trace, span)
	r.Name = cmp.Or(r.Text("event.name"), r.Name, r.Body.Str())
	if r.Start == 0 {
		r.Start = r.Observed
		if stated, err := time.Parse(time.RFC3339Nano, r.Text("event.timestamp")); err == nil {
			r.Start = model.Time(stated.UnixNano())
		}
	}
	if r.Name != schemas.EventSpanStart {
		w.offer(&m, fact.FromLog)
		return
	}
	parent, _ := hex.DecodeString(r.Text(schemas.SpanParentID)) // What is not an id names no parent.
	r.Name = r.Text(schemas.SpanName)
	r.Parent = w.spanKey(string(parent))
	r.Traits.Announced = true
	w.offerSpan(&m)
}

// A pointLayout is the tags in which the kinds of metric point differ.
type pointLayout struct{ attributes, double, integer uint64 }

func (w *Walker) metric(m message) {
	name := m.find(1<<3 | delimited).bytes
	for m.next() {
		switch m.tag {
		case 7<<3 | delimited: // A sum.
			layout := pointLayout{attributes: 7<<3 | delimited, double: 4<<3 | fixed64, integer: 6<<3 | fixed64}
			w.points(m.inner(), name, layout)
		case 9<<3 | delimited: // A histogram.
			w.points(m.inner(), name, pointLayout{attributes: 9<<3 | delimited, double: 5<<3 | fixed64})
		case 10<<3 | delimited: // An exponential histogram.
			w.points(m.inner(), name, pointLayout{attributes: 1<<3 | delimited, double: 5<<3 | fixed64})
		case 5<<3 | delimited, 11<<3 | delimited: // No usage comes as a gauge or a summary.
			w.count(nil)
		}
	}
}

func (w *Walker) points(points message, name string, layout pointLayout) {
	const cumulative = 2
	temporality := points.find(2<<3 | varint).number
	for points.next() {
		if points.tag != 1<<3|delimited {
			continue
		}
		r := w.begin()
		r.Name = name
		r.Cumulative = temporality == cumulative
		for m := points.inner(); m.next(); {
			switch m.tag {
			case 2<<3 | fixed64:
				r.Start = model.Time(m.number)
			case 3<<3 | fixed64:
				r.End = model.Time(m.number)
			case layout.attributes:
				w.attribute(&r.Attributes, m.inner())
			case layout.double:
				r.Value = math.Float64frombits(m.number)
			case layout.integer:
				r.Value = float64(int64(m.number))
			}
		}
		w.offer(&points, fact.FromMetric)
	}
}
