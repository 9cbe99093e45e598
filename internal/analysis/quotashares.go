package analysis

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A QuotaSpend is one request that may have counted against a quota.
type QuotaSpend struct {
	Session string
	At      model.Time
	Cost    model.Money // Zero if it has no price.
	Tokens  int64
}

const (
	// seenFromStart is how soon after a window began its first reading must be, to be taken for a rise from nothing.
	seenFromStart = 10 * time.Minute
	// A rise is explained only up to maxRateFactor times what its cost usually buys, once minRises tell that.
	maxRateFactor = 5
	minRises      = 5
)

// A rise is some of a window that was used up while some requests were made.
type rise struct {
	points float64
	spends []QuotaSpend
	cost   model.Money
}

// Shares estimates the basis points of a window that each session used. The rest of its top level is
// not explained by these requests. It reorders them.
//
// Each rise from one reading to the next is shared by cost among the requests between the two. For example,
// the readings are 10%, 16% and 25%. Before the second, A spent $2 and B $1, and before the third nobody spent
// anything. A has 4% and B 2%. The first 10% and the last 9% were used elsewhere, or before hmz could see.
//
// Vendors round, so requests that leave a level as it is share the first percent of the next rise.
func (w *QuotaWindow) Shares(spends []QuotaSpend) map[string]float64 {
	slices.SortFunc(spends, func(a, b QuotaSpend) int { return cmp.Compare(a.At, b.At) })
	var rises []rise
	add := func(points int64, after, until model.Time) {
		from := sort.Search(len(spends), func(i int) bool { return spends[i].At > after })
		to := sort.Search(len(spends), func(i int) bool { return spends[i].At > until })
		r := rise{points: float64(points), spends: spends[from:to]}
		for _, spend := range r.spends {
			r.cost += spend.Cost
		}
		if points > 0 && len(r.spends) > 0 {
			rises = append(rises, r)
		}
	}

	if first := w.Levels[0]; w.Resets != 0 && first.First.Sub(w.Began()) <= seenFromStart {
		add(first.BasisPoints, w.Began()-1, first.First)
	}
	for i, level := range w.Levels[1:] {
		before := w.Levels[i]
		points := level.BasisPoints - before.BasisPoints
		if before.First < before.Last {
			add(min(points, onePercent), before.First, level.First)
			points -= min(points, onePercent)
		}
		add(points, before.Last, level.First)
	}

	shares := map[string]float64{}
	usual := usualRate(rises)
	for _, r := range rises {
		r.share(usual, shares)
	}
	return shares
}

// usualRate is the median of the points that a unit of cost has used, or zero if too few rises tell.
func usualRate(rises []rise) float64 {
	var rates []float64
	for _, r := range rises {
		if r.cost > 0 {
			rates = append(rates, r.points/float64(r.cost))
		}
	}
	if len(rates) < minRises {
		return 0
	}
	slices.Sort(rates)
	return rates[len(rates)/2]
}

// share goes by tokens if any request has no price.
func (r rise) share(usualRate float64, shares map[string]float64) {
	weight := func(spend QuotaSpend) float64 { return float64(spend.Cost) }
	if slices.ContainsFunc(r.spends, func(spend QuotaSpend) bool { return spend.Cost == 0 }) {
		weight = func(spend QuotaSpend) float64 { return float64(spend.Tokens) }
	} else if usual := usualRate * float64(r.cost); usual > 0 && r.points > maxRateFactor*usual+onePercent {
		r.points = usual // The first request after a night's work on another machine sees all of that.
	}

	var total float64
	for _, spend := range r.spends {
		total += weight(spend)
	}
	for _, spend := range r.spends {
		shares[spend.Session] += r.points * weight(spend) / total
	}
}
