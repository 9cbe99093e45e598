package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/hmz/hmz/internal/model"
)

var (
	tokensTotal = describe("tokens_total",
		"Tokens, of kinds that do not overlap: input is uncached.", "model", "kind")
	reasoningTotal = describe("reasoning_tokens_total",
		"The part of the output tokens that was reasoning.", "model")
	unpricedTotal = describe("unpriced_tokens_total",
		"Tokens that have no price, and that the cost leaves out.", "model")
	costTotal = describe("cost_dollars_total",
		"The cost of the priced tokens, in US dollars.", "model")
	requestsTotal = describe("requests_total",
		"Model calls that reported usage.", "model")
	attemptsTotal = describe("failed_attempts_total",
		"Model calls that failed and reported no usage.", "model")
	requestSeconds = describe("request_duration_seconds",
		"The time of a model call.", "model")
	firstTokenTime = describe("time_to_first_token_seconds",
		"The time until a model call's first token, where it is reported.", "model")
	turnsTotal = describe("turns_total",
		"Top-level turns that have begun.", "agent")
	agentCostTotal = describe("agent_cost_dollars_total",
		"The cost by agent, its subagents' and advisors' included.", "agent")
	turnSeconds = describe("turn_duration_seconds",
		"The time of a top-level turn, or of its part between handoffs.", "agent")
	toolCallsTotal = describe("tool_calls_total",
		"Tool calls. One is unfinished if its turn ended before it had a result.", "tool", "result")
	toolCallSeconds = describe("tool_duration_seconds",
		"The time of a tool call.", "tool")
	outcomesTotal = describe("outcomes_total",
		"Side requests, by how they ended.", "purpose", "outcome")
	handoversTotal = describe("handovers_total",
		"Times that control passed from one agent to another.", "from", "to")
)

// countersOf exports each account whole, zeros included, so that a rate sees the first error.
func countersOf(l *ledger) (s samples) {
	for _, a := range l.accounts {
		w := writer{&s, a}
		switch a.Subject {
		case modelSubject:
			w.each(tokensTotal, inputTokens, "input", "output", "cache_read", "cache_write")
			w.count(reasoningTotal, reasoningTokens)
			w.count(unpricedTotal, unpricedTokens)
			w.dollars(costTotal, modelCost)
			w.count(requestsTotal, requests)
			w.count(attemptsTotal, failedAttempts)
			w.histogram(requestSeconds, &requestHistogram)
			w.histogram(firstTokenTime, &firstTokenHistogram)
		case agent:
			w.count(turnsTotal, turns)
			w.dollars(agentCostTotal, agentCost)
			w.histogram(turnSeconds, &turnHistogram)
		case tool:
			w.each(toolCallsTotal, succeededCalls, "ok", "error", "unfinished")
			w.histogram(toolCallSeconds, &callHistogram)
		case purpose:
			w.each(outcomesTotal, 0, outcomes...)
		case handover:
			w.counter(handoversTotal, float64(a.Shown[0]), a.Value, a.To)
		}
	}
	return s
}

// A writer adds the samples of one account.
type writer struct {
	*samples
	*account
}

func (w writer) count(desc *prometheus.Desc, place int) {
	w.counter(desc, float64(w.Shown[place]), w.Value)
}

func (w writer) dollars(desc *prometheus.Desc, place int) {
	w.counter(desc, model.Money(w.Shown[place]).Dollars(), w.Value)
}

// each gives the places from the first on a further label value each.
func (w writer) each(desc *prometheus.Desc, first int, values ...string) {
	for i, value := range values {
		w.counter(desc, float64(w.Shown[first+i]), w.Value, value)
	}
}

func (w writer) counter(desc *prometheus.Desc, value float64, labels ...string) {
	if w.Created == 0 {
		w.put(prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...))
	} else {
		w.put(prometheus.MustNewConstMetricWithCreatedTimestamp(
			desc, prometheus.CounterValue, value, w.Created.UTC(), labels...))
	}
}

func (w writer) histogram(desc *prometheus.Desc, h *histogram) {
	counts := make(map[float64]uint64, buckets)
	for i, bound := range h.bounds {
		counts[bound] = uint64(w.Shown[h.at+i])
	}
	count := uint64(w.Shown[h.at+buckets])
	sum := float64(w.Shown[h.at+buckets+1]) / 1e6
	if w.Created == 0 {
		w.put(prometheus.MustNewConstHistogram(desc, count, sum, counts, w.Value))
	} else {
		w.put(prometheus.MustNewConstHistogramWithCreatedTimestamp(desc, count, sum, counts, w.Created.UTC(), w.Value))
	}
}

func (w writer) put(m prometheus.Metric) { *w.samples = append(*w.samples, m) }
