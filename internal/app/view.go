package app

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/ingest"
	"github.com/hmz/hmz/internal/view"
	"github.com/hmz/hmz/internal/when"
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
	zone, err := when.Zone(q.Get("tz"))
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
	if reach == History && s.Run == "" && len(s.Sessions) == 0 && !s.All && !s.Everywhere && !s.Active {
		s.All, s.Everywhere = s.Workspace != "", s.Workspace == ""
	}
	return s, err
}

// View is the work that query parameters select in the App's own store.
func (a *App) View(ctx context.Context, q url.Values, reach Reach, sums ...string) (*view.View, error) {
	s, err := a.Selection(q, reach)
	if err != nil {
		return nil, err
	}
	s.Sums = sums
	v, err := a.caughtUp(ctx, s)
	if err == nil && len(v.Shares) == 0 {
		v.Notes = append(v.Notes, a.nothingIn(v))
	}
	return v, err
}

// caughtUp reads only a workspace's own transcripts, unless the selection turns
// out to reach further.
func (a *App) caughtUp(ctx context.Context, s query.Selection) (*view.View, error) {
	if a.CatchUp == nil {
		return a.Reader.View(ctx, s, a.Now())
	}
	folder := s.Workspace
	if folder == "" {
		folder = s.Here
	}
	if folder != "" && s.Run == "" && len(s.Sessions) == 0 && !s.Everywhere && !s.Active {
		if err := a.CatchUp(ctx, ingest.Request{Workspace: folder}); err != nil {
			return nil, err
		}
		v, err := a.Reader.View(ctx, s, a.Now())
		if err != nil || len(v.Shares) > 0 && (s.All || v.Group == view.Group{Kind: view.Workspace, Name: folder}) {
			return v, err
		}
	}
	if err := a.CatchUp(ctx, ingest.Request{}); err != nil {
		return nil, err
	}
	return a.Reader.View(ctx, s, a.Now())
}

// nothingIn says where hmz looked for an empty view.
func (a *App) nothingIn(v *view.View) string {
	note := "nothing is recorded"
	if v.Name != "everything" {
		note += " for " + v.Name
	}
	if v.Cut.From|v.Cut.To|v.Cut.AsOf != 0 {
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
