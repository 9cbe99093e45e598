package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/timeparse"
	"github.com/hmz/hmz/internal/view"
	"github.com/hmz/hmz/query"
)

// Reach is what a reading selects when it is given nothing.
type Reach bool

// The reaches.
const (
	Newest  Reach = false
	History Reach = true
)

func zoneOf(q url.Values) (*time.Location, error) {
	zone, err := timeparse.Zone(q.Get("tz"))
	if err != nil {
		return nil, fmt.Errorf("%w: tz: %w", query.ErrInvalid, err)
	}
	return zone, nil
}

// Selection reads query parameters.
func (a *App) Selection(q url.Values, reach Reach) (query.Selection, error) {
	zone, err := zoneOf(q)
	if err != nil {
		return query.Selection{}, err
	}
	s, err := query.ParseSelection(q, a.Now().In(zone))
	if reach == History && len(s.Runs) == 0 && len(s.Sessions) == 0 && !s.All && !s.Everywhere && !s.Active {
		s.All = s.Workspace != ""
		s.Everywhere = s.Workspace == ""
	}
	return s, err
}

// View is the work that query parameters select in the App's own store.
func (a *App) View(ctx context.Context, q url.Values, reach Reach, sums ...string) (*view.Result, error) {
	s, err := a.Selection(q, reach)
	if err != nil {
		return nil, err
	}
	s.Sums = sums
	v, err := a.caughtUp(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(v.Sessions) == 0 {
		v.Notes = append(v.Notes, a.nothingIn(v))
	}
	v.Gaps = append(v.Gaps, a.gapsIn(v, s)...)
	return v, nil
}

// namedGaps is how many unreadable paths have a warning of their own.
const namedGaps = 3

// gapsIn words what could not be read, of all that may belong in a view.
func (a *App) gapsIn(v *view.Result, s query.Selection) (gaps []string) {
	if err := a.Collector.Behind(); err != nil {
		gaps = append(gaps, unstored(err))
	}
	var workspaces []string
	switch {
	case s.All:
		workspaces = []string{cmp.Or(s.Workspace, s.Here)}
	case v.Group.Kind == view.Workspace:
		workspaces = []string{v.Group.Name}
	}
	unreadable := a.Collector.Unreadable(workspaces...)
	for _, f := range unreadable[:min(len(unreadable), namedGaps)] {
		gaps = append(gaps, f.Unreadable()+", so the totals leave out what is there")
	}
	if more := len(unreadable) - namedGaps; more > 0 {
		gaps = append(gaps, fmt.Sprintf("%d more cannot be read: hmz doctor lists them", more))
	}
	return gaps
}

func unstored(reason error) string {
	return "the totals leave out the latest transcripts: " + reason.Error()
}

// caughtUp reads only a workspace's own transcripts, unless the selection turns
// out to reach further.
func (a *App) caughtUp(ctx context.Context, s query.Selection) (*view.Result, error) {
	if a.CatchUp == nil {
		return a.Reader.Select(ctx, s, a.Now())
	}
	folder := cmp.Or(s.Workspace, s.Here)
	if folder != "" && len(s.Runs) == 0 && len(s.Sessions) == 0 && !s.Everywhere && !s.Active {
		v, err := a.viewAfter(ctx, collector.ImportRequest{Workspace: folder}, s)
		if err != nil || len(v.Sessions) > 0 && (s.All || v.Group == view.Group{Kind: view.Workspace, Name: folder}) {
			return v, err
		}
	}
	return a.viewAfter(ctx, collector.ImportRequest{}, s)
}

// viewAfter imports and then reads. A store that cannot be written, as on a full disk, still answers.
func (a *App) viewAfter(ctx context.Context, request collector.ImportRequest, s query.Selection) (*view.Result, error) {
	failure := a.CatchUp(ctx, request)
	if failure != nil && !errors.Is(failure, collector.ErrStore) {
		return nil, failure
	}
	v, err := a.Reader.Select(ctx, s, a.Now())
	if err == nil && failure != nil {
		v.Gaps = append(v.Gaps, unstored(failure))
	}
	return v, err
}

// nothingIn says where hmz looked for an empty view.
func (a *App) nothingIn(v *view.Result) string {
	note := "nothing is recorded"
	if v.Name != "everything" {
		note += " for " + v.Name
	}
	if v.Range.From|v.Range.To|v.Range.AsOf != 0 {
		note += " in that time"
	}
	if a.Settings.Store != "" {
		note += "; hmz looked in ClickHouse"
	} else {
		note += "; hmz looked in its store, " + a.Settings.Home
	}
	if homes := a.Collector.Homes(); a.TakesTranscripts() && len(homes) > 0 {
		note += ", and for transcripts in " + strings.ReplaceAll(strings.Join(homes, ", "), a.Settings.UserHome()+"/", "~/")
	}
	return note
}
