// Package trace writes what hmz knows in other tools' formats: traces for
// Perfetto and Chrome's viewer, and metrics for Prometheus.
package trace

import (
	"io"
	"log/slog"

	"github.com/hmz/hmz/internal/analysis/criticalpath"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

const (
	maxDetail = 4 << 10   // Bytes of each prompt, input, output or reasoning.
	chunk     = 256 << 10 // Bytes that are gathered for one write.
)

// A Summary says how much a trace holds.
type Summary struct {
	Sessions int // Subagents included.
	Slices   int // Without those of sessions and programs.
	Programs int
}

// A format appends the parts of a trace to a buffer.
type format interface {
	begin(b []byte) []byte
	process(b []byte, p *timeline.Process) []byte
	track(b []byte, t *timeline.Track) []byte
	slice(b []byte, s *timeline.Slice, details []slog.Attr) []byte
	sample(b []byte, s timeline.Sample) []byte
	end(b []byte, c *contents) []byte
}

// A trace streams sheets to a writer, and keeps its first error.
type trace struct {
	format
	w       io.Writer
	buffer  []byte
	details []slog.Attr
	path    *timeline.Track // Nil until the critical path has a leg.
	gauges  *timeline.Process
	moved   map[*timeline.Track]*timeline.Track // The counters, as tracks of gauges.
	err     error
}

func write(w io.Writer, v *model.Result, f format) (Summary, error) {
	t := trace{format: f, w: w, buffer: f.begin(nil)}
	c := newContents(v)
	path := criticalpath.New(v)
	for sheet, err := range timeline.Sheets(v, model.WithContent) {
		if err != nil {
			return Summary{}, err
		}
		c.add(sheet)
		t.draw(sheet)
		t.drawPath(path.Add(sheet))
		if t.err != nil {
			return Summary{}, t.err
		}
	}
	t.buffer = f.end(t.buffer, c)
	t.flush(0)
	return c.Summary, t.err
}

func (t *trace) draw(sheet *timeline.Sheet) {
	for _, p := range sheet.Processes {
		t.buffer = t.process(t.buffer, p)
	}
	for _, track := range sheet.Tracks {
		if track.Counter {
			track = t.moveCounter(track)
		}
		t.buffer = t.track(t.buffer, track)
	}
	for _, s := range sheet.Slices {
		t.details = s.AppendDetails(t.details[:0], maxDetail)
		t.buffer = t.slice(t.buffer, s, t.details)
		t.flush(chunk)
	}
	for _, s := range sheet.Samples {
		s.Track = t.moved[s.Track]
		t.buffer = t.sample(t.buffer, s)
		t.flush(chunk)
	}
}

// moveCounter puts a counter in a process that comes after all others. In its
// agent's, viewers would show it first and push the sessions off the screen.
func (t *trace) moveCounter(counter *timeline.Track) *timeline.Track {
	if t.gauges == nil {
		t.gauges = &timeline.Process{ID: 99_998, Name: "counters"}
		t.moved = map[*timeline.Track]*timeline.Track{}
		t.buffer = t.process(t.buffer, t.gauges)
	}
	t.moved[counter] = &timeline.Track{ID: counter.ID, Process: t.gauges, Name: counter.Name + " · " + counter.Process.Name, Counter: true}
	return t.moved[counter]
}

// drawPath adds legs of the critical path, in a process that comes before all others.
// They are named by kind alone, which gives each kind one colour. Idle time is a gap.
func (t *trace) drawPath(legs []criticalpath.Leg) {
	if t.path == nil && len(legs) > 0 {
		t.path = &timeline.Track{Name: "critical path", Process: &timeline.Process{Name: "critical path"}}
		t.buffer = t.track(t.process(t.buffer, t.path.Process), t.path)
	}
	for _, leg := range legs {
		if leg.Kind == criticalpath.Idle {
			continue
		}
		t.details = append(t.details[:0], slog.String("agent", leg.Agent), slog.String("slice", leg.Name))
		t.buffer = t.slice(t.buffer, &timeline.Slice{Track: t.path, Category: "critical_path", Name: leg.Kind, Start: leg.Start, End: leg.End}, t.details)
		t.flush(chunk)
	}
}

// pid leaves 0 to the kernel, as viewers expect.
func pid(p *timeline.Process) int { return p.ID + 1 }

// rank orders a process's tracks: each row with its lanes.
func rank(t *timeline.Track) int { return t.Row*1000 + min(t.Lane, 999) }

// flush writes the buffer if it holds more than some bytes.
func (t *trace) flush(above int) {
	if len(t.buffer) <= above {
		return
	}
	if t.err == nil {
		_, t.err = t.w.Write(t.buffer)
	}
	t.buffer = t.buffer[:0]
}
