package otlp

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

const (
	ids   = `"traceId":"5b8efff798038103d269b633813fc60c","spanId":"eee19b7ec3c1b174"`
	times = `"startTimeUnixNano":"1712000000123456789","endTimeUnixNano":"1712000001000000000"`
)

func request(signal Signal, items string) []byte {
	names := map[Signal][2]string{Traces: {"Spans", "spans"}, Logs: {"Logs", "logRecords"}, Metrics: {"Metrics", "metrics"}}[signal]
	return fmt.Appendf(nil, `{"resource%[1]s":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},
		"scope%[1]s":[{"scope":{"name":"lib"},%[2]q:[%[3]s]}]}]}`, names[0], names[1], items)
}

// walk decodes a request with a dialect that shows each record to see, and states a fact for it.
func walk(signal Signal, encoding Encoding, body []byte, see func(*Record)) (*Walker, error) {
	read := func(r *Record, w emit.Writer) bool {
		see(r)
		w.Step(emit.Step{})
		return true
	}
	w := &Walker{Batch: new(emit.Batch), Dialects: []Dialect{{Span: read, Log: read, Point: read}}}
	return w, w.Decode(signal, encoding, string(body))
}

func only(t *testing.T, signal Signal, item string) (record Record) {
	t.Helper()
	w, err := walk(signal, JSON, request(signal, item), func(r *Record) { record = *r })
	if err != nil || w.Records != 1 || w.Rejected != 0 {
		t.Fatalf("%s: %d records, %v, %v", item, w.Records, w.Reason, err)
	}
	body, _ := toProtobuf(signal, string(request(signal, item)))
	if got := SignalOf(body); got != signal {
		t.Errorf("%s were taken for %s", signal, got)
	}
	return record
}

func TestIDsAreTheSameInEverySpelling(t *testing.T) {
	want := only(t, Traces, `{`+ids+`,`+times+`}`)
	if want.Trace != "5b8efff798038103d269b633813fc60c" || !strings.HasPrefix(want.Span, "eee19b7ec3c1b174") || want.Service != "shop" || want.Scope != "lib" {
		t.Fatalf("got %+v", want)
	}
	for _, spelled := range []string{
		`"traceId":"5B8EFFF798038103d269B633813FC60C","spanId":"EEE19b7ec3c1B174"`,
		`"trace_id":"5b8efff798038103d269b633813fc60c","span_id":"eee19b7ec3c1b174"`,
		`"traceId":"W47/95gDgQPSabYzgT/GDA==","spanId":"7uGbfsPBsXQ="`,
	} {
		span := only(t, Traces, `{`+spelled+`,`+times+`,"links":[{`+spelled+`}],"newField":1}`)
		log := only(t, Logs, `{`+spelled+`,"observedTimeUnixNano":"5"}`)
		if span.Trace != want.Trace || span.Span != want.Span || log.Trace != want.Trace || log.Span != want.Span || log.Start != 5 {
			t.Errorf("%s: got %+v and %+v", spelled, span, log)
		}
	}
}

func TestTimesAreExactAsStringsAndAsNumbers(t *testing.T) {
	for _, at := range []string{`"1712000000123456789"`, `1712000000123456789`} {
		r := only(t, Traces, `{`+ids+`,"startTimeUnixNano":`+at+`,"events":[{"name":"e","timeUnixNano":`+at+`}]}`)
		if r.Start != 1712000000123456789 || r.Events[0].At != r.Start || r.Events[0].Name != "e" {
			t.Errorf("%s: got %+v", at, r)
		}
	}
}

func TestNullIsAbsentAndAWholeNumberMayHaveAPoint(t *testing.T) {
	r := only(t, Traces, `{`+ids+`,`+times+`,"kind":1.0,"flags":1.0,"status":null,"attributes":[
		{"key":"nan","value":{"doubleValue":null}},{"key":"whole","value":{"intValue": 60.0}},{"key":"part","value":{"doubleValue":1.05}},
		{"key":"text","value":{"stringValue":"{\"a\":null,\"b\":1.0}"}}]}`)
	if r.Has("nan") || r.Count("whole") != 60 || r.Number("part") != 1.05 || r.Text("text") != `{"a":null,"b":1.0}` {
		t.Errorf("got %+v", r)
	}
}

func TestStatusIsANumberOrAName(t *testing.T) {
	for status, want := range map[string]string{
		`{"code":2}`: "error", `{"code":"STATUS_CODE_ERROR","message":"boom"}`: "boom", `{}`: "", `{"code":1}`: "", `{"code":99}`: "",
	} {
		if r := only(t, Traces, `{`+ids+`,`+times+`,"status":`+status+`}`); r.Error != want {
			t.Errorf("%s: got %q, want %q", status, r.Error, want)
		}
	}
}

