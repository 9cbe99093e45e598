package analysis

import (
	"math"
	"slices"
	"sort"

	"github.com/hmz/hmz/internal/model"
)

// A Carried is what the result of one tool call went on costing.
type Carried struct {
	Call     *model.Item
	Tokens   int64 // What it added to the prompt.
	Requests int64 // The selected requests that had it in their prompts.
	Cost     model.Money
	Last     model.Time // The start of the last of them.
	IsFloor  bool       // Some of them have no price.
}

const (
	// bytesPerToken turns a result's size into tokens, where the prompt's growth leaves those in doubt.
	bytesPerToken = 4
	// resultOverhead stands for the id and the marks around every result, in bytes.
	resultOverhead = 40
	// rateScale is how many units of a rate make one of Money.
	rateScale = 1000
)

// CarriedBy estimates what the results of a session's selected calls cost in its selected requests.
//
// A result is as many tokens as the next prompt grew by, less the response in between. It keeps that
// place in the prompt until a compaction, and each request charges it what it paid for that place:
// a prompt begins with what was read from the cache, then has what was written there, and then the rest.
//
// Invariant: the places of the results are disjoint and within the prompt, and rates are rounded
// down. So no request charges them more than it was billed for its prompt.
//
// For example, a request with a prompt of 1,000 tokens answers with a call in 50. The next prompt has
// 9,050, so the result is the 8,000 from 1,050 on. That request pays for writing them to the cache, each
// later one for reading them, and one whose cache has expired for writing them again.
func CarriedBy(work *model.Result, tree *model.SessionTree, exchanges []Exchange) []Carried {
	var p prompt
	var next Exchange // Gathers what came before the requests that are passed over.
	for i, e := range exchanges {
		next.Prompted = next.Prompted || e.Prompted
		next.Compacted = next.Compacted || e.Compacted
		next.Results = append(next.Results, e.Results...)
		if !e.Request.IsBilled() || e.Request.Request.Tokens.Prompt() == 0 || p.isAside(exchanges[i:]) {
			continue
		}
		next.Request = e.Request
		p.advance(&next)
		if len(p.results) > 0 && work.HoldsTurn(e.Request.Turn) && work.Range.Sum(e.Request).Requests > 0 {
			p.charge(e.Request, billOf(tree, e.Request))
		}
		next = Exchange{}
	}
	p.clear()
	return slices.DeleteFunc(p.gone, func(c Carried) bool { return c.Requests == 0 || !IsSelected(work, c.Call) })
}

// IsSelected reports whether an item of a turn is part of some work.
func IsSelected(work *model.Result, it *model.Item) bool {
	return work.Range.Holds(it.When) && work.HoldsTurn(it.Turn)
}

// A prompt follows the results that a conversation holds, from request to request.
type prompt struct {
	latest     *model.Request
	reasoning  int64    // Tokens of it in the responses since the prompt last shrank.
	results    []placed // In the order of their places.
	gone       []Carried
	owedByLast int64 // The sum of the results' steps.

	// Running totals of the requests that were charged.
	requests, unpriced int64
	last               model.Time
}

// A placed result has the tokens [from, to) of the prompt.
type placed struct {
	Carried
	from, to int64
	// step is how much more each of its tokens owes than one of the result before it. A request can
	// thus charge any number of neighbours by changing two steps.
	step int64
	// The prompt's running totals when it came.
	requests, unpriced int64
}

// isAside reports whether the first of some requests is a brief question to another model,
// after which the conversation goes on.
func (p *prompt) isAside(rest []Exchange) bool {
	if p.latest == nil || len(rest) < 2 {
		return false
	}
	r := rest[0].Request.Request
	return r.Price.Model != p.latest.Price.Model && rest[1].Request.Request.Price.Model == p.latest.Price.Model &&
		r.Tokens.Prompt() < p.latest.Tokens.Prompt()/2
}

// advance moves on to the prompt of the next request.
func (p *prompt) advance(e *Exchange) {
	before := p.latest
	p.latest = e.Request.Request
	size := p.latest.Tokens.Prompt()
	if before == nil || e.Compacted || size < before.Tokens.Prompt()/2 { // Not every compaction is reported.
		p.clear()
		return
	}
	p.reasoning += before.Tokens.Reasoning
	growth := size - before.Tokens.Prompt()
	if growth < 0 {
		p.shrink(-growth, size)
		return
	}
	weights, bytes := weigh(e.Results)
	guess := bytes / bytesPerToken
	least := growth - before.Tokens.Output
	most := least + before.Tokens.Reasoning // Some providers leave the reasoning out of the next prompt.
	added := min(max(guess, least), most)
	if e.Prompted { // The rest of the growth is what the person wrote.
		added = min(guess, most)
	}
	p.add(e.Results, weights, size-max(added, 0), size)
}

