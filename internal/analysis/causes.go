package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/hmz/hmz/internal/model"
)

// The causes of a change in cost. The values are those of the API.
const (
	CauseRequests    = "requests"
	CausePromptSize  = "prompt_size"
	CauseCacheMisses = "cache_misses"
	CauseOutput      = "output"
	CauseModel       = "model"
	CauseOther       = "other" // Fees, and usage that is known only as a total.
)

// A Cause is a part of a change in cost.
type Cause struct {
	Name string
	Cost model.Money
}

// A Profile is the requests of some work, by model. The zero value has none.
type Profile struct {
	models map[string]batch
	paid   model.Money // For their tokens.
}

// A batch adds up some requests. Its amounts are fractions once a part of it is taken.
type batch struct {
	requests            float64
	tokens, paid, rates [classCount]float64
}

// Add adds a request that is billed. A sum of several has no prompt size, and is left to CauseOther.
func (p *Profile) Add(tree *model.SessionTree, request *model.Item) {
	if request.Kind != model.KindRequest || request.Request.IsSum {
		return
	}
	b := billOf(tree, request)
	one := batch{requests: 1, rates: b.rates}
	for class := range classCount {
		one.tokens[class] = float64(b.tokens[class])
		one.paid[class] = float64(b.paid[class])
		p.paid += b.paid[class]
	}
	p.add(request.Request.Price.Model, &one, 1)
}

func (p *Profile) add(name string, b *batch, share float64) {
	if p.models == nil {
		p.models = map[string]batch{}
	}
	sum := p.models[name]
	sum.add(b, share)
	p.models[name] = sum
}

// MeanProfile is halfway between two.
func MeanProfile(a, b *Profile) *Profile {
	mean := &Profile{paid: (a.paid + b.paid) / 2}
	for _, p := range []*Profile{a, b} {
		for name, requests := range p.models {
			mean.add(name, &requests, 0.5)
		}
	}
	return mean
}

func (b *batch) add(other *batch, share float64) {
	b.requests += other.requests * share
	for class := range classCount {
		b.tokens[class] += other.tokens[class] * share
		b.paid[class] += other.paid[class] * share
		b.rates[class] += other.rates[class] * share
	}
}

// A meanRequest is the average of a batch.
type meanRequest struct {
	prompt, output float64
	shares         [promptClasses]float64 // Of the prompt.
	rates          [classCount]float64
}

func (b *batch) mean() meanRequest {
	m := meanRequest{output: b.tokens[output] / b.requests}
	var prompt float64
	for _, tokens := range b.tokens[:promptClasses] {
		prompt += tokens
	}
	m.prompt = prompt / b.requests
	for class, tokens := range b.tokens {
		m.rates[class] = b.rates[class] / b.requests
		if tokens > 0 {
			m.rates[class] = b.paid[class] / tokens
		}
		if tokens > 0 && class != output {
			m.shares[class] = tokens / prompt
		}
	}
	return m
}

func (m *meanRequest) cost() float64 {
	cost := m.output * m.rates[output]
	for class, share := range m.shares {
		cost += m.prompt * share * m.rates[class]
	}
	return cost
}

// changes are the causes before they are rounded.
type changes struct{ requests, promptSize, cacheMisses, output, model float64 }

// addPairs turns some requests of one batch into as many of another. What each step costs depends on
// those before it, so it takes the mean of the way there and the way back.
func (c *changes) addPairs(before, after *batch, pairs float64) {
	if pairs > 0 {
		c.addSteps(before.mean(), after.mean(), pairs/2)
		c.addSteps(after.mean(), before.mean(), -pairs/2)
	}
}

// addSteps turns one request into another, a cause at a time.
func (c *changes) addSteps(m, target meanRequest, times float64) {
	cost := m.cost()
	step := func() float64 {
		before := cost
		cost = m.cost()
		return (cost - before) * times
	}
	if m.prompt == 0 { // An empty prompt has no shares of its own.
		m.shares = target.shares
	}
	m.prompt = target.prompt
	c.promptSize += step()
	m.shares = target.shares
	c.cacheMisses += step()
	m.output = target.output
	c.output += step()
	m.rates = target.rates
	c.model += step()
}

// Causes divides a change in cost, which they add up to exactly. The largest comes first.
//
// Requests are paired: first those to one model, and then those that one model lost with those that
// another gained. The pairs differ in the size of the prompt, in the share of it that was cached, in
// output and in rates. The requests that are left without a partner are the change in their number.
//
// For example, 10 requests to a small model become 12 of the same size to a large one. Ten pairs differ
// only in their rates, which is CauseModel, and the other two are CauseRequests.
func Causes(before, after *Profile, change model.Money) []Cause {
	var c changes
	var lost, gained batch
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.models)), maps.Keys(after.models))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was := before.models[name]
		is := after.models[name]
		pairs := min(was.requests, is.requests)
		c.addPairs(&was, &is, pairs)
		if was.requests > pairs {
			lost.add(&was, 1-pairs/was.requests)
		}
		if is.requests > pairs {
			gained.add(&is, 1-pairs/is.requests)
		}
	}
	pairs := min(lost.requests, gained.requests)
	c.addPairs(&lost, &gained, pairs)
	c.requests = gained.costBeyond(pairs) - lost.costBeyond(pairs)
	return c.rounded(after.paid-before.paid, change)
}

// costBeyond is what a batch costs without some of its requests.
func (b *batch) costBeyond(requests float64) float64 {
	if b.requests <= requests {
		return 0
	}
	mean := b.mean()
	return (b.requests - requests) * mean.cost()
}

// rounded gives the largest cause what rounding leaves of the change in the cost of tokens.
// The rest of the whole change is CauseOther.
func (c *changes) rounded(ofTokens, whole model.Money) []Cause {
	round := func(amount float64) model.Money { return model.Money(math.Round(amount)) }
	causes := []Cause{
		{CauseRequests, round(c.requests)},
		{CausePromptSize, round(c.promptSize)},
		{CauseCacheMisses, round(c.cacheMisses)},
		{CauseOutput, round(c.output)},
		{CauseModel, round(c.model)},
	}
	largestFirst := func(a, b Cause) int { return cmp.Compare(max(b.Cost, -b.Cost), max(a.Cost, -a.Cost)) }
	slices.SortStableFunc(causes, largestFirst)
	left := ofTokens
	for _, cause := range causes {
		left -= cause.Cost
	}
	causes[0].Cost += left
	if whole != ofTokens {
		causes = append(causes, Cause{CauseOther, whole - ofTokens})
	}
	slices.SortStableFunc(causes, largestFirst)
	return causes
}
