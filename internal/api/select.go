package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeparse"
	"github.com/hmz/hmz/query"
)

// Select returns the work that every answer is made from, with notes on what it leaves out.
func (l *Local) Select(ctx context.Context, selection Selection) (*model.Result, error) {
	resolved, err := selection.resolve(l.now())
	if err != nil {
		return nil, err
	}
	return l.selectResolved(ctx, resolved)
}

// selectTotals is Select for an answer that needs only usage. See query.Selection.
func (l *Local) selectTotals(ctx context.Context, selection Selection) (*model.Result, error) {
	resolved, err := selection.resolve(l.now())
	if err != nil {
		return nil, err
	}
	resolved.TotalsOnly = true
	return l.selectResolved(ctx, resolved)
}

func (l *Local) selectResolved(ctx context.Context, resolved query.Selection) (*model.Result, error) {
	if l.importFirst || l.catchUp {
		_ = l.sessions.Look(ctx) // What cannot be stored now is tried again.
	}

	var work *model.Result
	var err error
	isBehind := l.catchUp && l.collector.IsPolling()
	if l.importFirst || isBehind && len(resolved.Sessions) > 0 { // A session's own files are far fewer than all.
		work, err = l.importAndSelect(ctx, resolved)
	} else {
		if isBehind {
			l.collector.CatchUp(ctx)
		}
		work, err = l.reader.Select(ctx, resolved, l.now())
	}
	if err == nil && l.repair(ctx, work) {
		work, err = l.reader.Select(ctx, resolved, l.now())
	}
	if err != nil {
		return nil, err
	}

	if len(work.Sessions) == 0 {
		work.Notes = append(work.Notes, l.nothingFoundNote(work, resolved))
	}
	work.Gaps = append(work.Gaps, l.gaps(work, resolved)...)
	return work, l.noteLaptops(ctx, work, resolved)
}

func (s Selection) zone() (*time.Location, error) {
	zone, err := timeparse.Zone(s.Zone)
	if err != nil {
		return nil, fmt.Errorf("%w: tz: %w", ErrInvalid, err)
	}
	return zone, nil
}

// resolve fixes a selection's moments as of now.
func (s Selection) resolve(now time.Time) (query.Selection, error) {
	zone, err := s.zone()
	if err != nil {
		return query.Selection{}, err
	}
	now = now.In(zone)

	start, _, startErr := s.Start.parse("start", now)
	_, end, endErr := s.End.parse("end", now)
	at, _, atErr := s.At.parse("at", now)
	resolved := query.Selection{
		Workspace:  s.Workspace,
		Here:       s.Here,
		All:        s.All,
		Runs:       s.Runs,
		Sessions:   s.Sessions,
		Active:     s.Active,
		Everywhere: s.Everywhere,
		Agents:     s.Agents,
		Projects:   s.Projects,
		Branches:   s.Branches,
		Users:      s.Users,
		Labels:     s.Labels,
		Exact:      s.Exact,
		Start:      start,
		End:        end,
		At:         at,
		Window:     s.Window,
	}
	if len(s.Projects)+len(s.Users) > 0 && !s.All {
		resolved.Here = "" // A project or a user says where to look.
	}
	if s.Nearby && !s.Exact {
		resolved.Around = s.Workspace
		if s.Workspace == "" && resolved.Here != "" {
			resolved.Around = collector.MainCheckout(resolved.Here)
		}
	}
	if err := cmp.Or(startErr, endErr, atErr); err != nil {
		return resolved, err
	}
	return resolved, resolved.Validate()
}

// parse returns the first and last instants of a moment, which differ for one such as a date.
func (m Moment) parse(name string, now time.Time) (first, last time.Time, err error) {
	if m == "" {
		return first, last, nil
	}
	first, last, err = timeparse.Parse(string(m), now)
	if err != nil {
		err = fmt.Errorf("%w: %s: %w", ErrInvalid, name, err)
	}
	return first, last, err
}

// importAndSelect imports only a workspace's own transcripts for its newest work, unless that turns out to
// reach further. All of its work may be anywhere, since nothing leads to a worktree that has been deleted.
func (l *Local) importAndSelect(ctx context.Context, s query.Selection) (*model.Result, error) {
	if len(s.Sessions) > 0 {
		return l.importAndSelectSessions(ctx, s)
	}
	folder := cmp.Or(s.Around, s.Workspace, s.Here)
	withinFolder := folder != "" && len(s.Runs) == 0 && !s.All && !s.Everywhere && !s.Active
	if withinFolder {
		work, _, err := l.selectAfter(ctx, collector.ImportRequest{Workspace: folder}, s)
		if err != nil {
			return nil, err
		}
		reachesFurther := func(session *model.SessionSummary) bool { return session.Run != "" || !session.IsIn(folder) }
		if len(work.Sessions) > 0 && !slices.ContainsFunc(work.Sessions, reachesFurther) {
			return work, nil
		}
	}
	work, _, err := l.selectAfter(ctx, collector.ImportRequest{}, s)
	return work, err
}

