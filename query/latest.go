package query

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
)

// newest is the run or stretch that was last at work in a folder or, with none given, anywhere.
// It is nil if there is none. What is dated in the future counts only if there is nothing else.
func (e *execution) newest(folder string, s *Selection) (*scope, error) {
	latest, future, err := e.latestBy(e.now, folder, s)
	if err == nil && latest.Last == 0 && future != 0 {
		latest, future, err = e.latestBy(model.Forever, folder, s)
	}
	if err != nil || latest.Last == 0 {
		return nil, err
	}

	sc, err := e.stretchEndingWith(latest, s.timeRange())
	if err == nil {
		sc.warnOfFuture(future)
	}
	return sc, err
}

// warnOfFuture says that work up to some moment was passed over, unless that is zero.
func (sc *scope) warnOfFuture(future model.Time) {
	if future != 0 {
		sc.warnings = append(sc.warnings, fmt.Sprintf(
			"some work is dated in the future, up to %s, and is not taken for the newest: a clock is wrong; hmz runs lists it",
			future.UTC().Format(time.RFC3339)))
	}
}

// latestBy finds the end of the latest work up to a moment, and the latest time after it that it passed over.
func (e *execution) latestBy(
	now model.Time, folder string, s *Selection,
) (latest model.Stretch, future model.Time, err error) {
	var tags []string
	if folder != "" {
		tags = indexer.FolderTags(folder)
	}
	isUnwanted := func(session *SessionSummary) bool {
		return folder != "" && !s.isIn(folder, &session.Labels) || !s.Lets(&session.Labels)
	}

	floor := func() model.Time { return latest.Last }
	err = e.latestFirst(tags, s.timeRange(), floor, func(sessions []*SessionSummary) {
		sessions = slices.DeleteFunc(slices.Clone(sessions), isUnwanted)
		for _, session := range sessions {
			if model.IsFuture(session.Last, now) {
				future = max(future, session.Last)
			}
		}
		for _, stretches := range model.StretchesBy(sessions, now) {
			last := stretches[len(stretches)-1]
			winsTie := last.Last == latest.Last && last.Kind+last.Name+last.Owner > latest.Kind+latest.Name+latest.Owner
			if last.Last > latest.Last || winsTie {
				latest = last
			}
		}
	})
	return latest, future, err
}

// stretchEndingWith selects the whole run or stretch that ends with some work.
func (e *execution) stretchEndingWith(end model.Stretch, within model.TimeRange) (*scope, error) {
	var around []*SessionSummary
	stretch, hasLater, err := e.extend(end, within, func(sessions []*SessionSummary) { around = append(around, sessions...) })
	sc := inStretch(stretch, within)
	if stretch.Kind != model.GroupRun {
		sc.extent = stretch.ExtentAmong(around)
	}
	if !hasLater {
		sc.within.To = within.To // A moving end would defeat the cache.
	}
	return sc, err
}

// extend follows a group's work from a part of a stretch to the idle gaps around it.
// It also reports whether the group has later work.
// It passes the sessions that it reads to visit.
func (e *execution) extend(
	stretch model.Stretch, within model.TimeRange, visit func([]*SessionSummary),
) (_ model.Stretch, hasLater bool, err error) {
	if stretch.Kind == model.GroupRun {
		return stretch, false, nil
	}

	var later []model.Stretch
	var earlier []model.Stretch // Those that an earlier tree may yet join to it.
	floor := func() model.Time { return stretch.First.Add(-model.IdleGap) }
	err = e.latestFirst([]string{indexer.GroupTag(stretch.Group)}, within, floor, func(sessions []*SessionSummary) {
		visit(sessions)
		earlier = append(earlier, model.Stretches(sessions)[stretch.Group]...)
		slices.SortFunc(earlier, func(a, b model.Stretch) int { return cmp.Compare(b.Last, a.Last) })
		for len(earlier) > 0 && earlier[0].Last > floor() {
			stretch.First = min(stretch.First, earlier[0].First)
			if earlier[0].Last > stretch.Last {
				later = append(later, earlier[0])
			}
			earlier = earlier[1:]
		}
	})

	slices.SortFunc(later, func(a, b model.Stretch) int { return cmp.Compare(a.First, b.First) })
	for _, next := range later {
		if next.First.Sub(stretch.Last) >= model.IdleGap {
			return stretch, true, err
		}
		stretch.Last = max(stretch.Last, next.Last)
	}
	return stretch, false, err
}

// latestFirst visits the sessions of each tree, latest tree first, until one ends before a floor that may move.
func (e *execution) latestFirst(
	tags []string, within model.TimeRange, floor func() model.Time, visit func([]*SessionSummary),
) error {
	for tree, err := range e.summaries(tags, within.From) {
		if err != nil || tree.Last < floor() {
			return err
		}
		tree, err = e.narrow(tree, within)
		if err != nil {
			return err
		}
		visit(tree.Sessions)
	}
	return nil
}
