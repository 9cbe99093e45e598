package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeparse"
)

// sideNamed measures the run, the session or the day that a text names, within a selection.
// A run's whole id comes before a day, a day before the start of a run's id, and that before a session's.
func (l *Local) sideNamed(ctx context.Context, within Selection, text string) (*report.Side, error) {
	switch kind, name, _ := strings.Cut(text, ":"); {
	case name == "":
	case kind == report.SideRun:
		return l.runSide(ctx, within, name)
	case kind == report.SideSession:
		return l.sessionSide(ctx, within, name)
	case kind == report.SideDay:
		return l.daySide(ctx, within, name)
	}
	if isDay(text, l.now()) {
		run, err := l.selectTotals(ctx, Selection{Runs: []string{text}})
		if err == nil && run.Name == text && !within.reachesBeyondFolder() {
			return l.runSide(ctx, within, text)
		}
		return l.daySide(ctx, within, text)
	}
	side, err := l.runSide(ctx, within, text)
	if errors.Is(err, ErrNotFound) {
		side, err = l.sessionSide(ctx, within, text)
	}
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("%w: %q is no day such as 2026-12-24, and no run's or session's id starts with it", ErrNotFound, text)
	}
	return side, err
}

// isDay reports whether a text is a day or a month, rather than a moment.
func isDay(text string, now time.Time) bool {
	first, last, err := timeparse.Parse(text, now)
	return err == nil && last.After(first)
}

func (l *Local) daySide(ctx context.Context, within Selection, day string) (*report.Side, error) {
	switch {
	case !isDay(day, l.now()):
		return nil, invalidDiff("%q is not a day such as 2026-12-24 or yesterday", day)
	case within.Start != "" || within.End != "":
		return nil, invalidDiff("a day has its own start and end, so it takes no others")
	}
	within.Start = Moment(day)
	within.End = Moment(day)
	side, err := l.side(ctx, within.orHistory(), report.SideDay)
	if err == nil {
		side.Name = day
	}
	return side, err
}

func (l *Local) runSide(ctx context.Context, within Selection, id string) (*report.Side, error) {
	if len(within.Runs)+len(within.Sessions) > 0 {
		return nil, invalidDiff("a selection of runs or sessions narrows only days, and %q is not one", id)
	}
	return l.side(ctx, within.OfRun(id), report.SideRun)
}

func (l *Local) sessionSide(ctx context.Context, within Selection, id string) (*report.Side, error) {
	if len(within.Runs)+len(within.Sessions) > 0 {
		return nil, invalidDiff("a selection of runs or sessions narrows only days, and %q is not one", id)
	}
	return fromTrees(ctx, l, within.OfSession(id), func(work *model.Result) (*report.Side, error) {
		if tops := topSessions(work.Sessions); len(tops) > 1 {
			return nil, invalidDiff("%q fits the ids of %d sessions, such as %q", id, len(tops), tops[:min(len(tops), maxNamedSessions)])
		}
		return report.SideOf(work, report.SideSession)
	})
}

// topSessions lists, sorted, the ids of those of some sessions that are not subagents of the others.
func topSessions(sessions []*model.SessionSummary) []string {
	selected := map[string]bool{}
	for _, s := range sessions {
		selected[s.Session] = true
	}
	var tops []string
	for _, s := range sessions {
		if !slices.ContainsFunc(s.Lineage, func(above string) bool { return selected[above] }) {
			tops = append(tops, s.Session)
		}
	}
	slices.Sort(tops)
	return slices.Compact(tops)
}

func (l *Local) side(ctx context.Context, selection Selection, kind string) (*report.Side, error) {
	return fromTrees(ctx, l, selection, func(work *model.Result) (*report.Side, error) { return report.SideOf(work, kind) })
}
