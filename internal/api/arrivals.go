package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/query"
)

// Arrivals lists the producers in a selection, the latest first.
type Arrivals struct {
	Producers []Producer `json:"producers"`
	Skipped   []Skipped  `json:"skipped"` // Of all stored work, whatever the selection.
}

// Skipped is a model.Skipped.
type Skipped struct {
	Kind    model.SkippedKind `json:"kind"`
	CLI     string            `json:"cli"`
	Version string            `json:"version"`
	Name    string            `json:"name"`
	Count   int64             `json:"count"`
}

// A Producer is a CLI, or else a service, and what is known of its latest session.
type Producer struct {
	Name    string    `json:"name"`
	Last    time.Time `json:"last_seen"`
	Sources []string  `json:"sources"`
}

// maxProducers bounds the sessions that are assembled anew.
const maxProducers = 20

// Arrivals implements Service.
func (l *Local) Arrivals(ctx context.Context, request ArrivalsRequest) (*Arrivals, error) {
	work, err := l.Select(ctx, request.orHistory())
	if err != nil {
		return nil, err
	}
	latestFirst := slices.SortedFunc(slices.Values(work.Sessions), func(a, b *model.SessionSummary) int {
		return cmp.Compare(b.Last, a.Last)
	})

	producers := []Producer{}
	listed := map[string]bool{}
	for _, s := range latestFirst {
		name := cmp.Or(s.CLI, s.Service)
		isTopLevel := s.Counted && len(s.Lineage) == 0 && s.Session != s.Launch
		isElsewhere := s.Host != "" && request.Host != "" && s.Host != request.Host
		if name == "" || listed[name] || !isTopLevel || isElsewhere {
			continue
		}
		sources, err := l.sourcesOf(ctx, s.Session)
		if err != nil {
			return nil, err
		}
		listed[name] = true
		producers = append(producers, Producer{Name: name, Last: s.Last.UTC(), Sources: sources.Names()})
		if len(producers) == maxProducers {
			break
		}
	}

	skipped, err := l.allSkipped(ctx)
	if err != nil {
		return nil, err
	}
	return &Arrivals{Producers: producers, Skipped: skipped}, nil
}

func (l *Local) allSkipped(ctx context.Context) ([]Skipped, error) {
	work, err := l.reader.Select(ctx, query.Selection{Everywhere: true, TotalsOnly: true}, l.now())
	if err != nil {
		return nil, err
	}
	skipped := []Skipped{}
	for _, s := range work.Skipped() {
		skipped = append(skipped, Skipped(s))
	}
	return skipped, nil
}

func (l *Local) sourcesOf(ctx context.Context, session string) (sources model.Sources, err error) {
	v, err := l.reader.Select(ctx, query.Selection{Sessions: []string{session}}, l.now())
	if err != nil {
		return 0, err
	}
	for tree, err := range v.Trees(model.MetadataOnly) {
		if err != nil {
			return 0, err
		}
		for _, s := range tree.Sessions {
			if s.ID != session {
				continue
			}
			sources |= s.Sources
			for _, t := range s.Turns {
				sources |= t.Sources
				for _, it := range t.Items {
					sources |= it.Sources
				}
			}
		}
	}
	return sources, nil
}
