package api

import (
	"context"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/control/presence"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api/page"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/query"
)

// LocalConfig is what a Local is made of. The collector and the reader are those of the store.
type LocalConfig struct {
	Settings  *config.Reloader
	Store     storage.Store
	Collector *collector.Collector
	Reader    *query.Reader
	Now       func() time.Time
	// ImportFirst has each request import the transcripts that it needs. It is off while they are tailed.
	ImportFirst bool
	// CatchUp has each request first take in the changes that tailing has not seen, since it cannot watch every folder.
	CatchUp bool
	// Gap, if set, says what every answer leaves out.
	Gap string
}

// Local is the Service of a store that this process has open.
type Local struct {
	settings     *config.Reloader
	startup      *config.Settings // For the settings that do not change while a process runs.
	store        storage.Store
	collector    *collector.Collector
	reader       *query.Reader
	now          func() time.Time
	importFirst  bool
	catchUp      bool
	gap          string
	sessions     *presence.Watcher
	repairsTried *sync.Map // The ids of damaged trees.
}

// NewLocal makes a Local. A store may have several.
func NewLocal(c LocalConfig) *Local {
	return &Local{
		settings:     c.Settings,
		startup:      c.Settings.Current(),
		store:        c.Store,
		collector:    c.Collector,
		reader:       c.Reader,
		now:          c.Now,
		importFirst:  c.ImportFirst,
		catchUp:      c.CatchUp,
		gap:          c.Gap,
		sessions:     &presence.Watcher{Home: c.Settings.Current().Home, Record: c.Collector.RecordHooks},
		repairsTried: new(sync.Map),
	}
}

// Stats implements Service.
func (l *Local) Stats(ctx context.Context, selection Selection) (*report.Stats, error) {
	work, err := l.Select(ctx, selection)
	if err != nil {
		return nil, err
	}
	return report.StatsOf(work), nil
}

// Feed implements Service.
func (l *Local) Feed(ctx context.Context, request FeedRequest) (*report.Feed, error) {
	return fromTrees(ctx, l, request.Selection, func(work *model.Result) (*report.Feed, error) {
		return report.FeedOf(work, report.FeedOptions{Kind: request.Kind, Content: request.Content})
	})
}

// Explain implements Service.
func (l *Local) Explain(ctx context.Context, selection Selection) (*report.Explanation, error) {
	return fromTrees(ctx, l, selection, report.ExplanationOf)
}

// Members implements Service.
func (l *Local) Members(ctx context.Context, selection Selection) (*Roster, error) {
	work, err := l.Select(ctx, selection)
	if err != nil {
		return nil, err
	}
	return &Roster{About: report.Describe(work), Members: control.Members(work)}, nil
}

// Timeline implements Service.
func (l *Local) Timeline(ctx context.Context, selection Selection) (*page.Timeline, error) {
	return fromTrees(ctx, l, selection, page.TimelineOf)
}

// Slice implements Service.
func (l *Local) Slice(ctx context.Context, request SliceRequest) (*page.Details, error) {
	work, err := l.Select(ctx, request.Selection)
	if err != nil {
		return nil, err
	}

	var session *model.Result
	if request.Slice.Session != "" {
		// It is only a short cut, so where it fails the slice is looked for in all the work.
		session, _ = l.reader.Select(ctx, query.Selection{Sessions: []string{request.Slice.Session}}, l.now())
	}
	return page.DetailsOf(work, session, request.Slice)
}

// Spending implements Service.
func (l *Local) Spending(ctx context.Context, selection Selection) (*page.Spending, error) {
	return fromTrees(ctx, l, selection, page.SpendingOf)
}

// Revision implements Service.
func (l *Local) Revision(ctx context.Context) (int64, error) { return l.store.Head(ctx) }
