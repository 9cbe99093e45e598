package emit

import (
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A MetricPoint is a count of tokens or of money in a time series.
type MetricPoint struct {
	ID, Series      string
	At              model.Time
	Since           model.Time // When its series began.
	Cumulative      bool       // It is a running total.
	Model, Provider string
	Tokens          model.Tokens
	Cost            model.Money
	GuessedCost     bool // See Billing.

	// FormerGroup, if set, is the Group that format 1 gave it where that differs from its origin's.
	FormerGroup string
}

// MetricPoint states a point. If the writer has no session, its origin should have a Group.
func (w Writer) MetricPoint(p MetricPoint) {
	f := fact.Fact{
		Kind:       fact.MetricPoint,
		Confidence: fact.Stated,
		Key:        p.ID,
		Series:     p.Series,
		Model:      p.Model,
		Provider:   p.Provider,
		Start:      int64(p.At),
		End:        int64(p.At),
		Cost:       p.Cost,
	}
	f.SetUsage(p.Tokens)
	f.Set(fact.Cumulative, p.Cumulative)
	f.Set(fact.GuessedCost, p.GuessedCost)
	f.Set(fact.Sessionless, w.session == "")
	w.add(&f)
	if b := w.batch; b != nil && b.Rejection == nil && p.FormerGroup != "" {
		b.regrouped = append(b.regrouped, regroupedPoint{index: len(b.Facts) - 1, former: p.FormerGroup})
	}
}

// Anchor is the time by which points with no session may be divided into groups. A running total
// counts by how far it passes the earlier ones, so all of its series must stay together.
func (p *MetricPoint) Anchor() model.Time {
	if p.Cumulative {
		return p.Since
	}
	return p.At
}

// A regroupedPoint is a fact that format 1 would have stored in another group.
type regroupedPoint struct {
	index  int
	former string
}

// A FormerGroup sums up the points in a group of format 1. The points that rejoin it do not change that.
type FormerGroup struct {
	series    map[string]bool // The running totals.
	lastDelta int64           // The time of the latest of the other points.
}

// Add takes in facts of the group's tree.
func (g *FormerGroup) Add(group string, facts []fact.Fact) {
	if g.series == nil {
		g.series = map[string]bool{}
	}
	for i := range facts {
		switch f := &facts[i]; {
		case f.Kind != fact.MetricPoint || f.LinkKey != group:
		case !f.Is(fact.Cumulative):
			g.lastDelta = max(g.lastDelta, f.End)
		case !g.series[f.Series]:
			g.series[strings.Clone(f.Series)] = true
		}
	}
}

// RejoinFormerGroups moves points to their former group if that has their running total, or may
// have the points themselves. In two groups they would count twice.
func (b *Batch) RejoinFormerGroups(find func(group string) (FormerGroup, error)) error {
	for _, p := range b.regrouped {
		former, err := find(p.former)
		if err != nil {
			return err
		}
		if f := &b.Facts[p.index]; former.series[f.Series] || !f.Is(fact.Cumulative) && f.End <= former.lastDelta {
			f.LinkKey = p.former
		}
	}
	return nil
}
