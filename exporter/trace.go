// Package exporter writes what hmz knows in other tools' formats: traces for
// Perfetto and Chrome's viewer, and metrics for Prometheus.
package exporter

import (
	"io"
	"log/slog"

	"github.com/hmz/hmz/internal/store"
	"github.com/hmz/hmz/internal/timeline"
	"github.com/hmz/hmz/internal/view"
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
	err     error
}

func write(w io.Writer, v *view.View, f format) (Summary, error) {
	t, c := trace{format: f, w: w, buffer: f.begin(nil)}, newContents(v)
	for sheet, err := range timeline.Sheets(v, store.WithBodies) {
		if err != nil {
			return Summary{}, err
		}
		c.add(sheet)
		if t.draw(sheet); t.err != nil {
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
		t.buffer = t.track(t.buffer, track)
	}
	for _, s := range sheet.Slices {
		t.details = s.AppendDetails(t.details[:0], maxDetail)
		t.buffer = t.slice(t.buffer, s, t.details)
		t.flush(chunk)
	}
	for _, s := range sheet.Samples {
		t.buffer = t.sample(t.buffer, s)
		t.flush(chunk)
	}
}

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