// weigh says how some results share their tokens, and how many bytes they are known to have.
// One of unknown size weighs as much as the others do on average.
func weigh(results []*model.Item) (weights []float64, bytes int64) {
	var sized int64
	for _, call := range results {
		size, known := OutputSize(call)
		if known {
			bytes += size
			sized++
		}
	}
	for _, call := range results {
		size, known := OutputSize(call)
		if !known {
			size = bytes / max(sized, 1)
		}
		weights = append(weights, float64(size+resultOverhead))
	}
	return weights, bytes
}

// add divides the tokens [from, to) among some results.
func (p *prompt) add(results []*model.Item, weights []float64, from, to int64) {
	var left float64
	for _, weight := range weights {
		left += weight
	}
	for i, call := range results {
		tokens := min(int64(math.Round(float64(to-from)*weights[i]/left)), to-from)
		left -= weights[i]
		if tokens == 0 {
			continue
		}
		p.results = append(p.results, placed{
			Carried: Carried{Call: call, Tokens: tokens},
			from:    from, to: from + tokens, step: -p.owedByLast, requests: p.requests, unpriced: p.unpriced,
		})
		p.owedByLast = 0
		from += tokens
	}
}

// charge makes the results owe what a request paid for their places.
func (p *prompt) charge(request *model.Item, b bill) {
	p.requests++
	p.last = request.Start
	if !request.Request.Price.Priced {
		p.unpriced++
	}
	var from int64
	for class, tokens := range b.tokens[:promptClasses] {
		if tokens > 0 {
			p.chargeRange(from, from+tokens, int64(b.paid[class])*rateScale/tokens)
			from += tokens
		}
	}
}

// chargeRange charges a rate for each token of [from, to) that a result has.
func (p *prompt) chargeRange(from, to, rate int64) {
	first := sort.Search(len(p.results), func(i int) bool { return p.results[i].to > from })
	end := sort.Search(len(p.results), func(i int) bool { return p.results[i].from >= to })
	if first < end && p.results[first].from < from {
		r := &p.results[first]
		r.Cost += costAt(rate, min(r.to, to)-from)
		first++
	}
	if first < end && p.results[end-1].to > to {
		end--
		r := &p.results[end]
		r.Cost += costAt(rate, to-r.from)
	}
	if first == end {
		return
	}
	p.results[first].step += rate
	if end < len(p.results) {
		p.results[end].step -= rate
	} else {
		p.owedByLast += rate
	}
}

func costAt(rate, tokens int64) model.Money {
	return model.Money(rate/rateScale*tokens + rate%rateScale*tokens/rateScale)
}

// settle adds to the results' costs what they owe.
func (p *prompt) settle() {
	var rate int64
	for i := range p.results {
		r := &p.results[i]
		rate += r.step
		r.step = 0
		r.Cost += costAt(rate, r.to-r.from)
		r.Requests = p.requests - r.requests
		r.IsFloor = p.unpriced > r.unpriced
		r.Last = p.last
	}
	p.owedByLast = 0
}

// shrink takes tokens out of the prompt, which leaves it with a size. Agents drop
// old reasoning first, and then the oldest results.
func (p *prompt) shrink(tokens, size int64) {
	p.settle()
	lost := max(tokens-p.reasoning, 0)
	p.reasoning = 0
	var taken int64
	for i := range p.results {
		r := &p.results[i]
		r.from -= taken
		taken += min(lost-taken, r.to-taken-r.from)
		r.to -= taken
	}
	for i := len(p.results) - 1; i >= 0; i-- {
		r := &p.results[i]
		length := r.to - r.from
		r.to = min(r.to, size)
		r.from = max(r.to-length, 0)
		size = r.from
	}
	kept := p.results[:0]
	for _, r := range p.results {
		if r.from < r.to {
			kept = append(kept, r)
		} else {
			p.gone = append(p.gone, r.Carried)
		}
	}
	p.results = kept
}

// clear takes every result out of the prompt.
func (p *prompt) clear() {
	p.settle()
	for i := range p.results {
		p.gone = append(p.gone, p.results[i].Carried)
	}
	p.results = p.results[:0]
	p.reasoning = 0
}

// A result is costly if it is large, was read again and again, and took much of the money or a large share of it.
const (
	costlyTokens   = 5000
	costlyRequests = 3
	costlyShare    = 0.1
	costlyDollars  = 1
)

// IsCostly reports whether the result makes a finding, in work that cost some total.
func (c *Carried) IsCostly(total model.Money) bool {
	isMuch := c.Cost >= model.Dollars(costlyDollars) || float64(c.Cost) >= costlyShare*float64(total)
	return isMuch && c.Cost > 0 && c.Tokens >= costlyTokens && c.Requests >= costlyRequests
}
