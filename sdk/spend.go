package sdk

import (
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

// Spend is what some requests used, priced as hmz prices them.
type Spend struct {
	Requests       int64
	Tokens         Tokens
	Dollars        float64
	UnpricedTokens int64 // Those that Dollars leaves out.
}

// Pace is the rate of spending over a window of clock time, of an hour at most.
// While its run or agent is younger than the window, it is over that age.
type Pace struct {
	TokensPerSecond  float64
	DollarsPerSecond float64
	Juice            float64 // Output tokens per request.
}

const maxWindow = time.Hour

// A ledger adds up the requests of a run or an agent, and keeps those of the last maxWindow for Pace.
type ledger struct {
	began time.Time

	mu                 sync.Mutex
	requests, unpriced int64
	tokens             model.Tokens
	cost               model.Money
	recent             []entry
}

type entry struct {
	at             time.Time
	tokens, output int64
	cost           model.Money
}

// bill enters a request in the ledgers of its run and its agent.
func (s scope) bill(request *pricing.Request) {
	now := s.run.config.Now()
	request.At = model.Time(now.UnixNano())
	if err := request.Tokens.Validate(); err != nil || !request.At.InRange() {
		return // The collector refuses it too.
	}
	price := s.run.prices.Price(request)
	ledgers := []*ledger{&s.run.ledger}
	if s.agent != nil {
		ledgers = append(ledgers, &s.agent.ledger)
	}
	for _, l := range ledgers {
		l.add(now, request.Tokens, price.Cost, price.Priced)
	}
}

func (l *ledger) add(now time.Time, tokens model.Tokens, cost model.Money, priced bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests++
	l.cost += cost
	l.tokens.Add(tokens)
	if !priced {
		l.unpriced += tokens.Total()
	}
	old := sort.Search(len(l.recent), func(i int) bool { return now.Sub(l.recent[i].at) <= maxWindow })
	l.recent = append(l.recent[old:], entry{at: now, tokens: tokens.Total(), output: tokens.Output, cost: cost})
}

func (l *ledger) spent() Spend {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Spend{
		Requests:       l.requests,
		Tokens:         Tokens(l.tokens),
		Dollars:        l.cost.Dollars(),
		UnpricedTokens: l.unpriced,
	}
}

func (l *ledger) pace(now time.Time, window time.Duration) Pace {
	l.mu.Lock()
	defer l.mu.Unlock()
	window = min(window, maxWindow, now.Sub(l.began))
	var sum entry
	requests := 0
	for _, e := range slices.Backward(l.recent) {
		if now.Sub(e.at) > window {
			break
		}
		requests++
		sum.tokens += e.tokens
		sum.output += e.output
		sum.cost += e.cost
	}

	if requests == 0 || window <= 0 {
		return Pace{}
	}
	return Pace{
		TokensPerSecond:  float64(sum.tokens) / window.Seconds(),
		DollarsPerSecond: sum.cost.Dollars() / window.Seconds(),
		Juice:            float64(sum.output) / float64(requests),
	}
}
