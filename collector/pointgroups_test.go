package collector_test

import (
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// The values of a sum's aggregation temporality.
const (
	delta      = 1
	cumulative = 2
)

// outputPoint is Claude Code's count of output tokens from one hour to another, with no session.
func outputPoint(temporality int, from, to float64, tokens int) string {
	return fmt.Sprintf(`{"resourceMetrics":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"claude-code"}}]},`+
		`"scopeMetrics":[{"metrics":[{"name":"claude_code.token.usage","sum":{"aggregationTemporality":%d,"dataPoints":[{`+
		`"attributes":[{"key":"type","value":{"stringValue":"output"}},{"key":"model","value":{"stringValue":"claude-sonnet-4-5"}}],`+
		`"startTimeUnixNano":"%d","timeUnixNano":"%d","asInt":"%d"}]}}]}]}]}`,
		temporality, hmztest.At(from*3600).UnixNano(), hmztest.At(to*3600).UnixNano(), tokens)
}

func expectMetered(t *testing.T, m *hmztest.Machine, want int64) {
	t.Helper()
	if got := m.Cost().Totals.Tokens.Output; got != want {
		t.Errorf("%d tokens of output, want %d", got, want)
	}
}

func TestMetricsWithNoSessionAreCountedOnceAndCanBePruned(t *testing.T) {
	m := hmztest.New(t)
	for range 2 {
		m.Post("metrics", outputPoint(cumulative, -200, -170, 30))
		m.Post("metrics", outputPoint(cumulative, -200, -199, 10))
		m.Post("metrics", outputPoint(delta, -201, -200, 200))
		m.Post("metrics", outputPoint(cumulative, -30, -29, 1000))
		m.Post("metrics", outputPoint(cumulative, -30, -2, 3000))
		m.Post("metrics", outputPoint(delta, -3, -2, 40_000))
	}
	expectMetered(t, m, 43_230)
	_, err := m.Collector.Prune(t.Context(), storage.Pruning{Before: model.TimeOf(hmztest.At(-100 * 3600))})
	must(t, err)
	expectMetered(t, m, 43_000)
}

// asInFormat1 is the facts that format 1 stored for some points.
func asInFormat1(t *testing.T, points ...string) (facts []fact.Fact) {
	m := hmztest.New(t)
	for _, point := range points {
		m.Post("metrics", point)
	}
	for _, s := range m.Select().Sessions {
		tree, err := m.Store.Tree(t.Context(), storage.IDOf(s.Session), storage.WithContent)
		must(t, err)
		facts, err = storage.Unpack(facts, tree.Blocks)
		must(t, err)
	}
	for i := range facts {
		facts[i].Reader = ""
		facts[i].Version = 1
		facts[i].LinkKey = "metrics claude-code"
	}
	return facts
}

func TestMetricsThatBeganInFormat1AreCountedOnce(t *testing.T) {
	m := hmztest.New(t)
	repeated := outputPoint(delta, -201, -200, 200)
	must(t, m.Store.Append(t.Context(), storage.Pack(asInFormat1(t, repeated, outputPoint(cumulative, -200, -199, 10))), nil))
	expectMetered(t, m, 210)

	m.Post("metrics", repeated)
	m.Post("metrics", outputPoint(cumulative, -200, -170, 30))
	m.Restart()
	m.Post("metrics", outputPoint(cumulative, -180, -2, 3000)) // It began while the other still ran.
	m.Post("metrics", outputPoint(delta, -3, -2, 40_000))
	expectMetered(t, m, 43_230)
	_, err := m.Collector.Prune(t.Context(), storage.Pruning{Before: model.TimeOf(hmztest.At(-100 * 3600))})
	must(t, err)
	expectMetered(t, m, 43_000)
}
