// Package otlp decodes OTLP and is the seam between the collector and the
// dialects that producers speak in it.
package otlp

import (
	"math"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/schemas"
)

// A Dialect reads one producer's telemetry. Each function, if set, reports
// whether it has dealt with the record. One that has not may have translated it
// for the dialects after it.
type Dialect struct {
	Span, Log, Point func(*Record, *emit.Out) bool
}

// A Record is a span, a log record or a metric point. It is valid during a call.
type Record struct {
	Attributes
	Resource Attributes
	Name     string
	Scope    string
	Service  string

	Trace  string
	Span   string // The key of the span: its own, or the one that it was logged in.
	Parent string

	Start, End int64 // End is zero for a span that is still open. A log has only Start.
	Observed   int64
	Error      string // Not empty if the span failed.
	Events     []Event
	Body       pcommon.Value // Of a log record.

	Value      float64 // Of a point.
	Cumulative bool

	Flags fact.Flags // What a translating dialect knows beyond attributes.

	labels fact.Labels // The resource's.
}

// An Event is a span's event.
type Event struct {
	Attributes
	Name string
	At   int64
}

// Fact starts a fact with the record's labels and trace.
func (r *Record) Fact(kind fact.Kind) fact.Fact {
	f := fact.Fact{Kind: kind, Rank: fact.Stated, Trace: r.Trace, Flags: r.Flags, Labels: r.labels}
	r.label(&f.Labels)
	return f
}

// Identity is a key for a record that has no id: equal only for a repeat of it.
func (r *Record) Identity() string {
	return r.Span + r.Series() + " " + strconv.FormatInt(r.Start, 36) + " " + strconv.FormatInt(r.End, 36)
}

// Series is a hash of the record's name, attributes and resource.
func (r *Record) Series() string {
	sum := xxhash.Sum64String(r.Name)
	for i, attributes := range []Attributes{r.Attributes, r.Resource} {
		for _, a := range attributes {
			sum += xxhash.Sum64String(strconv.Itoa(i) + a.key + "=" + a.value.AsString())
		}
	}
	return strconv.FormatUint(sum, 36)
}

// Meter starts a fact for a metric point. Processes that share a series' name
// and attributes are told apart by its start.
func (r *Record) Meter() fact.Fact {
	f := r.Fact(fact.Meter)
	f.Key, f.Series, f.Start, f.End = r.Identity(), r.Series()+strconv.FormatInt(r.Start, 36), r.End, r.End
	f.Flags |= fact.Used
	f.Set(fact.Cumulative, r.Cumulative)
	return f
}

// Attributes are read leniently: producers send numbers and booleans as strings,
// and repeat keys, of which the last is the true one.
type Attributes []attribute

type attribute struct {
	key   string
	value pcommon.Value
}

func (a Attributes) with(m pcommon.Map) Attributes {
	for key, value := range m.All() {
		if value.Type() != pcommon.ValueTypeEmpty {
			a = append(a, attribute{key, value})
		}
	}
	return a
}

func (a Attributes) find(keys []string) (pcommon.Value, bool) {
	for _, key := range keys {
		for i := len(a) - 1; i >= 0; i-- {
			if a[i].key == key {
				return a[i].value, true
			}
		}
	}
	return pcommon.Value{}, false
}

// Has reports whether any of the keys is present.
func (a Attributes) Has(keys ...string) bool {
	_, found := a.find(keys)
	return found
}

// Text is the first of the keys that is present. A list or a map is JSON.
func (a Attributes) Text(keys ...string) string {
	if value, found := a.find(keys); found {
		return value.AsString()
	}
	return ""
}

// Number is the first of the keys that is present, or zero.
func (a Attributes) Number(keys ...string) float64 {
	value, found := a.find(keys)
	if !found {
		return 0
	}
	if value.Type() == pcommon.ValueTypeInt {
		return float64(value.Int())
	}
	n, _ := strconv.ParseFloat(strings.TrimSpace(value.AsString()), 64) // What is not a number says nothing.
	return n
}

// Count is a Number that is whole.
func (a Attributes) Count(keys ...string) int64 { return Whole(a.Number(keys...)) }

// Duration is a Number of the given unit, in nanoseconds.
func (a Attributes) Duration(unit float64, keys ...string) int64 {
	return max(Whole(a.Number(keys...)*unit), 0)
}

// The units of Duration.
const (
	Milliseconds = 1e6
	Seconds      = 1e9
)

// Whole rounds a number. One that no integer holds becomes -1, which is refused.
func Whole(n float64) int64 {
	if !(math.Abs(n) < 1e18) {
		return -1
	}
	return int64(math.Round(n))
}

// True reports whether a key is true.
func (a Attributes) True(key string) bool { return strings.EqualFold(a.Text(key), "true") }

// Put sets a key.
func (a *Attributes) Put(key, text string) {
	*a = append(*a, attribute{key, pcommon.NewValueStr(text)})
}

// Adopt gives key the value of the first of the other keys that is present.
func (a *Attributes) Adopt(key string, from ...string) {
	if value, found := a.find(from); found {
		*a = append(*a, attribute{key, value})
	}
}

// Last is the text of the last key that has a prefix and a suffix.
func (a Attributes) Last(prefix, suffix string) string {
	for i := len(a) - 1; i >= 0; i-- {
		if strings.HasPrefix(a[i].key, prefix) && strings.HasSuffix(a[i].key, suffix) {
			return a[i].value.AsString()
		}
	}
	return ""
}

// JSON is all the attributes as an object.
func (a Attributes) JSON() string {
	if len(a) == 0 {
		return ""
	}
	object := pcommon.NewValueMap()
	for _, each := range a[:min(len(a), 128)] {
		each.value.CopyTo(object.Map().PutEmpty(each.key))
	}
	return object.AsString()
}

func (a Attributes) label(l *fact.Labels) {
	for _, each := range a {
		var label *string
		switch each.key {
		case schemas.RunID:
			label = &l.Run
		case schemas.Agent:
			label = &l.Agent
		case schemas.Role:
			label = &l.Role
		case schemas.Workspace:
			label = &l.Workspace
		case schemas.Branch:
			label = &l.Branch
		case schemas.Account:
			label = &l.Account
		case schemas.LaunchID:
			label = &l.Launch
		case "host.name":
			label = &l.Host
		case "service.name":
			label = &l.Service
		default:
			continue
		}
		*label = each.value.AsString()
	}
}
