// Package trace writes the Result of a query as a trace for Perfetto or for Chrome's viewer.
package trace

import (
	"io"
	"log/slog"

	"github.com/hmz/hmz/internal/analysis/criticalpath"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// chunk is the bytes that are gathered for one write.
const chunk = 256 << 10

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

// An encoder streams sheets to a writer, and keeps its first error.
type encoder struct {
	format
	w              io.Writer
	buffer         []byte
	details        []slog.Attr
	path           *timeline.Track // Nil until the critical path has a leg.
	counterProcess *timeline.Process
	moved          map[*timeline.Track]*timeline.Track // The counters, as tracks of counterProcess.
	err            error
}

func write(w io.Writer, work *model.Result, f format) (Summary, error) {
	e := encoder{format: f, w: w, buffer: f.begin(nil)}
	c := newContents(work)
	path := criticalpath.New(work)

	for sheet, err := range timeline.Sheets(work, model.WithContent) {
		if err != nil {
			return Summary{}, err
		}
		c.add(sheet)
		e.draw(sheet)
		e.drawPath(path.Add(sheet))
		if e.err != nil {
			return Summary{}, e.err
		}
	}

	e.buffer = f.end(e.buffer, c)
	e.flush(0)
	return c.Summary, e.err
}

func (e *encoder) draw(sheet *timeline.Sheet) {
	for _, p := range sheet.Processes {
		e.buffer = e.process(e.buffer, p)
	}
	for _, track := range sheet.Tracks {
		if track.Counter {
			track = e.moveCounter(track)
		}
		e.buffer = e.track(e.buffer, track)
	}
	for _, s := range sheet.Slices {
		e.details = s.AppendDetails(e.details[:0])
		e.buffer = e.slice(e.buffer, s, e.details)
		e.flush(chunk)
	}
	for _, s := range sheet.Samples {
		s.Track = e.moved[s.Track]
		e.buffer = e.sample(e.buffer, s)
		e.flush(chunk)
	}
}

// moveCounter puts a counter in a process that comes after all others. In its
// agent's, viewers would show it first and push the sessions off the screen.
func (e *encoder) moveCounter(counter *timeline.Track) *timeline.Track {
	if e.counterProcess == nil {
		e.counterProcess = &timeline.Process{ID: 99_998, Name: "counters"}
		e.moved = map[*timeline.Track]*timeline.Track{}
		e.buffer = e.process(e.buffer, e.counterProcess)
	}
	e.moved[counter] = &timeline.Track{
		ID: counter.ID, Process: e.counterProcess, Name: counter.Name + " · " + counter.Process.Name, Counter: true,
	}
	return e.moved[counter]
}

// drawPath adds legs of the critical path, in a process that comes before all others.
// They are named by kind alone, which gives each kind one colour. Idle time is a gap.
func (e *encoder) drawPath(legs []criticalpath.Leg) {
	if e.path == nil && len(legs) > 0 {
		e.path = &timeline.Track{Name: "critical path", Process: &timeline.Process{Name: "critical path"}}
		e.buffer = e.process(e.buffer, e.path.Process)
		e.buffer = e.track(e.buffer, e.path)
	}
	for _, leg := range legs {
		if leg.Kind == criticalpath.Idle {
			continue
		}
		e.details = append(e.details[:0], slog.String("agent", leg.Agent), slog.String("slice", leg.Name))
		slice := &timeline.Slice{Track: e.path, Category: "critical_path", Name: leg.Kind, Start: leg.Start, End: leg.End}
		e.buffer = e.slice(e.buffer, slice, e.details)
		e.flush(chunk)
	}
}

// pid leaves 0 to the kernel, as viewers expect.
func pid(p *timeline.Process) int { return p.ID + 1 }

// rank orders a process's tracks: each row with its lanes.
func rank(t *timeline.Track) int { return t.Row*1000 + min(t.Lane, 999) }

// flush writes the buffer if it holds more than some bytes.
func (e *encoder) flush(above int) {
	if len(e.buffer) <= above {
		return
	}
	if e.err == nil {
		_, e.err = e.w.Write(e.buffer)
	}
	e.buffer = e.buffer[:0]
}
