package query

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// prunedStartsName is that of the cursor that lists them.
const prunedStartsName = "pruned starts 1"

// A prunedStart leads from the part of a stretch that was pruned to the part that is left.
// It is dropped with the last of that. The JSON tags are a stored format.
type prunedStart struct {
	Kind  string     `json:"kind"` // With Name and Owner, the stretch's group.
	Name  string     `json:"name"`
	Owner string     `json:"owner,omitempty"`
	First model.Time `json:"first"` // When the stretch began.
	Rest  model.Time `json:"rest"`  // When what is left of it does.
}

func (p prunedStart) group() model.Group {
	return model.Group{Kind: p.Kind, Name: p.Name, Owner: p.Owner}
}

func (e *execution) prunedStarts() ([]prunedStart, error) {
	cursors, err := e.store.Cursors(e.ctx, prunedStartsName)
	var starts []prunedStart
	if err != nil || json.Unmarshal(cursors[prunedStartsName].State, &starts) != nil {
		return nil, err // There are none, or the ids fall back on the work near them.
	}
	return starts, nil
}

// KeepIDs is to be called before a pruning. It notes where each stretch began that will
// lose its start, so that the ids which were shown go on naming the rest.
func (r *Reader) KeepIDs(ctx context.Context, pruning storage.Pruning) error {
	if pruning.KeepCosts || pruning.DryRun {
		return nil
	}
	e, err := r.begin(ctx)
	if err != nil {
		return err
	}
	known, err := e.prunedStarts()
	if err != nil {
		return err
	}
	starts, err := e.startsPrunedBefore(pruning.Before, known)
	if err != nil || slices.Equal(starts, known) {
		return err
	}
	state, err := json.Marshal(starts)
	if err != nil {
		return err
	}
	return e.store.SaveCursor(ctx, storage.Cursor{Path: prunedStartsName, State: state})
}

// startsPrunedBefore is what the known starts become once the trees that ended before a moment are gone.
func (e *execution) startsPrunedBefore(before model.Time, known []prunedStart) ([]prunedStart, error) {
	var staying []*SessionSummary // Only those that can be part of one stretch with what goes.
	for tree, err := range e.summaries(nil, before) {
		if err != nil {
			return nil, err
		}
		if tree.First < before.Add(model.IdleGap) {
			staying = append(staying, tree.Sessions...)
		}
	}

	var starts []prunedStart
	untouched := slices.DeleteFunc(slices.Clone(known), func(p prunedStart) bool { return p.Rest < before })
	for group, rests := range model.Stretches(staying) {
		if group.Kind == model.GroupRun {
			continue
		}
		sessions, err := e.sessionsWith([]string{indexer.GroupTag(group)})
		if err != nil {
			return nil, err
		}
		for _, stretch := range model.Stretches(sessions)[group] {
			i := slices.IndexFunc(rests, func(rest model.Stretch) bool { return stretch.Range().Holds(rest.First) })
			if i < 0 {
				continue
			}
			start := prunedStart{
				Kind:  group.Kind,
				Name:  group.Name,
				Owner: group.Owner,
				First: stretch.First,
				Rest:  rests[i].First,
			}
			leadsHere := func(p prunedStart) bool { return p.group() == group && stretch.Range().Holds(p.Rest) }
			for _, earlier := range known {
				if leadsHere(earlier) {
					start.First = min(start.First, earlier.First)
				}
			}
			untouched = slices.DeleteFunc(untouched, leadsHere)
			if start.First < start.Rest {
				starts = append(starts, start)
			}
		}
	}
	starts = append(starts, untouched...)
	slices.SortFunc(starts, func(a, b prunedStart) int {
		return cmp.Or(
			cmp.Compare(a.First, b.First),
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Owner, b.Owner),
		)
	})
	return starts, nil
}

// restsOf finds what is left of the stretches whose pruned start held an id's moment.
func (e *execution) restsOf(id model.StretchID) ([]foundRun, error) {
	starts, err := e.prunedStarts()
	if err != nil {
		return nil, err
	}
	var found []foundRun
	for _, start := range starts {
		if !id.Fits(start.group()) || id.At < start.First.Truncate(time.Second) || id.At > start.Rest {
			continue
		}
		sessions, near, err := e.stretchesNear(model.StretchID{Name: id.Name, At: start.Rest, Hash: start.group().Hash()})
		if err != nil {
			return nil, err
		}
		for _, stretch := range near {
			found = append(found, foundRun{Stretch: stretch, extent: stretch.ExtentAmong(sessions), note: prunedNote})
		}
	}
	return found, nil
}

const prunedNote = "the work that this run began with is no longer stored"
