// Package query selects stored work. Every report and every trace is made from its Result.
//
// The store keeps a summary of each session tree. A query first brings those up to date with the
// stored facts, and then reads only summaries, unless the caller loads the Result's Trees.
package query

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// A Reader reads one store, whoever writes to it. It is safe for concurrent use.
type Reader struct {
	store     Store
	prices    func() *Catalog
	refresher refresher
	cache     summaryCache

	// These are set while it follows the store, and guarded by the refresher's lock.
	feed   storage.Feed
	active *overlay
}

// NewReader makes a reader. It calls prices at each query, which should return the same
// Catalog until the prices change. With nil it uses the built-in prices.
func NewReader(store Store, prices func() *Catalog) *Reader {
	if prices == nil {
		prices = sync.OnceValue(func() *Catalog { return NewCatalog(nil, nil) })
	}
	return &Reader{store: store, prices: prices}
}

// An execution is the state of one query.
type execution struct {
	*Reader
	ctx     context.Context
	catalog *Catalog
	version storage.IndexVersion
	overlay *overlay
	now     model.Time
	window  time.Duration // The summaries must list each request of this time before now.
}

// indexVersionOf names the summaries that this program makes with some prices.
func indexVersionOf(catalog *Catalog) storage.IndexVersion {
	return storage.IndexVersion(catalog.Revision()>>8<<7 | assemble.Version)
}

// begin starts a query, once the summaries cover all that is stored.
func (r *Reader) begin(ctx context.Context) (*execution, error) {
	catalog := r.prices()
	active, err := r.refresher.ensure(ctx, catalog, r.sync)
	if err != nil {
		return nil, err
	}
	return &execution{Reader: r, ctx: ctx, catalog: catalog, version: indexVersionOf(catalog), overlay: active}, nil
}

// Select returns the selected work as of now, or of the selection's own moment. It covers all
// that was stored before the call. A selection that names nothing in particular may be empty.
// The context must last for as long as the Result's Trees are read.
func (r *Reader) Select(ctx context.Context, s Selection, now time.Time) (*Result, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	e, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	e.now = cmp.Or(s.timeRange().AsOf, model.TimeOf(now))
	e.window = max(s.Window, model.DefaultWindow)

	sc, err := e.resolve(&s)
	if err != nil {
		return nil, err
	}
	sessions, trees, err := e.collect(&s, sc)
	if err != nil {
		return nil, err
	}

	return &Result{
		Name:      sc.name,
		Group:     sc.group,
		Notes:     sc.notes,
		Warnings:  sc.warnings,
		Now:       e.now,
		Until:     min(e.now, s.timeRange().Until()),
		Range:     sc.within,
		Window:    cmp.Or(s.Window, model.DefaultWindow),
		Extent:    sc.extent,
		Relatives: sc.relatives,
		Sessions:  sessions,
		Trees:     func(depth Depth) iter.Seq2[*SessionTree, error] { return e.loadTrees(trees, depth) },
	}, nil
}

// collect lists the selected sessions and the trees that they are in, each by first activity.
func (e *execution) collect(s *Selection, sc *scope) ([]*SessionSummary, []*treeSummary, error) {
	var sessions []*SessionSummary
	var trees []*treeSummary
	for tree, err := range e.gather(s, sc) {
		if err != nil {
			return nil, nil, err
		}
		before := len(sessions)
		for _, session := range tree.Sessions {
			if sc.keeps(session) && s.hasAgent(session.Agent) {
				sessions = append(sessions, session)
			}
		}
		if len(sessions) > before {
			trees = append(trees, tree)
		}
	}

	sessions = withoutRepeatedMetrics(sessions)
	slices.SortStableFunc(sessions, compareSessions)
	slices.SortStableFunc(trees, func(a, b *treeSummary) int { return cmp.Compare(a.First, b.First) })
	return sessions, trees, nil
}

func compareSessions(a, b *SessionSummary) int {
	if a.First != b.First {
		return cmp.Compare(a.First, b.First)
	}
	return cmp.Or(
		cmp.Compare(len(a.Lineage), len(b.Lineage)),
		strings.Compare(a.Session, b.Session),
		strings.Compare(a.Agent, b.Agent),
	)
}

// loadTrees assembles each tree while the caller works on the one before.
func (e *execution) loadTrees(summaries []*treeSummary, depth Depth) iter.Seq2[*SessionTree, error] {
	ids := make([]storage.ID, len(summaries))
	for i, summary := range summaries {
		ids[i] = summary.tree
	}
	storedDepth := storage.MetadataOnly
	if depth == WithContent {
		storedDepth = storage.WithContent
	}

	type loaded struct {
		tree *SessionTree
		err  error
	}
	return func(yield func(*SessionTree, error) bool) {
		results := make(chan loaded)
		stop := make(chan struct{})
		defer close(stop)

		go func() {
			defer close(results)
			for stored, err := range e.store.Trees(e.ctx, ids, storedDepth) {
				var tree *SessionTree
				if err == nil {
					tree, err = assembleBlocks(stored.Blocks, e.catalog)
				}
				select {
				case results <- loaded{tree, err}:
				case <-stop:
					return
				}
			}
		}()

		for r := range results {
			if !yield(r.tree, r.err) || r.err != nil {
				return
			}
		}
	}
}

// withoutRepeatedMetrics drops the metrics that name no session wherever their
// service has also reported the model's requests one by one.
func withoutRepeatedMetrics(sessions []*SessionSummary) []*SessionSummary {
	if !slices.ContainsFunc(sessions, func(s *SessionSummary) bool { return s.Metered }) {
		return sessions
	}

	type serviceModel struct{ service, model string }
	hasRequests := map[serviceModel]bool{}
	for _, s := range sessions {
		for _, u := range s.Usage {
			if u.Requests > 0 {
				hasRequests[serviceModel{s.Service, u.Model}] = true
			}
		}
	}

	for i, s := range sessions {
		if !s.Metered {
			continue
		}
		isRepeated := func(name string) bool { return hasRequests[serviceModel{s.Service, name}] }
		kept := *s // The summary itself is cached.
		kept.Usage = slices.DeleteFunc(slices.Clone(s.Usage), func(u model.Usage) bool { return isRepeated(u.Model) })
		kept.Recent = slices.DeleteFunc(slices.Clone(s.Recent), func(r model.Spend) bool { return isRepeated(r.Model) })
		sessions[i] = &kept
	}
	return slices.DeleteFunc(sessions, func(s *SessionSummary) bool { return s.Metered && len(s.Usage) == 0 })
}
