package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
)

// A foundRun is a run or a stretch that an id turned out to name.
type foundRun struct {
	model.Stretch              // A run has only its Group.
	extent        model.Extent // Of a stretch.
	note          string
}

// runs selects runs and stretches by their ids, or the starts of those.
func (e *execution) runs(prefixes []string, within model.TimeRange) (*scope, error) {
	var stretches []model.Stretch
	var ids, notes []string
	var extent model.Extent
	for _, prefix := range prefixes {
		run, err := e.findRun(prefix)
		if err != nil {
			return nil, err
		}
		if run.note != "" {
			notes = append(notes, run.note)
		}
		if !slices.Contains(ids, run.ID()) {
			stretches = append(stretches, run.Stretch)
			ids = append(ids, run.ID())
			extent = run.extent
		}
	}

	if len(stretches) == 1 {
		sc := inStretch(stretches[0], within)
		if stretch := stretches[0]; stretch.Kind != model.GroupRun {
			sc.tags = indexer.TagsMeeting(stretch.ShortName(), stretch.Range()) // They leave out its group's later work.
		}
		sc.extent = extent
		sc.notes = notes
		return sc, nil
	}
	sc := inStretches(strings.Join(ids, ", "), stretches, within)
	sc.notes = notes
	if slices.ContainsFunc(stretches, func(s model.Stretch) bool { return s.Kind != model.GroupRun }) {
		sc.notes = append(sc.notes, "a session that was also at work outside these stretches counts whole")
	}
	return sc, nil
}

// findRun tries each way to read an id, the most exact first, and takes the first that finds anything.
func (e *execution) findRun(typed string) (foundRun, error) {
	ways := []func(string) ([]foundRun, error){e.runWithID, e.stretchesWithID, e.runsStarting, e.stretchesStarting}
	if id, _ := model.ParseStretchID(typed); id.IsWhole() {
		ways = []func(string) ([]foundRun, error){e.stretchesWithID, e.runsStarting}
	}
	for _, find := range ways {
		found, err := find(typed)
		switch {
		case err != nil:
			return foundRun{}, err
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return foundRun{}, ambiguous(typed, found)
		}
	}
	return foundRun{}, fmt.Errorf("%w: no run's id starts with %q; hmz runs lists them", ErrNotFound, typed)
}

func ambiguous(typed string, found []foundRun) error {
	var ids []string
	for _, run := range found {
		ids = append(ids, run.ID())
	}
	slices.Sort(ids)
	return fmt.Errorf("%w: %q fits the ids of %d runs, such as %q", ErrInvalid, typed, len(ids), ids[:min(len(ids), 5)])
}

func (e *execution) runWithID(id string) ([]foundRun, error) {
	run := model.RunNamedBy(id)
	for tree, err := range e.summaries([]string{indexer.GroupTag(run)}, 0) {
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(tree.Sessions, func(s *SessionSummary) bool { return s.Run == run.Name }) {
			return []foundRun{{Stretch: model.Stretch{Group: run}}}, nil
		}
	}
	return nil, nil
}

func (e *execution) runsStarting(prefix string) ([]foundRun, error) {
	sessions, err := e.sessionsWith([]string{indexer.RunTag(prefix)})
	var found []foundRun
	for group := range model.Stretches(sessions) {
		if group.Kind == model.GroupRun && strings.HasPrefix(group.Name, prefix) {
			found = append(found, foundRun{Stretch: model.Stretch{Group: group}})
		}
	}
	return found, err
}

// stretchesStarting reads all the work of the groups whose names fit a prefix.
func (e *execution) stretchesStarting(prefix string) ([]foundRun, error) {
	name := prefix
	if at := strings.LastIndexByte(prefix, '@'); at >= 0 {
		name = prefix[:at+1]
	}
	sessions, err := e.sessionsWith([]string{indexer.NamedTag(name)})
	var found []foundRun
	for group, stretches := range model.Stretches(sessions) {
		for _, stretch := range stretches {
			if group.Kind != model.GroupRun && strings.HasPrefix(stretch.ID(), prefix) {
				found = append(found, foundRun{Stretch: stretch})
			}
		}
	}
	if len(found) == 1 {
		found[0].extent = found[0].ExtentAmong(sessions)
	}
	return found, err
}

