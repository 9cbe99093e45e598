package assemble

import (
	"cmp"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// missedHeartbeats is the silence after which an announced turn is known to have
// died, if its session has gone on.
const missedHeartbeats = int64(time.Minute)

// closeTurns ends the turns and waits that no source ended but that are over.
func (f *folding) closeTurns() {
	launchers := map[string]*Turn{}
	endings := map[string][]*Item{}
	for t := range f.Turns {
		t.Last = max(t.Start, t.End, t.Seen)
		for _, it := range t.Items {
			if it.isWork() || it.Kind == fact.Step || it.Kind == fact.Wait || t.TurnKind == Synthetic {
				t.Last = max(t.Last, it.Start, it.End, it.Seen)
			}
			if it.Kind == fact.Task && it.To != "" && it.Status != model.StatusRunning {
				endings[it.To] = append(endings[it.To], it)
			}
		}
		if t.Is(fact.Launcher) {
			launchers[t.Launch] = t
			t.noteFailure()
		}
	}
	for _, s := range f.Sessions {
		s.findLaunch()
		for i, t := range s.Turns {
			for _, it := range t.Items {
				t.Launch = cmp.Or(t.Launch, it.Launch)
			}
			if t.End == 0 {
				t.close(s.Turns[i+1:], endings[s.ID], launchers[t.Launch])
			}
			t.Last = max(t.Last, t.End)
			t.joinWaits()
			t.closeWaits()
		}
	}
	for t := range f.Turns {
		if l := launchers[t.Launch]; l != nil && l != t && t.TurnKind == Normal {
			if l.TurnKind != Startup || t.Start < l.End {
				l.TurnKind = Startup
				l.End = max(t.Start, l.Start)
				l.Last = l.End
			}
			l.Flags &^= fact.Failed // However the command ended, it had started.
		}
	}
}

func (t *Turn) close(later []*Turn, endings []*Item, launcher *Turn) {
	if t.TurnKind == Synthetic {
		t.End = t.Last
		return
	}
	if answer := t.answer(); answer != nil {
		t.End = answer.End
		if answer.Is(fact.Failed) {
			t.Status = cmp.Or(t.Status, model.StatusFailed)
		}
		return
	}
	silent := t.Last
	if t.Is(fact.Announced) || t.implied && t.In.Starter == nil {
		silent += missedHeartbeats
	} else if t.In.Starter == nil {
		silent = t.Start // A CLI's session takes one turn at a time.
	}
	ending := slices.IndexFunc(endings, func(it *Item) bool { return it.Start >= t.Start })
	call := t.In.Launch
	switch {
	case ending >= 0:
		t.End = max(t.Last, endings[ending].Start)
		if endings[ending].Status != model.StatusDone {
			t.Status = model.StatusInterrupted
		}
	case call != nil && call.End >= t.Last && !t.In.Is(fact.Background|fact.Advisor) && !t.Is(fact.Announced):
		t.End = t.Last
		if call.Is(fact.Failed) {
			t.Status = model.StatusInterrupted
		}
	case slices.ContainsFunc(later, func(next *Turn) bool { return next.TurnKind == Normal && next.Start >= silent }):
		t.End = t.Last
		if t.Source != fact.FromLog { // Logs may have no word for a turn's end.
			t.Status = model.StatusInterrupted
		}
	case launcher != nil && launcher.End != 0:
		t.End = max(t.Last, launcher.End)
		if launcher.Is(fact.Failed) {
			t.Status = model.StatusInterrupted
		}
	}
}

// answer is the request that ended the turn, or nil.
func (t *Turn) answer() *Item {
	for _, it := range slices.Backward(t.Items) {
		if it.isWork() {
			if it.Is(fact.Final) && it.End != 0 {
				return it
			}
			break
		}
	}
	return nil
}

// findLaunch takes, for a subagent that names no call, the call that was running
// when it began: one with its title, or else the latest. One whose span sits in the
// turn itself has been started by a call only if that call names it.
func (s *Session) findLaunch() {
	if s.Launch != nil || s.Starter == nil || len(s.Turns) == 0 || s.Is(fact.Advisor) {
		return
	}
	began := s.Turns[0].Start
	t := turnAt(s.Starter.Turns, began)
	if t == nil {
		return
	}
	for _, it := range t.Items {
		if it.Kind != fact.Tool || it.Start > began || it.End != 0 && it.End < began {
			continue
		}
		if it.Title != "" && (it.Title == s.Title || it.Title == s.Turns[0].Title) {
			s.Launch = it
			return
		}
		if !s.nested || s.Name != "" && (it.Name == s.Name || it.Provider == s.Name) {
			s.Launch = it
		}
	}
}

// joinWaits gives what a hook said of a wait to the source that also timed it.
func (t *Turn) joinWaits() {
	for _, hook := range t.Items {
		if hook.Kind != fact.Wait || hook.Source != fact.FromHook {
			continue
		}
		for _, it := range t.Items {
			if it.Kind == fact.Wait && it.Source&fact.FromHook == 0 && (it.Name == "" || hook.Name == "" || it.Name == hook.Name) &&
				it.Start <= hook.Start+skew && (it.End == 0 || it.End > hook.Start) {
				if it.Name == "" {
					it.Name = hook.Name
					it.Title = cmp.Or(hook.Title, it.Title)
				}
				it.Source |= fact.FromHook
				hook.gone = true
				break
			}
		}
	}
	t.Items = slices.DeleteFunc(t.Items, func(it *Item) bool { return it.gone })
}

// closeWaits ends a wait at the first sign that the person has answered.
func (t *Turn) closeWaits() {
	for _, wait := range t.Items {
		if wait.Kind != fact.Wait || wait.End != 0 || wait.Is(fact.Announced) && t.End == 0 {
			continue
		}
		sign := func(at int64) {
			if at >= wait.Start && (wait.End == 0 || at < wait.End) {
				wait.End = at
			}
		}
		if t.End != 0 {
			sign(max(t.End, wait.Start))
		}
		for _, it := range t.Items {
			switch {
			case it.Kind == fact.Request && it.isWork():
				sign(it.Start - 1)
			case it.Kind == fact.Wait && it.Source != fact.FromHook && it != wait,
				it.Kind == fact.Tool && (wait.Name == "" || wait.Name == it.Name) && (wait.Title == "" || it.Title == "" || wait.Title == it.Title):
				sign(it.End)
			}
		}
	}
}
