package trace

import (
	"encoding/json"
	"io"
	"log/slog"
	"strconv"

	"github.com/hmz/hmz/query"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// Chrome writes selected work as a trace in Chrome's JSON format, with times in whole
// microseconds since 1970.
func Chrome(w io.Writer, work *query.Result) (Summary, error) { return write(w, work, &chrome{}) }

type chrome struct{ started bool }

func (*chrome) begin(b []byte) []byte { return append(b, `{"traceEvents":[`...) }

// event opens an event's object.
func (c *chrome) event(b []byte, phase, name string, process, tid int) []byte {
	if c.started {
		b = append(b, ',')
	}
	c.started = true

	b = append(b, "\n"+`{"ph":"`...)
	b = append(b, phase...)
	b = append(b, '"')
	b = text(b, "name", name)
	b = number(b, "pid", int64(process))
	return number(b, "tid", int64(tid))
}

func microseconds(t model.Time) int64 { return int64(t) / 1e3 }

func key(b []byte, name string) []byte {
	if b[len(b)-1] != '{' {
		b = append(b, ',')
	}
	b = append(b, '"')
	b = append(b, name...)
	return append(b, `":`...)
}

func text(b []byte, name, value string) []byte { return gjson.AppendJSONString(key(b, name), value) }

func number(b []byte, name string, n int64) []byte { return strconv.AppendInt(key(b, name), n, 10) }

// arguments closes an event with its arguments.
func arguments(b []byte, details ...slog.Attr) []byte {
	b = append(key(b, "args"), '{')
	for _, d := range details {
		if d.Value.Kind() == slog.KindString {
			b = text(b, d.Key, d.Value.String())
		} else {
			b = append(key(b, d.Key), d.Value.String()...)
		}
	}
	return append(b, "}}"...)
}

func (c *chrome) process(b []byte, p *timeline.Process) []byte {
	b = arguments(c.event(b, "M", "process_name", pid(p), 0), slog.String("name", p.Name))
	return arguments(c.event(b, "M", "process_sort_index", pid(p), 0), slog.Int("sort_index", pid(p)))
}

// thread numbers a track so that no viewer takes it for a process's main thread.
func thread(t *timeline.Track) int { return 100_000 + t.ID }

func (c *chrome) track(b []byte, t *timeline.Track) []byte {
	if t.Counter {
		return b
	}
	b = arguments(c.event(b, "M", "thread_name", pid(t.Process), thread(t)), slog.String("name", t.Name))
	return arguments(c.event(b, "M", "thread_sort_index", pid(t.Process), thread(t)), slog.Int("sort_index", rank(t)))
}

func (c *chrome) slice(b []byte, s *timeline.Slice, details []slog.Attr) []byte {
	at := func(b []byte, phase, category, name string, moment model.Time) []byte {
		b = c.event(b, phase, name, pid(s.Track.Process), thread(s.Track))
		b = text(b, "cat", category)
		return number(b, "ts", microseconds(moment))
	}

	// Rounding both ends alike keeps what nests nested.
	b = at(b, "X", s.Category, s.Name, s.Start)
	b = number(b, "dur", microseconds(s.End)-microseconds(s.Start))
	b = arguments(b, details...)

	for _, a := range s.In {
		b = append(number(at(b, "f", a.Kind, a.Kind, a.At), "id", int64(a.ID)), `,"bp":"e"}`...)
	}
	for _, a := range s.Out {
		b = append(number(at(b, "s", a.Kind, a.Kind, a.At), "id", int64(a.ID)), '}')
	}
	return b
}

func (c *chrome) sample(b []byte, s timeline.Sample) []byte {
	b = c.event(b, "C", s.Track.Name, pid(s.Track.Process), 0)
	b = number(b, "ts", microseconds(s.At))
	return arguments(b, slog.Float64("value", s.Value))
}

func (*chrome) end(b []byte, c *contents) []byte {
	data, _ := json.Marshal(c.otherData()) // Strings always encode.
	b = append(b, "\n"+`],"displayTimeUnit":"ms","otherData":`...)
	b = append(b, data...)
	return append(b, "}\n"...)
}
