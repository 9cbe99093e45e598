package web

import (
	"context"
	"fmt"
	"net/url"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/timeline"
	"github.com/hmz/hmz/internal/view"
	"github.com/hmz/hmz/query"
)

// detailSize is about the most bytes of a prompt, an input or an output that are shown.
const detailSize = 1 << 18

// details are what is known of one slice, in the order in which to show it.
type details []detail

type detail struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// detailsOf reads the slice that the parameters in (its session) and key name.
func detailsOf(ctx context.Context, a *app.App, v *view.Result, q url.Values) (*details, error) {
	s, err := find(ctx, a, v, timeline.Ref{Session: q.Get("in"), Key: q.Get("key")})
	if err != nil {
		return nil, err
	} else if s == nil {
		return nil, fmt.Errorf("%w: %s holds no such slice", query.ErrNotFound, v.Name)
	}
	list := details{}
	for _, attr := range s.AppendDetails(nil, detailSize) {
		list = append(list, detail{attr.Key, attr.Value.Any()})
	}
	return &list, nil
}

// find spares reading the bodies of a whole run where the slice's session will do.
// It will not for a message from another session, nor for the session's own
// slice, whose sums are only of what the view holds.
func find(ctx context.Context, a *app.App, v *view.Result, ref timeline.Ref) (*timeline.Slice, error) {
	if ref.Session != "" {
		if own, err := a.Reader.Select(ctx, query.Selection{Sessions: []string{ref.Session}}, a.Now()); err == nil {
			if s, err := timeline.Find(own, ref); err != nil || s != nil && s.Category != timeline.Session {
				return s, err
			}
		}
	}
	return timeline.Find(v, ref)
}