// importAndSelectSessions imports only the transcripts of some sessions, if their ids are whole. Those of
// their forks and originals follow once they are known, since they decide whose the shared history is.
func (l *Local) importAndSelectSessions(ctx context.Context, s query.Selection) (*model.Result, error) {
	var sessions []string
	for _, id := range s.Sessions {
		topLevel, _, _ := strings.Cut(id, "/")
		sessions = append(sessions, topLevel)
	}
	for {
		work, imported, err := l.selectAfter(ctx, collector.ImportRequest{Sessions: sessions}, s)
		switch {
		case !imported.OnlySessions:
			return work, err
		case errors.Is(err, ErrNotFound):
			sessions = nil
			continue
		case err != nil:
			return nil, err
		}
		isImported := func(id string) bool { return slices.Contains(sessions, id) }
		others := slices.DeleteFunc(slices.Clone(work.Relatives), isImported)
		if len(others) == 0 {
			return work, nil
		}
		sessions = append(sessions, others...)
	}
}

// mayReachOtherFolders reports whether all of a folder's work includes runs that are wanted whole.
func mayReachOtherFolders(work *model.Result, s query.Selection) bool {
	return s.WholeRuns && slices.ContainsFunc(work.Sessions, func(session *model.SessionSummary) bool { return session.Run != "" })
}

// selectAfter imports and then selects. A store that cannot be written, as on a full disk, still answers.
func (l *Local) selectAfter(
	ctx context.Context, request collector.ImportRequest, s query.Selection,
) (*model.Result, collector.ImportResult, error) {
	imported, importErr := l.collector.Import(ctx, request)
	if importErr != nil && !errors.Is(importErr, collector.ErrStore) {
		return nil, imported, importErr
	}
	work, err := l.reader.Select(ctx, s, l.now())
	if err == nil && importErr != nil {
		work.Gaps = append(work.Gaps, unstoredGap(importErr))
	}
	return work, imported, err
}

// maxNamedGaps is how many unreadable paths get a warning of their own.
const maxNamedGaps = 3

// gaps says what could not be read, of all that may belong to the selected work.
func (l *Local) gaps(work *model.Result, s query.Selection) []string {
	var gaps []string
	if l.gap != "" {
		gaps = append(gaps, l.gap)
	}
	if err := l.collector.Behind(); err != nil {
		gaps = append(gaps, unstoredGap(err))
	}

	var workspaces []string
	switch {
	case s.All && !mayReachOtherFolders(work, s):
		workspaces = []string{cmp.Or(s.Workspace, s.Here)}
	case work.Group.Kind == model.GroupWorkspace:
		workspaces = []string{work.Group.Name}
	}
	unreadable := l.collector.Unreadable(workspaces...)
	for _, file := range unreadable[:min(len(unreadable), maxNamedGaps)] {
		gaps = append(gaps, file.Unreadable()+", so the totals leave out what is there")
	}
	if more := len(unreadable) - maxNamedGaps; more > 0 {
		gaps = append(gaps, fmt.Sprintf("%d more cannot be read: hmz doctor lists them", more))
	}
	return gaps
}

func unstoredGap(reason error) string {
	return "the totals leave out the latest transcripts: " + reason.Error()
}

// nothingFoundNote says where hmz looked for work that turned out empty.
func (l *Local) nothingFoundNote(work *model.Result, s query.Selection) string {
	note := "nothing is recorded"
	if work.Name != "everything" {
		note += " for " + work.Name
	}
	if len(s.Projects) > 0 {
		note += " of the project " + strings.Join(s.Projects, " or ")
	}
	if len(s.Branches) > 0 {
		note += " on the branch " + strings.Join(s.Branches, " or ")
	}
	if len(s.Users) > 0 {
		note += " by " + strings.Join(s.Users, " or ")
	}
	if len(s.Labels) > 0 {
		note += " with " + strings.Join(s.Labels, ", ")
	}
	if work.Range.From != 0 || work.Range.To != 0 || work.Range.AsOf != 0 {
		note += " in that time"
	}

	if l.startup.Store != "" {
		note += "; hmz looked in ClickHouse"
	} else {
		note += "; hmz looked in its store, " + l.startup.Home
	}
	homes := strings.Join(l.collector.Homes(), ", ")
	if homes != "" && l.startup.ImportsTranscripts() {
		note += ", and for transcripts in " + strings.ReplaceAll(homes, l.startup.UserHome()+"/", "~/")
	}
	return note
}
