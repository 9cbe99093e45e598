package timeline

import (
	"container/heap"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// counters puts changes in order of time, since an agent's sessions may overlap
// and belong to several session trees.
type counters struct {
	byKey   map[counterKey]*counter
	pending changes
}

type counterKey struct {
	process *Process
	name    string
}

// A counter sums integers, so that a rate returns to exactly zero.
type counter struct {
	track *Track
	unit  float64 // How many of value make one.
	value int64
}

type change struct {
	counter *counter
	at      model.Time
	by      int64
	replace bool // The counter is set to by, not raised by it.
}

// changes is a heap, earliest first.
type changes []change

func (c changes) Len() int           { return len(c) }
func (c changes) Less(i, j int) bool { return c[i].at < c[j].at }
func (c changes) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *changes) Push(x any)        { *c = append(*c, x.(change)) }
func (c *changes) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

// note adds a change of one of a process's counters, and makes that counter if it is the first.
func (l *layout) note(process *Process, name string, unit float64, c change) {
	key := counterKey{process, name}
	c.counter = l.counters.byKey[key]
	if c.counter == nil {
		track := l.addTrack(&Track{Process: process, Name: name, Counter: true})
		c.counter = &counter{track: track, unit: unit}
		l.counters.byKey[key] = c.counter
	}
	heap.Push(&l.counters.pending, c)
}

// countProgram draws each stretch between two samples with the CPU that was used in it, and the memory at its end.
func (l *layout) countProgram(s *Slice, r *row) {
	set := func(at model.Time, permille, memory int64) {
		l.note(r.process, "CPU (%)", 10, change{at: at, by: permille, replace: true})
		l.note(r.process, "memory (MB)", 1e6, change{at: at, by: memory, replace: true})
	}
	before := model.ProgramSample{At: s.Start}
	for _, sample := range s.Item.Program.Samples {
		if took := sample.At.Sub(before.At); took > 0 && sample.At <= s.End {
			set(before.At, int64(1000*float64(max(sample.CPU-before.CPU, 0))/float64(took)), sample.Memory)
			before = sample
		}
	}
	if before.At > s.Start {
		set(s.End, 0, 0)
	}
}

// count notes what a request does to its agent's counters, or a program to its own.
func (l *layout) count(s *Slice, r *row) {
	if s.Category == Program {
		l.countProgram(s, r)
	}
	tokens := s.Sum.Tokens
	if s.Item == nil || tokens.Total() == 0 && s.Sum.Cost == 0 {
		return
	}
	note := func(name string, unit float64, c change) { l.note(r.process, name, unit, c) }
	if s.Sum.Cost > 0 {
		note("cost ($)", 1e9, change{at: s.End, by: int64(s.Sum.Cost)})
	}
	if s.Item.Kind != model.KindRequest {
		return
	}
	if length := s.End.Sub(s.Start); length >= time.Millisecond {
		rate := int64(float64(tokens.Output) * 1e3 / length.Seconds())
		note("output tokens/s", 1e3, change{at: s.Start, by: rate})
		note("output tokens/s", 1e3, change{at: s.End, by: -rate})
	}
	if number, ok := strings.CutPrefix(r.name, mainRow); ok && s.Item.Purpose == "" {
		note("context tokens"+number, 1, change{at: s.Start, by: tokens.Prompt(), replace: true})
	}
}

// flush adds to the sheet the samples before a moment: one for each counter and time.
func (l *layout) flush(before model.Time) {
	latest := map[*counter]int{}
	for pending := &l.counters.pending; len(*pending) > 0 && (*pending)[0].at < before; {
		c := heap.Pop(pending).(change)
		if c.replace {
			c.counter.value = 0
		}
		c.counter.value += c.by
		i, ok := latest[c.counter]
		if !ok || l.sheet.Samples[i].At != c.at {
			i = len(l.sheet.Samples)
			l.sheet.Samples = append(l.sheet.Samples, Sample{Track: c.counter.track, At: c.at})
			latest[c.counter] = i
		}
		l.sheet.Samples[i].Value = float64(c.counter.value) / c.counter.unit
	}
}
