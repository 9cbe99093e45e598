package indexer

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/internal/model"
)

// A period is some time in which a tree has work. It includes both its ends.
type period struct{ first, last model.Time }

// latestGap finds the last idle gap in a tree's work. It takes the sealed work to have no gap but the one given.
func latestGap(tree *model.SessionTree, sealed *model.Summary, sealedGap Gap) Gap {
	var periods []period
	switch last := lastOf(sealed); {
	case last == 0:
	case sealedGap == Gap{}:
		periods = append(periods, period{0, last})
	default:
		periods = append(periods, period{0, sealedGap.After}, period{sealedGap.Before, last})
	}

	for t := range tree.Turns {
		periods = appendPeriods(periods, t)
	}
	for _, it := range tree.RunItems {
		periods = append(periods, period{it.Start, it.Start})
		if it.End != 0 {
			periods = append(periods, period{it.End, it.End})
		}
	}
	slices.SortFunc(periods, func(a, b period) int { return cmp.Compare(a.first, b.first) })

	var gap Gap
	var reached model.Time
	for _, next := range periods {
		if reached != 0 && next.first.Sub(reached) >= model.IdleGap {
			gap = Gap{After: reached, Before: next.first}
		}
		reached = max(reached, next.last)
	}
	return gap
}

// appendPeriods adds a turn's time, and that of whatever it has outside of it.
func appendPeriods(periods []period, t *model.Turn) []period {
	if t.Kind != model.Synthetic {
		periods = append(periods, period{t.Start, t.Last})
	}
	for _, it := range t.Items {
		own := period{min(it.Start, it.When), max(it.Start, it.When, it.End, it.Seen)}
		if t.Kind == model.Synthetic || own.first < t.Start || own.last > t.Last {
			periods = append(periods, own)
		}
	}
	return periods
}

// lastOf is the latest sign of life in an unfinished summary.
func lastOf(summary *model.Summary) (last model.Time) {
	for _, s := range summary.Sessions {
		last = max(last, s.Last)
	}
	return last
}
