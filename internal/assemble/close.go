package assemble

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// missedHeartbeats is the silence after which an announced turn is known to have
// died, if its session has gone on.
const missedHeartbeats = time.Minute

// closeTurns ends the turns and waits that no source ended but that are over.
func (a *assembler) closeTurns() {
	launchers := map[string]*turn{} // The turns that stand for commands, by launch.
	endings := map[string][]*item{} // The ends of tasks, by the session that each ran.
	for t := range a.turns {
		t.last = max(t.Start, t.End, t.Seen)
		for _, it := range t.items {
			if it.isWork() || it.Kind == fact.Step || it.Kind == fact.Wait || t.kind == model.Synthetic {
				t.last = max(t.last, it.Start, it.End, it.Seen)
			}
			if it.Kind == fact.Task && it.To != "" && it.Status != model.StatusRunning {
				endings[it.To] = append(endings[it.To], it)
			}
		}
		if t.Is(fact.Launcher) {
			launchers[t.Launch] = t
			t.End = cmp.Or(t.End, t.endByExit())
			a.noteFailure(t)
		}
	}

	for _, s := range a.ordered {
		s.findParentCall()
		for i, t := range s.turns {
			for _, it := range t.items {
				t.Launch = cmp.Or(t.Launch, it.Launch)
			}
			t.launch = t.Launch
			t.failScripts()
			t.holdOpen()
			if t.End == 0 {
				t.close(s.turns[i+1:], endings[s.id], launchers[t.Launch])
			}
			t.last = max(t.last, t.End)
			t.joinWaits()
			t.closeWaits()
		}
	}

	for t := range a.turns {
		if launcher := launchers[t.Launch]; launcher != nil && launcher != t && t.kind == model.Normal {
			launcher.yieldTo(t.Start)
		}
	}
	for launch, launcher := range launchers {
		if start, ok := a.seal.FirstTurns[launch]; ok {
			launcher.yieldTo(start)
		}
	}
}

// noteFailure keeps how a launched command ended, and marks that moment with an
// event, since the turn itself may be shortened to the command's startup.
func (a *assembler) noteFailure(t *turn) {
	if !t.Is(fact.Failed) || t.End == 0 {
		return
	}
	code, _ := strconv.Atoi(t.Detail) // A command that could not be started has none.
	t.failure = &model.Failure{At: model.Time(t.End), Code: code}
	a.addItem(t, fact.Fact{
		Kind: fact.Event, Source: t.Source, Flags: fact.Failed, Key: t.Key + " exit",
		Name: "command ended", Title: t.failure.String(), Start: t.End, End: t.End,
	})
}

// yieldTo shortens the turn of a launched command to the time before a turn that the command reported.
func (t *turn) yieldTo(reportedStart int64) {
	if t.kind != model.Startup || reportedStart < t.End {
		t.kind = model.Startup
		t.End = max(reportedStart, t.Start)
		t.last = t.End
	}
	t.Flags &^= fact.Failed // However the command ended, it had started.
}

// supersededFrom is when a later turn of its session must begin, at the earliest, to show that an open turn is over.
func (t *turn) supersededFrom() int64 {
	isTopLevel := t.session.parent == nil
	switch {
	case t.Is(fact.Announced) || t.implied && isTopLevel:
		return t.last + int64(missedHeartbeats)
	case isTopLevel:
		return t.Start // A CLI's session takes one turn at a time.
	}
	return t.last
}

// beginsFrom reports whether t is a turn in its own right that begins at a moment or later.
func (t *turn) beginsFrom(at int64) bool { return t.kind == model.Normal && t.Start >= at }