func TestValuesOfEveryType(t *testing.T) {
	for _, c := range []struct {
		value, text string
		count       int64
	}{
		{`{"stringValue":" 12"}`, " 12", 12},
		{`{"intValue":"-7"}`, "-7", -7},
		{`{"doubleValue":2.6}`, "2.6", 3},
		{`{"doubleValue":"NaN"}`, "NaN", -1},
		{`{"boolValue":true}`, "true", 0},
		{`{"bytesValue":"AAE="}`, "AAE=", 0},
		{`{"arrayValue":{"values":[{},{"kvlistValue":{"values":[{"key":"a\"","value":{"stringValue":"b\n"}},{"key":"c","value":{"intValue":1}}]}}]}}`, `[null,{"a\"":"b\n","c":1}]`, 0},
	} {
		r := only(t, Logs, `{"timeUnixNano":1,"body":`+c.value+`,"attributes":[{"key":"k","value":{"intValue":5}},{"key":"k","value":`+c.value+`}]}`)
		if r.Text("k") != c.text || r.Body.AsString() != c.text || r.Count("k") != c.count {
			t.Errorf("%s: got %q and %d", c.value, r.Text("k"), r.Count("k"))
		}
	}
}

func TestPointsOfEveryKind(t *testing.T) {
	for _, c := range [][2]string{{"sum", `"asInt":"42"`}, {"sum", `"asDouble":42`}, {"histogram", `"sum":42,"count":2`}, {"exponentialHistogram", `"sum":42,"scale":1`}} {
		r := only(t, Metrics, `{"name":"m","`+c[0]+`":{"aggregationTemporality":2,"dataPoints":[
			{"startTimeUnixNano":1,"timeUnixNano":2,"attributes":[{"key":"k","value":{"stringValue":"v"}}],`+c[1]+`}]}}`)
		if r.Name != "m" || r.Value != 42 || !r.Cumulative || r.Start != 1 || r.End != 2 || r.Text("k") != "v" {
			t.Errorf("%s: got %+v", c, r)
		}
	}
}

// field is a delimited field, within as many others as there are further numbers.
func field(content []byte, numbers ...protowire.Number) []byte {
	for _, number := range numbers {
		content = protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
	}
	return content
}

func repeated(content []byte, count int) []byte {
	return []byte(strings.Repeat(string(content), count))
}

func TestRequestsPastALimitAreRefusedWhole(t *testing.T) {
	t.Parallel()
	var nested []byte
	for range maxNesting + 1 {
		nested = field(nested, 1, 5)
	}
	good := field(nil, 2, 2, 1)
	for name, c := range map[string]struct {
		encoding Encoding
		body     []byte
		want     error
	}{
		"cut short":        {Protobuf, append(good, good[:len(good)-1]...), errNotProtobuf},
		"deep protobuf":    {Protobuf, append(good, field(nested, 5, 2, 2, 1)...), errTooDeep},
		"many records":     {Protobuf, field(repeated(field(nil, 2), maxFacts+1), 2, 1), ErrTooMany},
		"a large resource": {Protobuf, field(repeated(field(nil, 1), maxOfResource+1), 1, 1), errResource},
		"deep JSON":        {JSON, repeated([]byte(`{"a":`), 1e6), rawjson.ErrTooDeep},
		"many objects":     {JSON, request(Logs, strings.Repeat("{},", maxContainers)+"{}"), ErrTooMany},
		"not JSON":         {JSON, []byte(`{"resourceLogs":`), rawjson.ErrMalformed},
	} {
		if w, err := walk(Logs, c.encoding, c.body, func(*Record) {}); !errors.Is(err, c.want) || len(w.Batch.Facts) != 0 {
			t.Errorf("%s: %d facts, %v", name, len(w.Batch.Facts), err)
		}
	}
}

func TestABadRecordIsRejectedAlone(t *testing.T) {
	for bad, want := range map[string]error{
		`{` + times + `}`: errNoID,
		`{` + ids + `}`:   errNoTime,
		`{` + ids + `,` + times + `,"events":[` + strings.Repeat("{},", maxAttributes) + `{}]}`: errAttributes,
	} {
		w, err := walk(Traces, JSON, request(Traces, bad+`,{`+ids+`,`+times+`}`), func(*Record) {})
		if err != nil || w.Rejected != 1 || !errors.Is(w.Reason, want) || len(w.Batch.Facts) != 1 {
			t.Errorf("want %v: got %d facts, %v, %v", want, len(w.Batch.Facts), w.Reason, err)
		}
	}
}
