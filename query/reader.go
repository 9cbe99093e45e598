// Package query selects stored work and folds it into a view, from which every
// reading and trace is made.
package query

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// A Reader reads one store, whoever writes to it. It is safe for concurrent use.
type Reader struct {
	store   storage.Store
	prices  func() *pricing.Catalog
	fresh   freshness
	digests digestCache

	// These are set while it follows the store. Only a refresh, or fresh.alone, touches them.
	feed   storage.Feed
	active *overlay
}

// NewReader makes a reader. It asks for the prices at each reading.
func NewReader(s storage.Store, prices func() *pricing.Catalog) *Reader {
	return &Reader{store: s, prices: prices}
}

// A pass is one reading's work.
type pass struct {
	*Reader
	ctx     context.Context
	book    *pricing.Catalog
	recipe  storage.IndexVersion
	overlay *overlay
	now     model.Time
	window  time.Duration
}

func recipeOf(book *pricing.Catalog) storage.IndexVersion {
	return storage.IndexVersion(book.Revision()>>8<<7 | assemble.Version)
}

// begin folds what is new in the store.
func (r *Reader) begin(ctx context.Context) (p *pass, err error) {
	p = &pass{Reader: r, ctx: ctx, book: r.prices()}
	p.recipe = recipeOf(p.book)
	p.overlay, err = r.fresh.ensure(ctx, p.book, r.catchUp)
	return p, err
}

// Select folds what is new in the store, and returns the selected work as of now,
// or of the selection's own moment. A selection that names nothing in particular
// may be empty.
func (r *Reader) Select(ctx context.Context, s Selection, now time.Time) (*model.Result, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	p, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	p.now = cmp.Or(s.cut().AsOf, model.TimeOf(now))
	p.window = max(s.Window, model.DefaultWindow)
	sc, err := p.resolve(&s)
	if err != nil {
		return nil, err
	}
	v := &model.Result{
		Name: sc.name, Group: sc.group, Notes: sc.notes, Warnings: sc.warnings,
		Now: p.now, Until: min(p.now, s.cut().Until()), Range: sc.cut, Window: cmp.Or(s.Window, model.DefaultWindow),
	}
	var families []*digest
	for d, err := range p.gather(&s, sc) {
		if err != nil {
			return nil, err
		}
		before := len(v.Sessions)
		for _, share := range d.Sessions {
			if sc.keeps(share) && (len(s.Agents) == 0 || slices.Contains(s.Agents, share.Agent)) {
				v.Sessions = append(v.Sessions, share)
			}
		}
		if len(v.Sessions) > before {
			families = append(families, d)
		}
	}
	v.Sessions = withoutRestatedMeters(v.Sessions)
	slices.SortStableFunc(v.Sessions, func(a, b *model.SessionSummary) int {
		if a.First != b.First {
			return cmp.Compare(a.First, b.First)
		}
		return cmp.Or(cmp.Compare(len(a.Lineage), len(b.Lineage)), strings.Compare(a.Session, b.Session), strings.Compare(a.Agent, b.Agent))
	})
	slices.SortStableFunc(families, func(a, b *digest) int { return cmp.Compare(a.First, b.First) })
	v.Trees = func(depth model.Depth) iter.Seq2[*model.SessionTree, error] { return p.families(families, depth) }
	return v, nil
}

// families folds each family while the caller works on the one before.
func (p *pass) families(digests []*digest, depth model.Depth) iter.Seq2[*model.SessionTree, error] {
	type result struct {
		family *model.SessionTree
		err    error
	}
	streams := make([]storage.ID, len(digests))
	for i, d := range digests {
		streams[i] = d.family
	}
	stored := storage.MetadataOnly
	if depth == model.WithContent {
		stored = storage.WithContent
	}

	return func(yield func(*model.SessionTree, error) bool) {
		results := make(chan result)
		stop := make(chan struct{})
		go func() {
			defer close(results)
			for tree, err := range p.store.Trees(p.ctx, streams, stored) {
				var family *model.SessionTree
				if err == nil {
					family, err = assembleBlocks(tree.Blocks, p.book)
				}
				select {
				case results <- result{family, err}:
				case <-stop:
					return
				}
			}
		}()
		defer close(stop)
		for r := range results {
			if !yield(r.family, r.err) || r.err != nil {
				return
			}
		}
	}
}

// withoutRestatedMeters drops the metrics that name no session wherever their
// service has also reported the model's requests one by one.
func withoutRestatedMeters(shares []*model.SessionSummary) []*model.SessionSummary {
	if !slices.ContainsFunc(shares, func(s *model.SessionSummary) bool { return s.Metered }) {
		return shares
	}
	itemised := map[[2]string]bool{}
	for _, s := range shares {
		for _, u := range s.Usage {
			if u.Requests > 0 {
				itemised[[2]string{s.Service, u.Model}] = true
			}
		}
	}
	for i, s := range shares {
		if s.Metered {
			kept := *s
			kept.Usage = slices.DeleteFunc(slices.Clone(s.Usage), func(u model.Usage) bool { return itemised[[2]string{s.Service, u.Model}] })
			kept.Recent = slices.DeleteFunc(slices.Clone(s.Recent), func(r model.Spend) bool { return itemised[[2]string{s.Service, r.Model}] })
			shares[i] = &kept
		}
	}
	return slices.DeleteFunc(shares, func(s *model.SessionSummary) bool { return s.Metered && len(s.Usage) == 0 })
}
