package emit

import (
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
	f.Set(fact.Sessionless, w.session == "")
	w.add(&f)
	if b := w.batch; b != nil && b.Rejection == nil && p.FormerGroup != "" {
		b.regrouped = append(b.regrouped, regroupedPoint{index: len(b.Facts) - 1, former: p.FormerGroup, anchor: p.Anchor()})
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
	anchor model.Time
}

// RejoinFormerGroups moves points to their FormerGroup if that may hold them already, or the start
// of their series, since in two groups they would count twice. endOf gives the time of the last
// point that format 1 stored in a group, or zero.
func (b *Batch) RejoinFormerGroups(endOf func(group string) (model.Time, error)) error {
	for _, p := range b.regrouped {
		end, err := endOf(p.former)
		if err != nil {
			return err
		}
		if end != 0 && p.anchor <= end {
			b.Facts[p.index].LinkKey = p.former
		}
	}
	return nil
}
