package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
)

var unknownTag = indexer.SessionTag(model.UnknownPrefix)

// isUnknown reports whether a tree only stands for a file that is not understood.
func (t *treeSummary) isUnknown() bool {
	return len(t.Sessions) > 0 && strings.HasPrefix(t.Sessions[0].Session, model.UnknownPrefix)
}

// findUnknown lists the files and tables that are not understood, and may hold some of the selected work.
func (e *execution) findUnknown(s *Selection, work *Result) ([]*SessionSummary, error) {
	within := work.Range
	if len(work.Sessions) > 0 && len(s.Sessions)+len(s.Runs) > 0 || work.Group.Kind == model.GroupRun {
		first, last := work.Span()
		within.From = max(within.From, first)
		within.To = min(within.Until(), last.Add(model.IdleGap))
	}

	var unknown []*SessionSummary
	for tree, err := range e.decodeRows([]string{unknownTag}, within.From, indexer.TotalsOnly) {
		if err != nil {
			return nil, err
		}
		for _, file := range tree.Sessions {
			if within.Meets(file.First, file.Last) && mayBelong(file, s, work) {
				unknown = append(unknown, file)
			}
		}
	}
	return unknown, nil
}

// mayBelong goes by the little that is known of a file: its CLI, and sometimes its workspace.
func mayBelong(file *SessionSummary, s *Selection, work *Result) bool {
	hasCLI := func(selected *SessionSummary) bool { return selected.CLI == file.CLI }
	hasWorkspace := func(selected *SessionSummary) bool { return selected.Workspace == file.Workspace }
	switch {
	case len(s.Sessions) > 0 && !slices.ContainsFunc(work.Sessions, hasCLI):
		return false
	case file.Workspace == "" || s.Everywhere || s.Active || file.IsIn(cmp.Or(s.Workspace, s.Here)):
		return true
	case len(work.Sessions) == 0:
		return s.Workspace == "" && !s.All
	}
	return slices.ContainsFunc(work.Sessions, hasWorkspace)
}
