package copilot

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/model"
)

// Before usage records, the events had only the output tokens of each request. The rest is in the usage
// table and in telemetry, which outrank all that this file states, and in the totals at shutdown.

// A spend is a sum of requests. Its input includes the cache.
type spend struct {
	Requests int64        `json:"requests"`
	Tokens   model.Tokens `json:"tokens"`
	Cost     model.Money  `json:"cost"`
}

func (s *spend) add(more spend) {
	s.Requests += more.Requests
	s.Tokens.Add(more.Tokens)
	s.Cost += more.Cost
}

func (s spend) since(earlier spend) spend {
	return spend{max(s.Requests-earlier.Requests, 0), s.Tokens.Since(earlier.Tokens), max(s.Cost-earlier.Cost, 0)}
}

// An account is the session's use of one model.
type account struct {
	Settled   spend       `json:"settled"`  // The totals at the last shutdown.
	Recorded  spend       `json:"recorded"` // What has been stated in full since.
	Unmetered []unmetered `json:"unmetered"`
}

// An unmetered request is one whose input is not known.
type unmetered struct {
	ID     string     `json:"id"`
	At     model.Time `json:"at"`
	Output int64      `json:"output"` // Zero if that is not known either.
}

func (p *parser) account(modelName string) *account {
	if p.Accounts == nil {
		p.Accounts = map[string]*account{}
	}
	if p.Accounts[modelName] == nil {
		p.Accounts[modelName] = &account{}
	}
	return p.Accounts[modelName]
}

// noteUnmetered states a message's output, and that the totals are floors until the rest is known.
func (p *parser) noteUnmetered(e *event, request, modelName string) {
	a := p.account(modelName)
	i := slices.IndexFunc(a.Unmetered, func(u unmetered) bool { return u.ID == request })
	if i < 0 {
		i = len(a.Unmetered)
		a.Unmetered = append(a.Unmetered, unmetered{ID: request, At: e.at})
		if !p.isInTable(e.at) {
			e.w.UnknownUsage(emit.Unknown{ID: request, At: e.at, What: "assistant.message", Unrecorded: true})
		}
	}
	u := &a.Unmetered[i]
	u.Output = max(u.Output, e.data.Get("outputTokens").Int())
	if u.Output > 0 {
		e.w.RequestHint(emit.Request{ID: request, End: e.at, Usage: emit.ExclusiveUsage(model.Tokens{Output: u.Output})})
	}
}

// isInTable reports whether the usage table has the requests of the process that made one at some time.
func (p *parser) isInTable(at model.Time) bool {
	if p.InTable == nil {
		_, home := locate(p.path)
		found := hasRowAt(filepath.Join(home, databaseName), p.Session, at)
		p.InTable = &found
	}
	return *p.InTable
}

// settle states what the totals at shutdown have beyond the requests that are known in full.
func (p *parser) settle(e *event) {
	for modelName, metrics := range e.data.Get("modelMetrics").Members() {
		total := spend{
			Requests: metrics.Get("requests.count").Int(),
			Tokens:   tokensOf(metrics.Get("usage")),
			Cost:     costOf(metrics.Get("totalNanoAiu").Float()),
		}
		a := p.account(modelName)
		if nameless := p.Accounts[""]; nameless != nil && len(a.Unmetered) == 0 { // Early messages name no model.
			a.Unmetered, nameless.Unmetered = nameless.Unmetered, nil
		}
		if a.hasRestarted(total) {
			a.Settled = spend{}
		}
		p.share(e, modelName, total.since(a.Settled).since(a.Recorded), a.Unmetered)
		*a = account{Settled: total}
	}
}

// hasRestarted reports whether some totals began again from zero, as they do in some versions.
func (a *account) hasRestarted(total spend) bool {
	output := a.Recorded.Tokens.Output
	for _, u := range a.Unmetered {
		output += u.Output
	}
	return total.Tokens.Input < a.Settled.Tokens.Input || total.Tokens.Output == output
}

// share divides a spend among the requests that it is the sum of.
//
// Invariant: the shares add up to the spend. Each request keeps its own output, and the rest is divided
// evenly. For example, 300 tokens of input and 30 of output, over requests with outputs of 10 and 20, make
// 150/10 and 150/20. If the spend counts more requests than the events have, one more stands for those.
// If it counts fewer, it is of the last ones: the totals of a process that crashed are lost.
func (p *parser) share(e *event, modelName string, rest spend, requests []unmetered) {
	if rest.Tokens.Total() == 0 {
		return
	}
	if rest.Requests > 0 {
		requests = requests[max(int64(len(requests))-rest.Requests, 0):]
	}
	missing := emit.ID(e.key, modelName)
	if len(requests) == 0 || rest.Requests > int64(len(requests)) {
		requests = append(requests, unmetered{ID: missing, At: e.at})
	}

	var knownOutput, unknownOutputs int64
	for _, u := range requests {
		knownOutput += u.Output
		if u.Output == 0 {
			unknownOutputs++
		}
	}
	spareOutput := max(rest.Tokens.Output-knownOutput, 0)
	count := int64(len(requests))
	input := divider{max(rest.Tokens.Input-rest.Tokens.CacheRead-rest.Tokens.CacheWrite, 0), count}
	cacheRead := divider{rest.Tokens.CacheRead, count}
	cacheWrite := divider{rest.Tokens.CacheWrite, count}
	cost := divider{int64(rest.Cost), count}
	output := divider{spareOutput, cmp.Or(unknownOutputs, count)}
	reasoning := divider{rest.Tokens.Reasoning, knownOutput + spareOutput}

	for _, u := range requests {
		tokens := model.Tokens{
			Input:      input.take(1),
			CacheRead:  cacheRead.take(1),
			CacheWrite: cacheWrite.take(1),
			Output:     u.Output,
		}
		if u.Output == 0 || unknownOutputs == 0 {
			tokens.Output += output.take(1)
		}
		tokens.Reasoning = reasoning.take(tokens.Output)
		request := emit.Request{
			ID:       u.ID,
			End:      u.At,
			Model:    modelName,
			Provider: sellerIf(rest.Cost > 0),
			Usage:    emit.ExclusiveUsage(tokens),
			Cost:     model.Money(cost.take(1)),
		}
		if u.ID == missing {
			request.Purpose = "other"
		}
		// A row is paired with its request by their output. Without that, the two would both count.
		if u.Output == 0 && p.isInTable(u.At) {
			continue
		}
		e.w.RequestHint(request)
		e.w.ResolveUnknown(u.ID)
	}
}

// A divider hands out an amount in whole shares that add up to it.
type divider struct{ amount, parts int64 }

func (d *divider) take(parts int64) int64 {
	taken := d.amount
	if parts < d.parts {
		taken = int64(float64(d.amount) * float64(parts) / float64(d.parts))
	}
	d.amount -= taken
	d.parts -= parts
	return taken
}
