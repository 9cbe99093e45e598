package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/indexer"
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

// sessions selects sessions, with their subagents, by the starts of their ids.
func (e *execution) sessions(prefixes []string, within model.TimeRange) (*scope, error) {
	sc := &scope{name: "session " + strings.Join(prefixes, ", "), within: within}
	for _, prefix := range prefixes {
		for _, start := range spellings(prefix) {
			sc.tags = append(sc.tags, indexer.SessionTag(start))
		}
	}
	candidates, err := e.sessionsWith(sc.tags)
	if err != nil {
		return nil, err
	}

	sc.relatives = topLevelIDs(candidates)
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

// topLevelIDs lists the sessions that are not subagents, and not commands under hmz run.
func topLevelIDs(sessions []*SessionSummary) []string {
	var ids []string
	for _, s := range sessions {
		if len(s.Lineage) == 0 && s.Session != "" && s.Session != s.Launch {
			ids = append(ids, s.Session)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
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
			if slices.ContainsFunc(indexer.NamesOf(id), hasPrefix) {
				matches = append(matches, id)
			}
		}
	}
	return matches
}
