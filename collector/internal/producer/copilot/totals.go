package copilot

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/model"
)

// Before usage records, the events had only the output tokens of each request. The rest is taken from the
// request's row in the usage table, or else from the totals at shutdown.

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

	BySubagent bool `json:"bySubagent"`
	IsFloor    bool `json:"isFloor"` // It has been stated as unknown.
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

// meter states what is known of the usage of a message's request, and reports whether that is all of it.
// If not, the totals are floors until it is.
func (p *parser) meter(e *event, request, modelName string) bool {
	a := p.account(modelName)
	u := unmetered{ID: request, At: e.at, BySubagent: e.by.ID != ""}
	i := slices.IndexFunc(a.Unmetered, func(earlier unmetered) bool { return earlier.ID == request })
	if i >= 0 { // This is a further piece of the response.
		u = a.Unmetered[i]
		a.Unmetered = slices.Delete(a.Unmetered, i, i+1)
	}
	u.Output = max(u.Output, e.data.Get("outputTokens").Int())
	if p.takeRow(e, u, modelName) {
		return true
	}

	u.IsFloor = u.At >= p.Opened // Of a copy, the original tells.
	a.Unmetered = append(a.Unmetered, u)
	if u.IsFloor {
		e.w.UnknownUsage(emit.Unknown{ID: request, At: u.At, Unrecorded: true})
	}
	if u.Output > 0 {
		e.w.RequestHint(emit.Request{ID: request, End: e.at, Usage: emit.ExclusiveUsage(model.Tokens{Output: u.Output})})
	}
	return false
}

// rowsFrom returns the session's rows from some time on, but for those that this read has taken.
func (p *parser) rowsFrom(at model.Time) []row {
	if p.rowsRead == 0 || at < p.rowsRead {
		_, home := locate(p.path)
		p.rows = rowsSince(filepath.Join(home, databaseName), p.Session, at)
		p.rowsRead = at
	}
	return p.rows
}

// takeRow gives a request the usage of the nearest row that fits it, and reports whether there is one.
// Assembly then pairs the two by their counts.
func (p *parser) takeRow(e *event, u unmetered, modelName string) bool {
	nearest := -1
	distance := rowSlack
	for i, r := range p.rowsFrom(u.At) {
		apart := time.Duration(r.End - u.At).Abs()
		fits := r.Purpose == "" && r.bySubagent == u.BySubagent && (u.Output == 0 || u.Output == r.tokens.Output)
		if fits && apart < distance {
			nearest = i
			distance = apart
		}
	}
	if nearest < 0 {
		return false
	}
	r := p.rows[nearest]
	p.rows = slices.Delete(p.rows, nearest, nearest+1)
	p.account(cmp.Or(modelName, r.Model)).Recorded.add(spend{Requests: 1, Tokens: r.tokens, Cost: r.Cost})
	e.w.Request(emit.Request{ID: u.ID, End: u.At, Model: r.Model, Provider: r.Provider, Usage: r.Usage, Cost: r.Cost})
	if u.IsFloor {
		e.w.ResolveUnknown(u.ID)
	}
	return true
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
		// A row may have been written after its message.
		a.Unmetered = slices.DeleteFunc(a.Unmetered, func(u unmetered) bool { return p.takeRow(e, u, modelName) })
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
		switch {
		case u.At < p.Opened && e.at >= p.Opened: // The original has its own estimate.
		case u.ID != missing:
			e.w.Request(request)
			e.w.ResolveUnknown(u.ID)
		case len(p.rowsFrom(p.Began)) == 0: // Else the table has those requests.
			request.Purpose = "other"
			request.IsSum = true
			e.w.Request(request)
		}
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
