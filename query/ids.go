package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// sessionsWith lists the sessions of the trees that have any of some tags or, with none given, of all.
func (e *execution) sessionsWith(tags []string) ([]*SessionSummary, error) {
	var sessions []*SessionSummary
	for tree, err := range e.summaries(tags, 0) {
		if err != nil {
			return nil, err
		}
		sessions = append(sessions, tree.Sessions...)
	}
	return sessions, nil
}

// runs selects runs and stretches by the starts of their ids.
func (e *execution) runs(prefixes []string, within model.TimeRange) (*scope, error) {
	var stretches []model.Stretch
	var ids []string
	for _, prefix := range prefixes {
		stretch, err := e.findRun(prefix)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(stretches, stretch) {
			stretches = append(stretches, stretch)
			ids = append(ids, stretch.ID())
		}
	}
	if len(stretches) == 1 {
		return inStretch(stretches[0], within), nil
	}

	sc := inStretches(strings.Join(ids, ", "), stretches, within)
	if slices.ContainsFunc(stretches, func(s model.Stretch) bool { return s.Kind != model.GroupRun }) {
		sc.notes = []string{"a session that was also at work outside these stretches counts whole"}
	}
	return sc, nil
}

// findRun finds a run, or else a stretch, by the start of its id.
func (e *execution) findRun(prefix string) (model.Stretch, error) {
	// Runs are found by a tag. Stretches have none, so they take a look at all history.
	found, err := e.stretchesStarting(prefix, []string{runTag(prefix)})
	maps.DeleteFunc(found, func(_ string, s model.Stretch) bool { return s.Kind != model.GroupRun })
	if err == nil && len(found) == 0 {
		found, err = e.stretchesStarting(prefix, nil)
	}
	if err != nil {
		return model.Stretch{}, err
	}

	ids := slices.Sorted(maps.Keys(found))
	switch {
	case len(ids) == 0:
		return model.Stretch{}, fmt.Errorf("%w: no run's id starts with %q; hmz runs lists them", ErrNotFound, prefix)
	case len(ids) > 1 && ids[0] != prefix:
		return model.Stretch{}, fmt.Errorf("%w: the ids of %d runs start with %q, such as %q",
			ErrInvalid, len(ids), prefix, ids[:min(len(ids), 5)])
	}
	return found[ids[0]], nil
}

// stretchesStarting maps the ids with a prefix to their stretches. Of two with one id, a run wins.
func (e *execution) stretchesStarting(prefix string, tags []string) (map[string]model.Stretch, error) {
	sessions, err := e.sessionsWith(tags)
	found := map[string]model.Stretch{}
	for _, stretches := range model.Stretches(sessions) {
		for _, stretch := range stretches {
			if id := stretch.ID(); strings.HasPrefix(id, prefix) && found[id].Kind != model.GroupRun {
				found[id] = stretch
			}
		}
	}
	return found, err
}

// sessions selects sessions, with their subagents, by the starts of their ids.
func (e *execution) sessions(prefixes []string, within model.TimeRange) (*scope, error) {
	sc := &scope{name: "session " + strings.Join(prefixes, ", "), within: within}
	for _, prefix := range prefixes {
		for _, start := range spellings(prefix) {
			sc.tags = append(sc.tags, sessionTag(start))
		}
	}
	candidates, err := e.sessionsWith(sc.tags)
	if err != nil {
		return nil, err
	}

	chosen := map[string]bool{}
	for _, prefix := range prefixes {
		var matches []string
		for _, start := range spellings(prefix) {
			matches = sessionsStarting(start, candidates)
			if len(matches) > 0 {
				break
			}
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("%w: no session's id starts with %q", ErrNotFound, prefix)
		}
		for _, id := range matches {
			chosen[id] = true
		}
	}

	sc.keeps = func(s *SessionSummary) bool {
		return chosen[s.Session] || slices.ContainsFunc(s.Lineage, func(above string) bool { return chosen[above] })
	}
	return sc, nil
}

// spellings are what the typed start of a session's id may stand for, likeliest first.
// It may be written cli:id or cli:id:agent, and without a leading word "session".
func spellings(typed string) []string {
	id := strings.Replace(strings.TrimSuffix(typed, ":main"), ":agent-", "/agent-", 1)
	if _, rest, _ := strings.Cut(id, ":"); rest != "" {
		id = rest
	}
	id = cmp.Or(id, typed)
	return slices.Compact([]string{typed, id, "session-" + id, "session_" + id})
}

// sessionsStarting lists the ids with a prefix, of some sessions and of those above them.
func sessionsStarting(prefix string, sessions []*SessionSummary) []string {
	hasPrefix := func(name string) bool { return strings.HasPrefix(name, prefix) }
	var matches []string
	for _, s := range sessions {
		for _, id := range append([]string{s.Session}, s.Lineage...) {
			if id == prefix {
				return []string{id} // A whole id is not the start of others.
			}
			if slices.ContainsFunc(namesOf(id), hasPrefix) {
				matches = append(matches, id)
			}
		}
	}
	return matches
}
