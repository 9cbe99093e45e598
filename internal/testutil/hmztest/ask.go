package hmztest

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/api/wire"
	"github.com/hmz/hmz/internal/model"
)

// Query makes parameters of pairs such as "run=nightly". It selects everything
// unless a pair says otherwise.
func Query(pairs ...string) url.Values {
	q := url.Values{"tz": {"UTC"}}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if name == "tz" {
			q.Del(name)
		}
		q.Add(name, value)
	}
	if !slices.ContainsFunc([]string{"run", "cycle", "session", "workspace", "here", "active", "everywhere"}, q.Has) {
		q.Set("everywhere", "true")
	}
	return q
}

// Selection is what Query selects.
func (m *Machine) Selection(pairs ...string) api.Selection {
	m.t.Helper()
	selection, err := wire.DecodeSelection(Query(pairs...))
	m.must(err)
	return selection
}

func ask[Request, Answer any](
	m *Machine, route wire.Route[Request], method func(context.Context, Request) (Answer, error), pairs []string,
) Answer {
	m.t.Helper()
	request, err := route.Decode(Query(pairs...))
	m.must(err)
	answer, err := method(m.t.Context(), request)
	m.must(err)
	return answer
}

// Status asks for what Query selects.
func (m *Machine) Status(pairs ...string) *report.Status {
	m.t.Helper()
	return ask(m, wire.Status, m.Service.Status, pairs)
}

// Runs asks for what Query selects.
func (m *Machine) Runs(pairs ...string) *report.Runs {
	m.t.Helper()
	return ask(m, wire.Runs, m.Service.Runs, pairs)
}

// Cost asks for what Query selects.
func (m *Machine) Cost(pairs ...string) *report.Cost {
	m.t.Helper()
	return ask(m, wire.Cost, m.Service.Cost, pairs)
}

// Prices asks for what Query selects.
func (m *Machine) Prices(pairs ...string) *report.Prices {
	m.t.Helper()
	return ask(m, wire.Prices, m.Service.Prices, pairs)
}

// Stats asks for what Query selects.
func (m *Machine) Stats(pairs ...string) *report.Stats {
	m.t.Helper()
	return ask(m, wire.Stats, m.Service.Stats, pairs)
}

// Feed asks for what Query selects.
func (m *Machine) Feed(pairs ...string) *report.Feed {
	m.t.Helper()
	return ask(m, wire.Feed, m.Service.Feed, pairs)
}

// Explain asks for what Query selects.
func (m *Machine) Explain(pairs ...string) *report.Explanation {
	m.t.Helper()
	return ask(m, wire.Explain, m.Service.Explain, pairs)
}

// Sessions asks for what Query selects.
func (m *Machine) Sessions(pairs ...string) *report.Sessions {
	m.t.Helper()
	return ask(m, wire.Sessions, m.Service.Sessions, pairs)
}

// Show asks for what Query selects.
func (m *Machine) Show(pairs ...string) *report.Conversation {
	m.t.Helper()
	return ask(m, wire.Show, m.Service.Show, pairs)
}

// Search asks for what Query selects.
func (m *Machine) Search(pairs ...string) *report.Hits {
	m.t.Helper()
	return ask(m, wire.Search, m.Service.Search, pairs)
}

// Tools asks for what Query selects.
func (m *Machine) Tools(pairs ...string) *report.Tools {
	m.t.Helper()
	return ask(m, wire.Tools, m.Service.Tools, pairs)
}

// Diff asks for what Query selects.
func (m *Machine) Diff(pairs ...string) *report.Diff {
	m.t.Helper()
	return ask(m, wire.Diff, m.Service.Diff, pairs)
}

// TryStatus is Status for a request that may fail.
func (m *Machine) TryStatus(pairs ...string) (*report.Status, error) {
	selection, err := wire.DecodeSelection(Query(pairs...))
	if err != nil {
		return nil, err
	}
	return m.Service.Status(context.Background(), selection)
}

// WriteTrace writes the trace of what Query selects.
func (m *Machine) WriteTrace(w io.Writer, pairs ...string) (*api.TraceSummary, error) {
	m.t.Helper()
	request, err := wire.Trace.Decode(Query(pairs...))
	m.must(err)
	return m.Service.Trace(m.t.Context(), request, func(string) io.Writer { return w })
}

// Select is the work that Query selects.
func (m *Machine) Select(pairs ...string) *model.Result {
	m.t.Helper()
	work, err := m.Service.Select(m.t.Context(), m.Selection(pairs...))
	m.must(err)
	return work
}

// Quota asks for what Query selects.
func (m *Machine) Quota(pairs ...string) *report.Quotas {
	m.t.Helper()
	return ask(m, wire.Quota, m.Service.Quota, pairs)
}