// stretchesWithID finds what a stretch's id names now. The id holds a moment at which some of
// the stretch's work began, and so it names, in this order:
//
//  1. the stretch or the run that work now belongs to. Earlier work may have arrived since, or
//     a record that puts the work in a run;
//  2. the stretch that holds the moment, or did before its start was pruned;
//  3. the stretch that is less than an idle gap away, if that work has gone in another way.
//
// An id without a hash fits every group of its name, and may then name several.
func (e *execution) stretchesWithID(typed string) ([]foundRun, error) {
	id, ok := model.ParseStretchID(typed)
	if !ok {
		return nil, nil
	}
	sessions, near, err := e.stretchesNear(id)
	if err != nil {
		return nil, err
	}

	second := model.TimeRange{From: id.At, To: id.At.Add(time.Second - 1)}
	begun := groupsBegunWithin(second, sessions)
	var exact, holding, others []foundRun
	for _, stretch := range near {
		run := foundRun{Stretch: stretch, extent: stretch.ExtentAmong(sessions)}
		switch {
		case second.Holds(stretch.First) || begun[stretch.Group]:
			exact = append(exact, run)
		case second.Meets(stretch.First, stretch.Last):
			holding = append(holding, run)
		default:
			run.note = prunedNote
			others = append(others, run)
		}
	}
	if len(exact) > 0 {
		return exact, nil
	}
	for group := range begun {
		if group.Kind == model.GroupRun {
			note := fmt.Sprintf("%s has turned out to be part of the run %s", typed, group.Name)
			exact = append(exact, foundRun{Stretch: model.Stretch{Group: group}, note: note})
		}
	}
	if len(exact) > 0 {
		return exact, nil
	}

	rests, err := e.restsOf(id)
	if err != nil {
		return nil, err
	}
	for _, rest := range rests {
		if !slices.ContainsFunc(holding, func(run foundRun) bool { return run.Group == rest.Group }) {
			holding = append(holding, rest)
		}
	}
	if len(holding) > 0 {
		return holding, nil
	}
	return others, nil
}

// groupsBegunWithin is the set of the groups in which a session or a turn began within a range.
func groupsBegunWithin(within model.TimeRange, sessions []*SessionSummary) map[model.Group]bool {
	groups := map[model.Group]bool{}
	beginsWithin := func(t model.TurnEntry) bool { return within.Holds(t.Start) }
	for _, s := range sessions {
		if within.Holds(s.First) || slices.ContainsFunc(s.Turns, beginsWithin) {
			groups[model.GroupOf(&s.Labels)] = true
		}
	}
	return groups
}

// stretchesNear finds, for each group that fits an id, the stretch that is nearest to its moment and
// less than an idle gap away. It reads the days around the moment, and then as many more as those
// stretches turn out to last. It also returns the sessions of those days, with those of runs.
func (e *execution) stretchesNear(id model.StretchID) ([]*SessionSummary, []model.Stretch, error) {
	const day = 24 * time.Hour
	around := func(first, last model.Time, margin time.Duration) model.TimeRange {
		return model.TimeRange{From: max(first.Add(-margin), 0).Truncate(day), To: last.Add(margin).Truncate(day).Add(day - 1)}
	}
	days := around(id.At, id.At, model.IdleGap)
	for {
		sessions, err := e.sessionsWith(indexer.TagsMeeting(id.Name, days))
		if err != nil {
			return nil, nil, err
		}
		sessions = slices.DeleteFunc(sessions, func(s *SessionSummary) bool { return !id.Fits(indexer.PlaceOf(s)) })

		near := nearest(id.At, model.Stretches(sessions))
		first := id.At
		last := id.At
		for _, stretch := range near {
			first = min(first, stretch.First)
			last = max(last, stretch.Last)
		}
		if needed := around(first, last, model.IdleGap); days.Holds(needed.From) && days.Holds(needed.To) {
			return sessions, near, nil
		}
		days = around(first, last, model.IdleGap+last.Sub(first)/2) // A long stretch takes few rounds.
	}
}

// nearest picks at most one stretch of each group that is not a run.
func nearest(at model.Time, groups map[model.Group][]model.Stretch) []model.Stretch {
	distance := func(s model.Stretch) time.Duration { return max(s.First.Sub(at), at.Sub(s.Last), 0) }
	var near []model.Stretch
	for group, stretches := range groups {
		stretch := slices.MinFunc(stretches, func(a, b model.Stretch) int { return cmp.Compare(distance(a), distance(b)) })
		if group.Kind != model.GroupRun && distance(stretch) < model.IdleGap {
			near = append(near, stretch)
		}
	}
	return near
}

// maxRunTags is up to how many runs are looked up by name, rather than all at once.
const maxRunTags = 100

// withWholeRuns widens all of a folder's work to the whole of each run that worked there.
func (e *execution) withWholeRuns(folder string, selection *Selection) (*scope, error) {
	sc := inFolder(folder, selection)
	isInFolder := sc.keeps
	runs := map[string]bool{}
	for tree, err := range e.summaries(sc.tags, 0) {
		if err != nil {
			return nil, err
		}
		for _, s := range tree.Sessions {
			if isInFolder(s) && s.Run != "" {
				runs[s.Run] = true
			}
		}
	}

	if len(runs) > maxRunTags {
		sc.tags = append(sc.tags, indexer.RunTag(""))
	} else {
		for run := range runs {
			sc.tags = append(sc.tags, indexer.GroupTag(model.Group{Kind: model.GroupRun, Name: run}))
		}
	}
	sc.keeps = func(s *SessionSummary) bool { return isInFolder(s) || runs[s.Run] }
	return sc, nil
}
