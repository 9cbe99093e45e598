package analysis

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/internal/model"
)

// An Instance is one piece of a finding's evidence: an item or, without one, a turn.
type Instance struct {
	Turn *model.Turn
	Item *model.Item
}

// Sessions lists the ids of the sessions that may hold a finding's evidence.
func (f *Finding) Sessions() []string {
	summaries := f.Writers
	switch {
	case f.Imbalance != nil:
		summaries = f.Imbalance.Sessions
	case summaries == nil:
		return []string{f.Session.Session}
	}
	ids := make([]string, len(summaries))
	for i, s := range summaries {
		ids[i] = s.Session
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// InstancesIn lists the evidence that one of the finding's Sessions holds.
func (f *Finding) InstancesIn(work *model.Result, s *model.Session) []Instance {
	missedAt := map[model.Time]bool{}
	if f.Kind == CacheMiss {
		for _, miss := range f.Session.CacheMisses {
			missedAt[miss.At] = true
		}
	}
	var found []Instance
	for _, t := range s.Turns {
		endedEarlier := t.End != 0 && max(t.End, t.Last) < f.Start
		if endedEarlier || !f.isAbout(t) || !work.HoldsTurn(t) {
			continue
		}
		items := f.itemsOf(t, work.Range)
		if f.Kind == CacheMiss {
			items = slices.DeleteFunc(items, func(it *model.Item) bool { return !missedAt[it.Start] })
		}
		for _, it := range items {
			found = append(found, Instance{Turn: t, Item: it})
		}
		if len(items) == 0 && f.isShownBy(t) && work.Range.Meets(t.Start, t.Last) {
			found = append(found, Instance{Turn: t})
		}
	}
	return found
}

// isAbout reports whether a turn is part of a summary that the finding was made of.
func (f *Finding) isAbout(t *model.Turn) bool {
	holdsTurn := func(s *model.SessionSummary) bool { return s.Labels == t.Labels }
	switch f.Kind {
	case Lopsided:
		return slices.ContainsFunc(f.Imbalance.Sessions, holdsTurn)
	case Collision:
		return slices.ContainsFunc(f.Writers, holdsTurn)
	}
	return holdsTurn(f.Session)
}

// isShownBy reports whether a turn is itself the evidence, where none of its items is.
func (f *Finding) isShownBy(t *model.Turn) bool {
	switch {
	case t.Kind == model.Synthetic:
		return false
	case f.Kind == Failed:
		return t.Failure != nil && t.Failure.At == f.Failure.At
	case f.Kind == Stall:
		return t.Start <= f.Start && (t.End == 0 || t.End > f.Start)
	}
	return f.Kind == Lopsided
}

// itemsOf lists the items of a turn that are evidence or, for CacheMiss, the requests that may be.
func (f *Finding) itemsOf(t *model.Turn, within model.TimeRange) []*model.Item {
	if t.Start > cmp.Or(f.End, model.Forever) && (len(t.Items) == 0 || t.Items[0].Start > f.End) {
		return nil
	}
	var found []*model.Item
	for _, it := range t.Items {
		if within.Holds(it.When) && f.isEvidence(it, found, within) {
			found = append(found, it)
		}
	}
	return found
}

// isEvidence judges an item, given the evidence before it in its turn.
func (f *Finding) isEvidence(it *model.Item, before []*model.Item, within model.TimeRange) bool {
	isDuring := it.Start >= f.Start && it.Start <= f.End
	end := within.End(it.End)
	switch f.Kind {
	case Loop:
		if !isDuring || it.Kind != model.KindToolCall || end == 0 || int64(len(before)) == f.Count {
			return false
		}
		if len(before) == 0 {
			return it.Start == f.Start && SubjectOf(it) == f.Subject
		}
		return callKeyOf(it) == callKeyOf(before[0]) && it.Start >= before[len(before)-1].End
	case Stall:
		isPending := it.Start <= f.Start && (end == 0 || it.Failed && end > f.Start)
		return isPending && f.Subject != "" && SubjectOf(it) == f.Subject
	case RetryBurst:
		return isDuring && within.Sum(it).Failed > 0
	case CacheMiss:
		return isDuring && it.IsWork() && it.IsBilled()
	case Collision:
		isTheFile := func(file string) bool { return fullPath(it.Turn, file) == f.Subject }
		return isDuring && it.Kind == model.KindToolCall && (!it.Failed || end == 0) &&
			slices.ContainsFunc(it.ToolCall.Writes, isTheFile)
	}
	return false
}
