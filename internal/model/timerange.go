package model

import (
	"cmp"
	"math"
	"time"
)

// Forever is later than any moment.
const Forever Time = math.MaxInt64

// A TimeRange narrows work in time. Bounds are inclusive, and zero means none.
type TimeRange struct {
	From, To Time // Only what began between these counts.
	AsOf     Time // What happened later is not known yet.
}

// Until is the last moment that the range includes. It is Forever if there is none.
func (r TimeRange) Until() Time {
	return min(cmp.Or(r.To, Forever), cmp.Or(r.AsOf, Forever))
}

// Holds reports whether a moment is within the range.
func (r TimeRange) Holds(at Time) bool { return at >= r.From && at <= r.Until() }

// Meets reports whether any of the time from first to last is within the range.
func (r TimeRange) Meets(first, last Time) bool { return last >= r.From && first <= r.Until() }

// End is an end as it was known at AsOf: zero if it was yet to come.
func (r TimeRange) End(end Time) Time {
	if r.AsOf != 0 && end > r.AsOf {
		return 0
	}
	return end
}

// Sum is what an item adds to the totals of the range.
func (r TimeRange) Sum(it *Item) Sum {
	request := it.Request
	if request == nil || !r.Holds(it.When) || r.End(it.End) != it.End {
		return Sum{}
	}
	if !request.Billed {
		if it.Kind == KindRequest && it.Failed {
			return Sum{Failed: 1}
		}
		return Sum{}
	}

	sum := Sum{Tokens: request.Tokens, Cost: request.Price.Cost}
	if it.Kind == KindRequest {
		sum.Requests = 1
	}
	if !request.Price.Priced {
		// Fees with no tokens are counted as one, so that the total is still a lower bound.
		sum.Unpriced = max(request.Tokens.Total(), min(request.WebSearches, 1))
		sum.Claimed = request.ProducerCost
	}
	return sum
}

// ClockTolerance is how far ahead of this machine's clock an agent's may be with no warning.
const ClockTolerance = time.Minute

// IsFuture reports whether a moment cannot have come yet, so that only a wrong clock can name it.
func IsFuture(at, now Time) bool { return at.Sub(now) > ClockTolerance }

// IdleFor is how long ago a sign of life was. One in the future counts by its distance
// too, or its session would seem to be at work until that day.
func IdleFor(last, now Time) time.Duration { return max(now.Sub(last), last.Sub(now)) }
