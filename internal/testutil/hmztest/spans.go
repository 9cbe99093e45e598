package hmztest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Epoch is second zero of the spans made here.
var Epoch = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

// At is a moment in seconds since Epoch.
func At(seconds float64) time.Time { return Epoch.Add(time.Duration(seconds * 1e9)) }

// Stamp is At as RFC 3339.
func Stamp(seconds float64) string { return At(seconds).Format(time.RFC3339Nano) }

// Attrs are attributes: strings, ints, floats and bools.
type Attrs map[string]any

// A Span has any text for its ids, and seconds since Epoch for its times.
type Span struct {
	Trace, ID, Parent string
	Name              string
	Start, End        float64
	Open              bool // It is only announced, and was last heard of at End.
	Failed            bool
	Attrs             Attrs
}

// Turn is an agent's turn in a session, and the root of a trace of its own.
func Turn(id, agent, session string, start, end float64) Span {
	return Span{Trace: id, ID: id, Name: "invoke_agent " + agent, Start: start, End: end, Attrs: Attrs{
		"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent, "gen_ai.conversation.id": session,
	}}
}

// Child is any span within s.
func (s Span) Child(name string, start, end float64, attrs Attrs) Span {
	id := fmt.Sprint(s.ID, "/", name, start)
	return Span{Trace: s.Trace, ID: id, Parent: s.ID, Name: name, Start: start, End: end, Attrs: attrs}
}

// Chat is a model call within s.
func (s Span) Chat(model string, start, end float64, input, output int) Span {
	return s.Child("chat "+model, start, end, Attrs{
		"gen_ai.operation.name":      "chat",
		"gen_ai.request.model":       model,
		"gen_ai.usage.input_tokens":  input,
		"gen_ai.usage.output_tokens": output,
	})
}

// Tool is a tool call within s.
func (s Span) Tool(name, arguments string, start, end float64) Span {
	return s.Child("execute_tool "+name, start, end, Attrs{
		"gen_ai.operation.name":      "execute_tool",
		"gen_ai.tool.name":           name,
		"gen_ai.tool.call.arguments": arguments,
	})
}

// Subagent is a subagent's turn within s.
func (s Span) Subagent(name string, start, end float64) Span {
	return s.Child("invoke_agent "+name, start, end, Attrs{
		"gen_ai.operation.name": "invoke_agent",
		"gen_ai.agent.name":     name,
	})
}

// With is s with more attributes.
func (s Span) With(attrs Attrs) Span {
	all := Attrs{}
	maps.Copy(all, s.Attrs)
	maps.Copy(all, attrs)
	s.Attrs = all
	return s
}

// Opened is s while it is still open.
func (s Span) Opened() Span {
	s.Open = true
	return s
}

// Failing is s with an error.
func (s Span) Failing() Span {
	s.Failed = true
	return s
}

type object = map[string]any

func (a Attrs) list() (list []object) {
	for key, value := range a {
		list = append(list, object{"key": key, "value": object{valueField(value): value}})
	}
	return list
}

// valueField is the field of an OTLP AnyValue that holds a value.
func valueField(value any) string {
	switch value.(type) {
	case int:
		return "intValue"
	case float64:
		return "doubleValue"
	case bool:
		return "boolValue"
	}
	return "stringValue"
}

func spanID(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%016x", xxhash.Sum64String(text))
}

func (s Span) ids() object {
	trace := spanID(cmp.Or(s.Trace, "trace"))
	return object{"traceId": trace + trace, "spanId": spanID(s.ID), "attributes": s.Attrs.list()}
}

func nanoseconds(seconds float64) string { return strconv.FormatInt(At(seconds).UnixNano(), 10) }

func request(signal, items string, resource Attrs, list []object) string {
	text, _ := json.Marshal(object{"resource" + signal: []object{{ // Plain values always encode.
		"resource": object{"attributes": resource.list()}, "scope" + signal: []object{{items: list}},
	}}})
	return string(text)
}

// Traces is the OTLP JSON of spans that have ended.
func Traces(resource Attrs, spans ...Span) string {
	list := []object{}
	for _, s := range spans {
		span := s.ids()
		span["parentSpanId"] = spanID(s.Parent)
		span["name"] = s.Name
		span["startTimeUnixNano"] = nanoseconds(s.Start)
		span["endTimeUnixNano"] = nanoseconds(s.End)
		if s.Failed {
			span["status"] = object{"code": 2}
		}
		list = append(list, span)
	}
	return request("Spans", "spans", resource, list)
}

// Log sends a log event within a span.
func (m *Machine) Log(resource Attrs, within Span, event string, at float64, attrs Attrs) {
	m.t.Helper()
	within.Attrs = attrs
	m.log(resource, within, event, at, at)
}

func (m *Machine) log(resource Attrs, s Span, event string, at, observed float64) {
	m.t.Helper()
	record := s.ids()
	record["eventName"] = event
	record["timeUnixNano"] = nanoseconds(at)
	record["observedTimeUnixNano"] = nanoseconds(observed)
	m.Post("logs", request("Logs", "logRecords", resource, []object{record}))
}

// Send delivers spans: those that have ended in one request, and each open one
// as an announcement.
func (m *Machine) Send(resource Attrs, spans ...Span) {
	m.t.Helper()
	var ended []Span
	for _, s := range spans {
		if s.Open {
			announcement := s.With(Attrs{"hmz.span.name": s.Name, "hmz.span.parent_id": spanID(s.Parent)})
			m.log(resource, announcement, "hmz.span.start", s.Start, s.End)
		} else {
			ended = append(ended, s)
		}
	}
	m.Post("traces", Traces(resource, ended...))
}
