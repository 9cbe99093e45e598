// Package metrics serves /metrics for Prometheus. It reads the store only when
// it is scraped, and then only the work of the last hours.
package metrics

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/query"
)

// defaultScrapeTimeout is how long a scrape may take if it does not say.
const defaultScrapeTimeout = 10 * time.Second

// Config is what an Exporter is made of. Store, Collector and Log are required.
type Config struct {
	Store     query.Store
	Collector *collector.Collector
	Log       *slog.Logger

	// Reader reads the store's work. Without one, only the collector's own health is exported.
	Reader     *query.Reader
	StaleAfter time.Duration    // The silence after which an open turn is stale.
	Now        func() time.Time // Nil is time.Now.
	// Alerts, if set, gives the current alerts and budgets.
	Alerts func(context.Context) (*AlertState, error)
	// Team, if set, gives the figures of a team's server. TeamLabels then gives the keys of the labels to divide its cost by.
	Team       api.Service
	TeamLabels func() []string
	// CatchingUp, if set, withholds the work while it is true, since what is read then would be followed by a leap.
	CatchingUp func() bool
}

// AlertState is the current alerts and budgets.
type AlertState = alerts.State

// An Alert is one of the Current of an AlertState.
type Alert = alerts.Current

// A Budget is one of the Budgets of an AlertState.
type Budget = alerts.Budget

// An Exporter is the handler of /metrics. One with a Reader must be Run.
type Exporter struct {
	config  Config
	process *prometheus.Registry
	sampler *sampler
}

// New makes an exporter.
func New(c Config) *Exporter {
	if c.Now == nil {
		c.Now = time.Now
	}
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return &Exporter{
		config:  c,
		process: process,
		sampler: &sampler{wanted: make(chan struct{}, 1), next: make(chan struct{}), stopped: make(chan struct{})},
	}
}

// Run reads the work for the scrapes that ask, until the context ends.
func (e *Exporter) Run(ctx context.Context) { e.sampler.run(ctx, newReader(e.config), e.config.Log) }

// ServeHTTP answers one scrape.
func (e *Exporter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Health matters most when the store hangs, so the answer comes before the scraper gives up.
	ctx, cancel := context.WithTimeout(r.Context(), scrapeTimeout(r)*4/5)
	defer cancel()

	storeIsUp := e.config.Store.Ping(ctx) == nil
	catchingUp := e.config.CatchingUp != nil && e.config.CatchingUp()
	scrape := prometheus.NewRegistry()
	if storeIsUp && !catchingUp && e.config.Reader != nil {
		scrape.MustRegister(e.sampler.await(ctx))
	}
	scrape.MustRegister(healthOf(e.config.Collector.Health(), storeIsUp))

	options := promhttp.HandlerOpts{
		ErrorLog:      slog.NewLogLogger(e.config.Log.Handler(), slog.LevelWarn),
		ErrorHandling: promhttp.ContinueOnError,
	}
	promhttp.HandlerFor(prometheus.Gatherers{e.process, scrape}, options).ServeHTTP(w, r)
}

func scrapeTimeout(r *http.Request) time.Duration {
	seconds, err := strconv.ParseFloat(r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds"), 64)
	if err != nil || !(seconds > 0) {
		return defaultScrapeTimeout
	}
	return time.Duration(min(seconds, 600) * float64(time.Second))
}
