package query

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// validateNarrowing refuses a value that would let through something else than was meant.
func (s *Selection) validateNarrowing() error {
	for _, label := range s.Labels {
		key, _, hasValue := strings.Cut(label, "=")
		if key == "" || !hasValue {
			return fmt.Errorf("%w: a label is KEY=VALUE, not %q", ErrInvalid, label)
		}
	}
	if slices.Contains(s.Projects, "") || slices.Contains(s.Branches, "") || slices.Contains(s.Users, "") {
		return fmt.Errorf("%w: a project, a branch or a user is empty", ErrInvalid)
	}
	return nil
}

// Narrows reports whether the selection lets through only some agents, projects, branches, users or labels.
func (s *Selection) Narrows() bool {
	return len(s.Agents)+len(s.Projects)+len(s.Branches)+len(s.CLIs)+len(s.Users)+len(s.Labels) > 0
}

// Lets reports whether some work is of the selection's agents, projects, branches, users and labels.
func (s *Selection) Lets(l *model.Labels) bool {
	return (len(s.Agents) == 0 || slices.Contains(s.Agents, l.Agent)) &&
		(len(s.Projects) == 0 || slices.ContainsFunc(s.Projects, l.IsOf)) &&
		(len(s.Branches) == 0 || slices.Contains(s.Branches, l.Branch)) &&
		(len(s.CLIs) == 0 || slices.Contains(s.CLIs, l.CLI)) &&
		(len(s.Users) == 0 || slices.Contains(s.Users, l.User)) &&
		s.hasLabels(l)
}

// hasLabels reports whether each key that is named has one of the values that are named for it.
func (s *Selection) hasLabels(l *model.Labels) bool {
	for _, label := range s.Labels {
		key, _, _ := strings.Cut(label, "=")
		if !slices.Contains(s.Labels, key+"="+l.Attribute(key)) {
			return false
		}
	}
	return true
}

// isIn reports whether some work counts as a folder's.
func (s *Selection) isIn(folder string, l *model.Labels) bool {
	if s.Exact {
		key := model.PathKey(folder)
		return model.PathKey(l.Workspace) == key || model.PathKey(l.Checkout) == key
	}
	return l.IsIn(folder)
}

// namesakeNotes say which of the selection's names have turned out to fit several projects.
func (s *Selection) namesakeNotes(sessions []*SessionSummary) (notes []string) {
	for _, name := range s.Projects {
		projects := map[string]string{}
		for _, session := range sessions {
			if session.IsOf(name) {
				projects[model.ProjectKey(session.Project)] = session.Project
			}
		}
		if len(projects) > 1 {
			list := strings.Join(slices.Sorted(maps.Values(projects)), ", ")
			notes = append(notes, fmt.Sprintf("%q fits %d projects, and this covers them all: %s", name, len(projects), list))
		}
	}
	return notes
}
