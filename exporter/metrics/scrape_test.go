package metrics_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/hmz/hmz/exporter/metrics"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
)

// A clock is in seconds since hmztest.Epoch.
type clock struct{ atomic.Int64 }

func (c *clock) set(seconds float64) { c.Store(int64(seconds)) }
func (c *clock) read() time.Time     { return hmztest.At(float64(c.Load())) }

// A target is a machine that serves /metrics, with its clock stopped.
type target struct {
	*hmztest.Machine
	t    testing.TB
	url  string
	stop func()
	now  *clock
}

func newTarget(t testing.TB, config ...string) *target {
	g := &target{Machine: hmztest.New(t), t: t, now: new(clock)}
	// A dollar for 1,000 tokens of input, or for 500 of output.
	g.Write("data/config.toml", append(config, "[prices.priced]", "input = 1000", "output = 2000",
		"cache_read = 100", "cache_write = 1000")...)
	g.Now = g.now.read
	g.restart()
	return g
}

func (g *target) restart() {
	if g.stop != nil {
		g.stop()
	}
	g.Restart()
	g.serve()
}

func (g *target) export(s *server.Server) {
	exporter := metrics.New(metrics.Config{
		Store:      g.Store,
		Collector:  g.Collector,
		Log:        g.Logger(),
		Reader:     g.Reader,
		StaleAfter: g.Settings.StaleAfter.Duration,
		Now:        g.Now,
		Alerts:     g.Service.Alerts,
		CatchingUp: s.CatchingUp,
	})
	s.Mux.Handle("GET /metrics", exporter)
	s.Go(exporter.Run)
}

func (g *target) serve() {
	s, stop := g.Serve(g.export)
	g.url = s.URL
	g.stop = stop
}

// work is a turn of ten seconds with one request, which costs a dollar.
func work(agent string, start float64) []hmztest.Span {
	turn := hmztest.Turn(fmt.Sprint(agent, start), agent, fmt.Sprint(agent, " session ", start), start, start+10)
	return []hmztest.Span{turn, turn.Chat("priced", start+1, start+3, 800, 100)}
}

func (g *target) work(agent string, start float64) { g.Send(run, work(agent, start)...) }

var run = hmztest.Attrs{"hmz.run.id": "nightly", "service.name": "team"}

// families scrapes as a Prometheus does that prefers protobuf.
func (g *target) families(timeout string) (families []*dto.MetricFamily) {
	g.t.Helper()
	request, _ := http.NewRequestWithContext(g.t.Context(), http.MethodGet, g.url+"/metrics", nil)
	request.Header.Set("Accept", string(expfmt.NewFormat(expfmt.TypeProtoDelim)))
	request.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", timeout)
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		g.t.Fatal(response, err)
	}
	defer response.Body.Close()
	for decoder := expfmt.NewDecoder(response.Body, expfmt.ResponseFormat(response.Header)); ; {
		family := new(dto.MetricFamily)
		if decoder.Decode(family) != nil {
			return families
		}
		families = append(families, family)
	}
}

// A scrape has values by series, such as hmz_tokens_total{kind=input,model=priced}.
type scrape map[string]float64

func (g *target) scrape() scrape { return flatten(g.families("120")) }

func flatten(families []*dto.MetricFamily) scrape {
	s := scrape{}
	for _, family := range families {
		for _, m := range family.Metric {
			var labels []string
			for _, pair := range m.Label {
				labels = append(labels, pair.GetName()+"="+pair.GetValue())
			}
			put := func(suffix string, value float64, more ...string) {
				s[strings.TrimSuffix(family.GetName()+suffix+"{"+strings.Join(append(more, labels...), ",")+"}",
					"{}")] = value
			}
			switch h := m.Histogram; {
			case h != nil:
				put("_count", float64(h.GetSampleCount()))
				put("_sum", h.GetSampleSum())
				for _, b := range h.Bucket {
					put("_bucket", float64(b.GetCumulativeCount()), fmt.Sprint("le=", b.GetUpperBound()))
				}
			case m.Summary != nil:
				put("_count", float64(m.Summary.GetSampleCount()))
			default:
				put("", m.Counter.GetValue()+m.Gauge.GetValue())
			}
		}
	}
	return s
}

func (s scrape) only(keep func(series string) bool) scrape {
	kept := maps.Clone(s)
	maps.DeleteFunc(kept, func(series string, _ float64) bool { return !keep(series) })
	return kept
}

func (s scrape) named(prefix string) scrape {
	return s.only(func(series string) bool { return strings.HasPrefix(series, prefix) })
}

// counters are those of the work, which all have labels, unlike those of hmz's health.
func (s scrape) counters() scrape {
	return s.named("hmz_").only(func(series string) bool {
		return slices.ContainsFunc([]string{"_total{", "_bucket{", "_count{", "_sum{"},
			func(end string) bool { return strings.Contains(series, end) })
	})
}

func (s scrape) sum() (total float64) {
	for _, value := range s {
		total += value
	}
	return total
}

func (s scrape) has(t testing.TB, want scrape) {
	t.Helper()
	s.only(func(series string) bool { _, wanted := want[series]; return wanted }).is(t, want)
}

func (s scrape) is(t testing.TB, want scrape) {
	t.Helper()
	if diff := cmp.Diff(want, s, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
