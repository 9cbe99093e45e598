package metrics

import (
	"cmp"
	"math"
	"slices"
)

// A quantity is the places of a vector among which a correction can move one thing, such as a tool
// call from unfinished to ok. Only a rise of their total is new work.
type quantity struct {
	first, count int
	isHistogram  bool // Its places are cumulative, and their sum follows them.
	isPriced     bool // It changes with the prices.
}

func single(place int) quantity { return quantity{first: place, count: 1} }

func priced(place int) quantity { return quantity{first: place, count: 1, isPriced: true} }

func (h *histogram) quantity() quantity {
	return quantity{first: h.at, count: buckets + 1, isHistogram: true}
}

// quantities cover each subject's vector. Where any is priced, the first is the weight.
var quantities = [subjects][]quantity{
	modelSubject: {
		single(modelWeight), priced(modelCost), priced(unpricedTokens),
		single(inputTokens), single(outputTokens), single(cacheReadTokens), single(cacheWriteTokens),
		single(reasoningTokens), single(requests), single(failedAttempts),
		requestHistogram.quantity(), firstTokenHistogram.quantity(),
	},
	agent:    {single(agentWeight), priced(agentCost), single(turns), turnHistogram.quantity()},
	tool:     {{first: succeededCalls, count: 3}, callHistogram.quantity()},
	purpose:  {{first: 0, count: len(outcomes)}},
	handover: {single(0)},
}

// at is how much of the quantity a vector has in its ith place alone.
func (q quantity) at(v vector, i int) int64 {
	if q.isHistogram && i > 0 {
		return v[q.first+i] - v[q.first+i-1]
	}
	return v[q.first+i]
}

func (q quantity) total(v vector) (total int64) {
	for i := range q.count {
		total += q.at(v, i)
	}
	return total
}

// credit adds to shown an amount of what has risen from before to after, which is at most all of that.
func (q quantity) credit(shown, before, after vector, amount int64) {
	if q.isHistogram && amount > 0 {
		sum := q.first + q.count
		shown[sum] += share(max(after[sum]-before[sum], 0), amount, q.total(after)-q.total(before))
	}
	for i := range q.count {
		part := min(max(q.at(after, i)-q.at(before, i), 0), amount)
		amount -= part
		shown[q.first+i] += part
		for above := i + 1; q.isHistogram && above < q.count; above++ {
			shown[q.first+above] += part
		}
	}
}

// share is the part of an amount that part is of whole.
func share(amount, part, whole int64) int64 {
	if part >= whole {
		return amount
	}
	return int64(math.Round(float64(amount) * float64(part) / float64(whole)))
}

// A change is what one account's unsealed work has become since the ledger's last update.
type change struct {
	*account
	work     vector // What Seen was of, with what has arrived since.
	latest   vector // The part of that which is later than any spending that was seen.
	unsealed vector // The part that is not sealed now.
	weight   int64  // What has been credited of the weight.
}

// creditAll raises the counters of one subject's accounts by the work that is new.
func creditAll(s subject, changes []*change, isRepriced bool) {
	for n, q := range quantities[s] {
		if q.isPriced && isRepriced {
			for _, c := range changes {
				c.Shown[q.first] += c.newSpending(q.first, quantities[s][0].first)
			}
			continue
		}
		for i, rise := range netRises(q, changes) {
			c := changes[i]
			amount := max(rise-c.Excess[q.first], 0)
			c.Excess[q.first] = max(c.Excess[q.first]-rise, 0)
			q.credit(c.Shown, c.Seen, c.work, amount)
			if n == 0 {
				c.weight = amount
			}
		}
	}
}

// netRises is by how much each account's quantity has risen, without what has only moved from one
// to another, as when an agent or a model is renamed. A fall that no rise matches stays negative.
func netRises(q quantity, changes []*change) []int64 {
	rises := make([]int64, len(changes))
	var risen, fallen []int
	falls := map[int64]bool{}
	for i, c := range changes {
		rises[i] = q.total(c.work) - q.total(c.Seen)
		if rises[i] > 0 {
			risen = append(risen, i)
		} else if rises[i] < 0 {
			fallen = append(fallen, i)
			falls[-rises[i]] = true
		}
	}

	// Sums do not say where work went. The likeliest account rose by just as much, or else had the least.
	unlikeliness := func(i int) int64 {
		if falls[rises[i]] {
			return -1
		}
		return q.total(changes[i].Seen)
	}
	slices.SortStableFunc(risen, func(a, b int) int { return cmp.Compare(unlikeliness(a), unlikeliness(b)) })
	for _, from := range fallen {
		for _, to := range risen {
			moved := min(-rises[from], rises[to])
			rises[from] += moved
			rises[to] -= moved
		}
	}
	return rises
}

// newSpending is the part of a priced place that belongs to the weight that was credited. After a
// change of prices it cannot be found by subtraction. It is exact for the latest work, and for
// work that arrived out of order it is that work's share by weight.
func (c *change) newSpending(place, weight int) int64 {
	if c.weight == 0 {
		return 0
	}
	if c.weight <= c.latest[weight] {
		return share(c.latest[place], c.weight, c.latest[weight])
	}
	earlier := c.work[place] - c.latest[place]
	return c.latest[place] + share(earlier, c.weight-c.latest[weight], c.work[weight]-c.latest[weight])
}