// close ends an open turn if something shows that it is over: its answer, a stop, the end of the task or
// the call that ran it, a later turn, or the end of its command or its process.
func (t *turn) close(later []*turn, endings []*item, launcher *turn) {
	if t.kind == model.Synthetic {
		t.End = t.last
		return
	}
	if answer := t.answer(); answer != nil {
		t.End = answer.End
		if answer.Is(fact.Failed) {
			t.Status = cmp.Or(t.Status, model.StatusFailed)
		}
		return
	}

	if stop := t.stop(); stop != nil {
		t.End = max(t.last, stop.Start)
		t.Status = model.StatusInterrupted
		return
	}

	ending := slices.IndexFunc(endings, func(it *item) bool { return it.Start >= t.Start })
	call := t.session.parentCall
	isAwaited := call != nil && !t.session.Is(fact.Background|fact.Advisor) && !t.Is(fact.Announced)
	switch {
	case ending >= 0:
		t.End = max(t.last, endings[ending].Start)
		if endings[ending].Status != model.StatusDone {
			t.Status = model.StatusInterrupted
		}
	case isAwaited && call.End >= t.last:
		t.End = t.last
		if call.Is(fact.Failed) {
			t.Status = model.StatusInterrupted
		}
	case slices.ContainsFunc(later, func(next *turn) bool { return next.beginsFrom(t.supersededFrom()) }):
		t.superseded = true
		t.End = t.last
		if t.Source != fact.FromLog { // Logs may have no word for a turn's end.
			t.Status = model.StatusInterrupted
		}
	case launcher != nil && launcher.End != 0:
		t.endedWithCommand = true
		t.End = max(t.last, launcher.End)
		if launcher.Is(fact.Failed) {
			t.Status = model.StatusInterrupted
		}
	case t.endByExit() != 0:
		t.endedWithCommand = true
		t.End = t.endByExit()
		if t.Source != fact.FromLog {
			t.Status = model.StatusInterrupted
		}
	}
}

// endByExit is the turn's last sign of life if its process ended after that, and else zero.
// The end of a process may be noticed much later, so its time is not the turn's.
func (t *turn) endByExit() int64 {
	life := model.Life{Exited: model.Time(t.session.host().End)}
	if t.Start <= int64(life.Exited) && life.EndedAfter(model.Time(t.last)) {
		return t.last
	}
	return 0
}

// answer is the request that ended the turn, or nil.
func (t *turn) answer() *item {
	for _, it := range slices.Backward(t.items) {
		if it.isWork() {
			if it.Is(fact.Final) && it.End != 0 {
				return it
			}
			break
		}
	}
	return nil
}

// stop is the owner's stop that a hook has delivered, if no work has begun since. Some CLIs write nothing of it.
func (t *turn) stop() *item {
	for _, it := range slices.Backward(t.items) {
		if it.Kind == fact.Event && it.Source == fact.FromHook && it.Name == model.StopEvent {
			return it
		}
		if it.isWork() {
			break
		}
	}
	return nil
}

// findParentCall takes, for a subagent that names no call, the call that was running
// when it began: one with its title, or else the latest. One whose span sits in the
// turn itself has been started by a call only if that call names it.
func (s *session) findParentCall() {
	if s.parentCall != nil || s.parent == nil || len(s.turns) == 0 || s.Is(fact.Advisor) {
		return
	}
	began := s.turns[0].Start
	t := turnAt(s.parent.turns, began)
	if t == nil {
		return
	}

	for _, it := range t.items {
		if it.Kind != fact.Tool || it.Start > began || it.End != 0 && it.End < began {
			continue
		}
		if it.Title != "" && (it.Title == s.Title || it.Title == s.turns[0].Title) {
			s.parentCall = it
			return
		}
		if !s.nested || s.Name != "" && (it.Name == s.Name || it.Provider == s.Name) {
			s.parentCall = it
		}
	}
}

// failScripts marks as failed each call whose script made a call that failed.
func (t *turn) failScripts() {
	for i, step := range t.items {
		if step.Kind != fact.Step || !step.Is(fact.Failed) || step.Provider == "" {
			continue
		}
		ranIt := func(call *item) bool { return call.Kind == fact.Tool && call.Name == step.Provider }
		for _, call := range slices.Backward(t.items[:i]) {
			if ranIt(call) {
				call.Flags |= fact.Failed
				break
			}
		}
	}
}
