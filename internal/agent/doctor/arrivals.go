package doctor

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/view"
	"github.com/hmz/hmz/query"
)

// Arrived lists the producers in a selection, the latest first.
type Arrived struct {
	Producers []Producer `json:"producers"`
}

// A Producer is a CLI, or else a service, and what is known of its latest session.
type Producer struct {
	Name    string    `json:"name"`
	Last    time.Time `json:"last_seen"`
	Sources []string  `json:"sources"`
}

// maxProducers bounds the sessions that are folded afresh.
const maxProducers = 20

// Arrivals is the reading of what has arrived. The parameter host leaves out other machines' work.
var Arrivals = app.Reading[Arrived]{Name: "arrivals", Reach: app.History, Make: arrivals}

func arrivals(ctx context.Context, a *app.App, v *view.Result, q url.Values) (*Arrived, error) {
	arrived := &Arrived{Producers: []Producer{}}
	for _, s := range slices.SortedFunc(slices.Values(v.Sessions), func(a, b *assemble.SessionSummary) int { return cmp.Compare(b.Last, a.Last) }) {
		name := cmp.Or(s.CLI, s.Service)
		if !s.Counted || name == "" || len(s.Lineage) > 0 || s.Session == s.Launch || s.Host != "" && q.Has("host") && s.Host != q.Get("host") ||
			len(arrived.Producers) == maxProducers || slices.ContainsFunc(arrived.Producers, func(p Producer) bool { return p.Name == name }) {
			continue
		}
		sources, err := sourcesOf(ctx, a, s.Session)
		if err != nil {
			return nil, err
		}
		arrived.Producers = append(arrived.Producers, Producer{name, report.Time(s.Last), sources.Names()})
	}
	return arrived, nil
}

func sourcesOf(ctx context.Context, a *app.App, session string) (sources fact.Source, err error) {
	v, err := a.Reader.Select(ctx, query.Selection{Sessions: []string{session}}, a.Now())
	if err != nil {
		return 0, err
	}
	for family, err := range v.Trees(storage.MetadataOnly) {
		if err != nil {
			return 0, err
		}
		for _, s := range family.Sessions {
			if s.ID != session {
				continue
			}
			sources |= s.Source
			for _, t := range s.Turns {
				sources |= t.Source
				for _, it := range t.Items {
					sources |= it.Source
				}
			}
		}
	}
	return sources, nil
}
