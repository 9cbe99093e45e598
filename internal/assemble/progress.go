package assemble

import (
	"cmp"
	"math"
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
)

// repeats counts how often a turn has made each call since it last made a new one.
type repeats struct {
	seen  map[sameCall]*repeat
	epoch int     // Grows with each new call.
	worst *repeat // Of this epoch.
}

// A sameCall is what makes two tool calls the same: the tool, the input, and the
// result, unless both failed.
type sameCall struct{ tool, input, output string }

type repeat struct {
	first, last *Item
	count       int64
	epoch       int
}

// mayLoop rules out most turns cheaply: a loop has many calls with one hash of their input.
func mayLoop(t *Turn) bool {
	var counts [256]uint8
	for _, it := range t.Items {
		if n := len(it.Series); it.Kind == fact.Tool && n > 0 {
			bucket := it.Series[n-1] + 37*it.Series[n/2]
			counts[bucket]++
			if counts[bucket] == loopCalls {
				return true
			}
		}
	}
	return false
}

func (r *repeats) note(it *Item, w *watch) {
	if w.cut.End(it.End) == 0 {
		return // Its result may yet be the same.
	}
	key := sameCall{it.Name, it.Series, it.From}
	if it.Is(fact.Failed) {
		key.output = " failed"
	}
	known := r.seen[key]
	if known == nil {
		r.end(w)
		r.epoch++
		if it.Series == "" {
			return
		}
		if r.seen == nil {
			r.seen = map[sameCall]*repeat{}
		}
		r.seen[key] = &repeat{it, it, 1, r.epoch}
		return
	}
	if known.epoch != r.epoch {
		*known = repeat{it, it, 1, r.epoch}
	} else if it.Start >= known.last.End { // Calls made together are a fan-out.
		known.last = it
		known.count++
	}
	if r.worst == nil || known.count > r.worst.count {
		r.worst = known
	}
}

func (r *repeats) end(w *watch) {
	if worst := r.worst; worst != nil && worst.count >= loopCalls {
		loop := Finding{Start: worst.first.Start, End: worst.last.End, Count: worst.count, Subject: worst.first.label()}
		for _, it := range worst.first.Turn.Items {
			if it.Start >= loop.Start && it.Start < loop.End {
				loop.Cost += w.cut.Sum(it).Cost
			}
		}
		keepEpisode(&w.Loops, loop)
	}
	r.worst = nil
}

func (it *Item) label() string {
	switch {
	case it.Kind == fact.Request:
		return "a request to " + it.Price.Model
	case it.Title == "":
		return mask.Title(it.Name)
	}
	return mask.Title(it.Name + ": " + it.Title)
}

// findStalls looks for a time in which nothing of a turn began or ended. What
// went on to succeed, a subagent's work and a wait on a person all excuse it.
// A session that itemises nothing is judged only by its heartbeats.
func (w *watch) findStalls(t *Turn, delegated []Finding, itemised bool) {
	end := w.cut.End(t.End)
	if end != 0 && (end-t.Start < Stalled || !itemised) {
		return
	}
	type progress struct {
		from, to int64
		pending  *Item // What began then, and has not succeeded.
	}
	steps := []progress{{t.Start, t.Start, nil}}
	if !itemised {
		steps[0].to = min(t.Last, w.cut.Until())
	}
	for _, e := range delegated {
		steps = append(steps, progress{e.Start, e.End, nil})
	}
	for _, it := range t.Items {
		switch ended := w.cut.End(it.End); {
		case it.Start > w.cut.Until() || !it.isWork() && it.Kind != fact.Step && it.Kind != fact.Wait && it.Kind != fact.Request:
		case it.Kind == fact.Wait:
			steps = append(steps, progress{it.Start, cmp.Or(ended, math.MaxInt64), nil})
		case ended != 0 && !it.Is(fact.Failed):
			steps = append(steps, progress{it.Start, ended, nil})
		default:
			steps = append(steps, progress{it.Start, it.Start, it})
			if ended != 0 {
				steps = append(steps, progress{ended, ended, nil})
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b progress) int { return cmp.Compare(a.from, b.from) })
	quiet := t.Start
	pending := []*Item(nil)
	episode := func(until int64) Finding {
		e := Finding{Start: quiet, End: until}
		for _, it := range pending {
			if ended := w.cut.End(it.End); ended == 0 || ended > quiet {
				e.Subject = it.label()
			}
		}
		return e
	}
	for _, step := range append(steps, progress{from: end}) {
		if until := min(step.from, cmp.Or(end, math.MaxInt64)); until-quiet >= Stalled && w.cut.Meets(quiet, until) {
			keepEpisode(&w.Stalls, episode(until))
		}
		quiet = max(quiet, step.to)
		if step.pending != nil {
			pending = append(pending, step.pending)
		}
	}
	// With nothing under way, a turn that only a log or its own calls told of may merely lack the report of its end.
	endMayBeLost := t.implied || itemised && t.Source == fact.FromLog && !t.Is(fact.Announced)
	if e := episode(0); end == 0 && quiet <= w.cut.Until() && (e.Subject != "" || !endMayBeLost) {
		w.Quiet = &e
	}
}
