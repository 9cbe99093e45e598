package analysis

import (
	"github.com/hmz/hmz/internal/model"
)

// loopCalls is how many identical calls, with no new call between them, make a loop.
const loopCalls = 5

// A callKey is what makes two tool calls the same: the tool, the input, and the result unless both failed.
type callKey struct {
	tool, input, output string
	failed              bool
}

// A streak is the times that one call was made in a period with no new call.
type streak struct {
	first, last *model.Item
	count       int64
	period      int
}

// findLoops divides a turn into periods, each begun by a call that the turn had not made
// before, and notes the longest streak of each.
func (sc *scanner) findLoops(t *model.Turn) {
	if !mayLoop(t) {
		return
	}

	streaks := map[callKey]*streak{}
	var period int
	var longest *streak // Of this period.
	for _, it := range t.Items {
		// The result of a call that has not ended may yet be the same.
		if it.Kind != model.KindToolCall || !sc.within.Holds(it.When) || sc.within.End(it.End) == 0 {
			continue
		}

		key := callKeyOf(it)
		known := streaks[key]
		switch {
		case known == nil:
			sc.noteLoop(longest)
			longest = nil
			period++
			if key.input != "" {
				streaks[key] = &streak{first: it, last: it, count: 1, period: period}
			}
			continue
		case known.period != period:
			*known = streak{first: it, last: it, count: 1, period: period}
		case it.Start >= known.last.End: // Calls made together are a fan-out.
			known.last = it
			known.count++
		}
		if longest == nil || known.count > longest.count {
			longest = known
		}
	}
	sc.noteLoop(longest)
}

func callKeyOf(it *model.Item) callKey {
	if it.Failed {
		return callKey{tool: it.Name, input: it.ToolCall.InputHash, failed: true}
	}
	return callKey{tool: it.Name, input: it.ToolCall.InputHash, output: it.ToolCall.OutputHash}
}

// mayLoop rules out most turns cheaply: a loop has many calls with one hash of their input.
func mayLoop(t *model.Turn) bool {
	var counts [256]uint8
	for _, it := range t.Items {
		if it.Kind != model.KindToolCall || it.ToolCall.InputHash == "" {
			continue
		}
		hash := it.ToolCall.InputHash
		bucket := hash[len(hash)-1] + 37*hash[len(hash)/2]
		counts[bucket]++
		if counts[bucket] == loopCalls {
			return true
		}
	}
	return false
}

// noteLoop adds a finding for a streak that is long enough, with all that was spent during it.
func (sc *scanner) noteLoop(s *streak) {
	if s == nil || s.count < loopCalls {
		return
	}
	loop := model.Finding{Start: s.first.Start, End: s.last.End, Count: s.count, Subject: SubjectOf(s.first)}
	for _, it := range s.first.Turn.Items {
		if it.Start >= loop.Start && it.Start < loop.End {
			loop.Cost += sc.within.Sum(it).Cost
		}
	}
	sc.found.Loops = appendFinding(sc.found.Loops, loop)
}
