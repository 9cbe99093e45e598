package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
)

// A scope is what a selection turned out to mean.
type scope struct {
	name      string
	group     model.Group
	notes     []string
	warnings  []string
	extent    model.Extent // See Result.Extent.
	relatives []string     // See Result.Relatives.

	tags   []string // Of the trees to read. None means all.
	within model.TimeRange
	keeps  func(*SessionSummary) bool
}

// resolve finds the scope of a selection.
func (e *execution) resolve(s *Selection) (*scope, error) {
	sc, err := e.scopeOf(s)
	if err == nil && (s.Narrows() || s.timeRange() != model.TimeRange{}) {
		sc.extent = model.Extent{} // Only a part of the stretch is selected.
	}
	return sc, err
}

func (e *execution) scopeOf(s *Selection) (*scope, error) {
	folder := cmp.Or(s.Workspace, s.Here)
	within := s.timeRange()
	switch {
	case s.Everywhere:
		return &scope{name: "everything", within: within, keeps: func(*SessionSummary) bool { return true }}, nil
	case len(s.Runs) > 0:
		return e.runs(s.Runs, within)
	case len(s.Sessions) > 0:
		return e.sessions(s.Sessions, within)
	case s.All && s.WholeRuns:
		return e.withWholeRuns(folder, s)
	case s.All:
		return inFolder(folder, s), nil
	case s.Active:
		if sc, err := e.activeWork(within); sc != nil || err != nil {
			return sc, err
		}
		folder = ""
	case s.Around != "":
		if sc, err := e.activeAround(folder, s); sc != nil || err != nil {
			return sc, err
		}
	}

	if sc, err := e.newest(folder, s); sc != nil || err != nil {
		return sc, err
	}
	if folder != "" && s.Workspace == "" {
		sc, err := e.newest("", s)
		if err != nil {
			return nil, err
		}
		if sc != nil {
			sc.notes = []string{fmt.Sprintf("nothing was recorded in %s; this is the newest work anywhere", folder)}
			return sc, nil
		}
	}

	empty := inFolder(folder, s)
	empty.name = cmp.Or(s.Workspace, "everything")
	empty.keeps = func(*SessionSummary) bool { return false }
	return empty, nil
}

func inFolder(folder string, s *Selection) *scope {
	return &scope{
		name:   folder,
		tags:   indexer.FolderTags(folder),
		within: s.timeRange(),
		keeps:  func(session *SessionSummary) bool { return s.isIn(folder, &session.Labels) },
	}
}

func inStretch(stretch model.Stretch, within model.TimeRange) *scope {
	own := stretch.Range()
	within.From = max(within.From, own.From)
	within.To = min(cmp.Or(within.To, own.To), cmp.Or(own.To, within.To))
	return &scope{
		name:   stretch.ID(),
		group:  stretch.Group,
		tags:   []string{indexer.GroupTag(stretch.Group)},
		within: within,
		keeps:  func(s *SessionSummary) bool { return model.GroupOf(&s.Labels) == stretch.Group },
	}
}

// inStretches selects several. A Result has one range of time, so a session that is in it is there whole.
func inStretches(name string, stretches []model.Stretch, within model.TimeRange) *scope {
	sc := &scope{name: name, within: within}
	ranges := map[model.Group][]model.TimeRange{}
	for _, stretch := range stretches {
		sc.tags = append(sc.tags, indexer.GroupTag(stretch.Group))
		ranges[stretch.Group] = append(ranges[stretch.Group], stretch.Range())
	}
	sc.keeps = func(s *SessionSummary) bool {
		meets := func(r model.TimeRange) bool { return r.Meets(s.First, s.Last) }
		return slices.ContainsFunc(ranges[model.GroupOf(&s.Labels)], meets)
	}
	return sc
}
