// Package query selects stored work. Every report and every trace is made from its Result.
//
// A query waits for the indexer to cover what is stored, and then selects from its rows. It goes back
// to the facts only for the Result's Trees, and for a tree that its range of time cuts.
package query

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
)

// A Reader reads one store, whoever writes to it. It is safe for concurrent use.
type Reader struct {
	store   visibleStore
	prices  func() *Catalog
	indexer *indexer.Indexer
}

// NewReader makes a reader. It calls prices at each query, which should return the same
// Catalog until the prices change. With nil it uses the built-in prices.
func NewReader(store Store, prices func() *Catalog) *Reader {
	if prices == nil {
		prices = sync.OnceValue(func() *Catalog { return NewCatalog(nil, nil) })
	}
	return &Reader{store: visibleStore{CursorStore: store, all: store}, prices: prices, indexer: indexer.New(store, prices)}
}

// An execution is the state of one query.
type execution struct {
	*Reader
	ctx     context.Context
	viewer  access.Person
	index   *indexer.Index
	now     model.Time
	window  time.Duration // The summaries must list each request of this time before now.
	damaged []TreeID      // The selected trees that could not be read whole.
}

// begin starts a query, once the rows cover all that is stored.
func (r *Reader) begin(ctx context.Context) (*execution, error) {
	index, err := r.indexer.CatchUp(ctx)
	if err != nil {
		return nil, err
	}
	return &execution{Reader: r, ctx: ctx, viewer: access.Of(ctx), index: index}, nil
}

// Index brings the rows up to date, as every query does first. A server calls it now and
// then, so that no query has much to wait for, and other programs find the rows current.
func (r *Reader) Index(ctx context.Context) (*indexer.Index, error) { return r.indexer.CatchUp(ctx) }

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

	if err := e.findDamage(sc); err != nil {
		return nil, err
	}

	result := &Result{
		Name:        sc.name,
		Group:       sc.group,
		Notes:       append(sc.notes, s.namesakeNotes(sessions)...),
		Warnings:    sc.warnings,
		PriceFaults: r.prices().Warnings(),
		Now:         e.now,
		Until:       min(e.now, s.timeRange().Until()),
		Range:       sc.within,
		Window:      cmp.Or(s.Window, model.DefaultWindow),
		Extent:      sc.extent,
		Relatives:   sc.relatives,
		Sessions:    sessions,
	}
	result.Unknown, err = e.findUnknown(&s, result)
	if err != nil {
		return nil, err
	}
	for _, tree := range e.damaged {
		result.NoteDamage(int64(tree))
	}
	result.Trees = func(depth Depth) iter.Seq2[*SessionTree, error] { return e.loadTrees(result, trees, depth) }
	return result, nil
}

// TreeIDs lists the trees that hold any of the selected work.
func (r *Reader) TreeIDs(ctx context.Context, s Selection) ([]TreeID, error) {
	s.TotalsOnly = true
	if err := s.Validate(); err != nil {
		return nil, err
	}
	e, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	sc, err := e.resolve(&s)
	if err != nil {
		return nil, err
	}
	_, trees, err := e.collect(&s, sc)
	return trees, err
}

// collect lists the selected sessions and the trees that they are in, each by first activity.
func (e *execution) collect(s *Selection, sc *scope) ([]*SessionSummary, []TreeID, error) {
	detail := indexer.Everything
	if s.TotalsOnly {
		detail = indexer.TotalsOnly
	}
	type selectedTree struct {
		id    TreeID
		first Time
	}

	var sessions []*SessionSummary
	var trees []selectedTree
	for tree, err := range e.scan(sc.tags, sc.within, detail) {
		if err != nil {
			return nil, nil, err
		}
		before := len(sessions)
		for _, session := range tree.Sessions {
			if sc.keeps(session) && s.Lets(&session.Labels) {
				sessions = append(sessions, session)
			}
		}
		if len(sessions) > before {
			trees = append(trees, selectedTree{tree.tree, tree.First})
			if tree.isDamaged {
				e.damaged = append(e.damaged, tree.tree)
			}
		}
	}

	sessions = withoutRepeatedMetrics(sessions)
	slices.SortStableFunc(sessions, compareSessions)
	slices.SortStableFunc(trees, func(a, b selectedTree) int { return cmp.Compare(a.first, b.first) })
	ids := make([]TreeID, len(trees))
	for i, tree := range trees {
		ids[i] = tree.id
	}
	return sessions, ids, nil
}

// Deliverers lists all the summaries that have a pull request.
func (r *Reader) Deliverers(ctx context.Context) ([]*SessionSummary, error) {
	e, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	var found []*SessionSummary
	for tree, err := range e.summaries([]string{indexer.PullRequestTag}, 0) {
		if err != nil {
			return nil, err
		}
		for _, s := range tree.Sessions {
			if s.LastPullRequest() != nil {
				found = append(found, s)
			}
		}
	}
	return found, nil
}

func compareSessions(a, b *SessionSummary) int {
	if a.First != b.First {
		return cmp.Compare(a.First, b.First)
	}
	return cmp.Or(
		cmp.Compare(len(a.Lineage), len(b.Lineage)),
		strings.Compare(a.Session, b.Session),
		strings.Compare(a.Agent, b.Agent),
		strings.Compare(a.User, b.User),
	)
}

// withoutRepeatedMetrics drops the metrics that name no session wherever their
// service has also reported the model's requests one by one.
func withoutRepeatedMetrics(sessions []*SessionSummary) []*SessionSummary {
	if !slices.ContainsFunc(sessions, func(s *SessionSummary) bool { return s.Metered }) {
		return sessions
	}

	type serviceModel struct{ user, service, model string }
	hasRequests := map[serviceModel]bool{}
	for _, s := range sessions {
		for _, u := range s.Usage {
			if u.Requests > 0 {
				hasRequests[serviceModel{s.User, s.Service, u.Model}] = true
			}
		}
	}

	for _, s := range sessions {
		if s.Metered {
			isRepeated := func(name string) bool { return hasRequests[serviceModel{s.User, s.Service, name}] }
			s.Usage = slices.DeleteFunc(s.Usage, func(u model.Usage) bool { return isRepeated(u.Model) })
			s.Recent = slices.DeleteFunc(s.Recent, func(r model.Spend) bool { return isRepeated(r.Model) })
		}
	}
	return slices.DeleteFunc(sessions, func(s *SessionSummary) bool { return s.Metered && len(s.Usage) == 0 })
}
