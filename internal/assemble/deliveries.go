package assemble

import (
	"cmp"
	"slices"

	"github.com/hmz/hmz/internal/model"
)

// addDelivery adds to a summary a commit or a pull request that an item made, unless it is there.
func addDelivery(s *model.SessionSummary, it *model.Item, d model.Delivery) {
	isSame := func(known model.Delivery) bool { return known.Commit == d.Commit && known.PullRequest == d.PullRequest }
	if slices.ContainsFunc(s.Deliveries, isSame) {
		return
	}
	d.At = it.Start
	if d.PullRequest != "" {
		d.Until = max(it.Turn.Last, d.At)
		if before := s.LastPullRequest(); before != nil && before.Until > d.At {
			before.Until = before.At
		}
		// A turn has the branch that it began on. A commit since the last pull request knows better.
		d.Branch = s.Branch
		if n := len(s.Deliveries); n > 0 && s.Deliveries[n-1].Commit != "" {
			d.Branch = cmp.Or(s.Deliveries[n-1].Branch, s.Branch)
		}
	}
	s.Deliveries = append(s.Deliveries, d)
}

// lastBorder is the latest moment, before a given one, at which the work for a pull request may
// have ended. No row of usage reaches across it.
func lastBorder(s *model.SessionSummary, before model.Time) model.Time {
	switch last := s.LastPullRequest(); {
	case last == nil:
		return 0
	case last.Until < before:
		return last.Until
	default:
		return last.At
	}
}
