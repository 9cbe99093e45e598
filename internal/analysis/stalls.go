package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// stallAfter is how long a turn may go with no progress.
const stallAfter = 10 * time.Minute

// A progress is a time in which a turn was not stalled. It may be an instant, or last Forever.
type progress struct {
	from, to model.Time
	pending  *model.Item // What began then, and has not succeeded.
}

// subagentWorkOf lists, by the id of each session, when its subagents were at work.
func subagentWorkOf(tree *model.SessionTree, within model.TimeRange) map[string][]progress {
	work := map[string][]progress{}
	for t := range tree.Turns {
		if s := t.Session; s.Parent != nil && !s.Advisor && t.Start <= within.Until() {
			turn := progress{from: t.Start, to: cmp.Or(within.End(t.End), model.Forever)}
			work[s.Parent.ID] = append(work[s.Parent.ID], turn)
		}
	}
	return work
}

// findStalls looks for a time in which nothing of a turn began or ended. For an open
// turn it also notes since when it has been quiet, which a later reader compares with its clock.
func (sc *scanner) findStalls(t *model.Turn) {
	end := sc.within.End(t.End)
	if end != 0 && (end.Sub(t.Start) < stallAfter || !sc.reportsWork) {
		return
	}

	quietSince := t.Start
	var pending []*model.Item
	for _, step := range append(sc.progressOf(t), progress{from: end}) {
		until := min(step.from, cmp.Or(end, model.Forever))
		if until.Sub(quietSince) >= stallAfter && sc.within.Meets(quietSince, until) {
			stall := model.Finding{Start: quietSince, End: until, Subject: sc.pendingAt(quietSince, pending)}
			sc.found.Stalls = appendFinding(sc.found.Stalls, stall)
		}
		quietSince = max(quietSince, step.to)
		if step.pending != nil {
			pending = append(pending, step.pending)
		}
	}

	isExcused := quietSince == model.Forever || quietSince > sc.within.Until()
	if end != 0 || isExcused {
		return
	}
	// With nothing under way, a turn that only a log or its own calls told of may merely lack the report of its end.
	endMayBeLost := t.Implied || sc.reportsWork && t.Sources == model.FromLog && !t.Announced
	if subject := sc.pendingAt(quietSince, pending); subject != "" || !endMayBeLost {
		sc.found.Quiet = &model.Finding{Start: quietSince, Subject: subject}
	}
}

// progressOf lists a turn's progress by its start. What went on to succeed, a subagent's work and a
// wait on a person count for as long as they last. A session that reports no work has only its heartbeats.
func (sc *scanner) progressOf(t *model.Turn) []progress {
	steps := []progress{{from: t.Start, to: t.Start}}
	if !sc.reportsWork {
		steps[0].to = min(t.Last, sc.within.Until())
	}
	steps = append(steps, sc.subagentWork...)

	for _, it := range t.Items {
		end := sc.within.End(it.End)
		switch {
		case it.Start > sc.within.Until():
		case it.Kind == model.KindWait:
			steps = append(steps, progress{from: it.Start, to: cmp.Or(end, model.Forever)})
		case it.Kind != model.KindRequest && it.Kind != model.KindToolCall && it.Kind != model.KindStep:
		case end != 0 && !it.Failed:
			steps = append(steps, progress{from: it.Start, to: end})
		default:
			steps = append(steps, progress{from: it.Start, to: it.Start, pending: it})
			if end != 0 {
				steps = append(steps, progress{from: end, to: end})
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b progress) int { return cmp.Compare(a.from, b.from) })
	return steps
}

// pendingAt names the latest of some items that had not ended at a moment, if any.
func (sc *scanner) pendingAt(at model.Time, pending []*model.Item) string {
	for _, it := range slices.Backward(pending) {
		if end := sc.within.End(it.End); end == 0 || end > at {
			return SubjectOf(it)
		}
	}
	return ""
}
