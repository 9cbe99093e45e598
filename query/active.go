package query

import (
	"cmp"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
)

// activeFor is how long work is going on after its last sign of life, if nothing shows that it is still there.
const activeFor = 10 * time.Minute

// activeWork is every run and stretch that is going on. It is nil if none is.
func (e *execution) activeWork(within model.TimeRange) (*scope, error) {
	ends, err := e.activeEnds(nil, within, func(*SessionSummary) bool { return true })
	if err != nil {
		return nil, err
	}
	return e.stretchesEndingWith("active work", ends, within)
}

// activeAround is what is going on in a selection's Around, with the folder's own newest work unless that is over.
// It is nil if nothing is going on.
func (e *execution) activeAround(folder string, s *Selection) (*scope, error) {
	isWanted := func(session *SessionSummary) bool { return session.IsIn(s.Around) && s.Lets(&session.Labels) }
	ends, err := e.activeEnds(indexer.FolderTags(s.Around), s.timeRange(), isWanted)
	if err != nil || len(ends) == 0 {
		return nil, err
	}
	own, future, err := e.latestBy(e.now, folder, s)
	if err != nil {
		return nil, err
	}
	if own.Last != 0 && e.now.Sub(own.Last) < model.IdleGap {
		ends = append(ends, own)
	}

	sc, err := e.stretchesEndingWith(s.Around, ends, s.timeRange())
	if err == nil {
		sc.warnOfFuture(future)
	}
	return sc, err
}

// activeEnds lists the latest stretch of each wanted session that is going on.
func (e *execution) activeEnds(
	tags []string, within model.TimeRange, isWanted func(*SessionSummary) bool,
) (ends []model.Stretch, err error) {
	visit := func(sessions []*SessionSummary) {
		for _, s := range sessions {
			if !isWanted(s) {
				continue
			}
			if end, ok := e.activeStretchOf(s); ok {
				ends = append(ends, end)
			}
		}
	}
	since := func(at model.Time) func() model.Time { return func() model.Time { return at } }
	err = cmp.Or(
		e.latestFirst(tags, within, since(e.now.Add(-model.IdleGap)), visit),
		e.latestFirst([]string{indexer.WaitingTag}, within, since(e.now.Add(-model.AbandonedAfter)), visit),
		e.latestFirst([]string{indexer.AliveTag}, within, since(0), visit),
	)
	return ends, err
}

// activeStretchOf is the latest stretch of one session, and whether that is going on.
func (e *execution) activeStretchOf(s *SessionSummary) (model.Stretch, bool) {
	soon := e.now.Add(activeFor)
	idle := e.now.Sub(s.Last)
	isActive := func() bool {
		switch {
		case s.IsAlive(e.now) && s.HasOpenTurn():
			return true
		case s.IsAlive(e.now) || s.Wait != nil:
			return idle < model.AbandonedAfter
		case s.HasOpenTurn():
			return idle < model.IdleGap
		}
		return idle < activeFor
	}
	if !isActive() {
		return model.Stretch{}, false
	}

	own := model.StretchesBy([]*SessionSummary{s}, soon)[model.GroupOf(&s.Labels)]
	if len(own) == 0 {
		return model.Stretch{}, false
	}
	latest := own[len(own)-1]
	if model.IsFuture(s.Last, soon) {
		idle = e.now.Sub(latest.Last)
	}
	return latest, isActive()
}

// stretchesEndingWith selects the whole runs and stretches that some work is part of. It is nil for no work.
func (e *execution) stretchesEndingWith(name string, ends []model.Stretch, within model.TimeRange) (*scope, error) {
	slices.SortStableFunc(ends, func(a, b model.Stretch) int { return cmp.Compare(b.Last, a.Last) })
	var stretches []model.Stretch
	earliest := map[model.Group]model.Time{} // The start of each group's stretches so far.
	for _, end := range ends {
		if first, found := earliest[end.Group]; found && (end.Kind == model.GroupRun || end.Last >= first) {
			continue
		}
		stretch, _, err := e.extend(end, within, func([]*SessionSummary) {})
		if err != nil {
			return nil, err
		}
		earliest[end.Group] = stretch.First
		stretches = append(stretches, stretch)
	}

	switch len(stretches) {
	case 0:
		return nil, nil
	case 1:
		return e.stretchEndingWith(ends[0], within)
	}
	return inStretches(name, stretches, within), nil
}
