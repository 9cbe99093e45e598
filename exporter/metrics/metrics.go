// Package metrics serves /metrics for Prometheus. It reads the store only when
// it is scraped, and then only the work of the last hours.
package metrics

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/query"
)

const (
	// defaultScrapeTimeout is how long a scrape may take if it does not say.
	defaultScrapeTimeout = 10 * time.Second
	// standIn is how long a reading is served in place of the next, if that is slow.
	standIn = time.Minute
	// forgetAfter is how long after the last scrape its caches are dropped.
	forgetAfter = 10 * time.Minute
)

// Config is what an Exporter is made of. Store, Collector and Log are required.
type Config struct {
	Store     storage.Store
	Collector *collector.Collector
	Log       *slog.Logger

	// Reader reads the store's work. Without one, only the collector's own health is exported.
	Reader     *query.Reader
	StaleAfter time.Duration    // The silence after which an open turn is stale.
	Now        func() time.Time // Nil is time.Now.
	// Alerts, if set, gives the current alerts and budgets.
	Alerts func(context.Context) (*AlertState, error)
	// CatchingUp, if set, withholds the work while it is true, since what is read then would be followed by a leap.
	CatchingUp func() bool
}

// AlertState is the current alerts and budgets.
type AlertState = alerts.State

// An Exporter is the handler of /metrics. One with a Reader must be Run.
type Exporter struct {
	config  Config
	process *prometheus.Registry
	rounds  *rounds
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
		rounds:  &rounds{wanted: make(chan struct{}, 1), next: make(chan struct{}), stopped: make(chan struct{})},
	}
}

// Run reads the work for the scrapes that ask, until the context ends.
func (e *Exporter) Run(ctx context.Context) { e.rounds.run(ctx, newReader(e.config), e.config.Log) }

// ServeHTTP answers one scrape.
func (e *Exporter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Health matters most when the store hangs, so the answer comes before the scraper gives up.
	ctx, cancel := context.WithTimeout(r.Context(), scrapeTimeout(r)*4/5)
	defer cancel()

	storeIsUp := e.config.Store.Ping(ctx) == nil
	catchingUp := e.config.CatchingUp != nil && e.config.CatchingUp()
	scrape := prometheus.NewRegistry()
	if storeIsUp && !catchingUp && e.config.Reader != nil {
		scrape.MustRegister(e.rounds.await(ctx))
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

// rounds reads the work for the scrapes that wait, one reading at a time. A
// reading outlives its scrapes, so that a long one is done only once.
type rounds struct {
	wanted  chan struct{}
	stopped chan struct{} // Closed once the context of run has ended.

	mutex  sync.Mutex    // Guards the rest.
	next   chan struct{} // Closed once the reading that has yet to begin is over.
	latest samples
	ended  time.Time
}

// await returns a reading that began after the call or, if the context ends
// first, one that ended of late. It is empty if there is none.
func (r *rounds) await(ctx context.Context) samples {
	r.mutex.Lock()
	next := r.next
	select {
	case r.wanted <- struct{}{}:
	default:
	}
	r.mutex.Unlock()
	select {
	case <-next:
	case <-ctx.Done():
	case <-r.stopped:
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if time.Since(r.ended) > standIn {
		return nil
	}
	return r.latest
}

func (r *rounds) run(ctx context.Context, work *reader, log *slog.Logger) {
	context.AfterFunc(ctx, func() { close(r.stopped) })
	var forget <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-forget:
			work.families = nil
			continue
		case <-r.wanted:
		}
		r.mutex.Lock()
		done := r.next
		r.next = make(chan struct{})
		r.mutex.Unlock()
		latest, err := work.read(ctx)
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot read the work for /metrics", "error", err)
		}
		r.mutex.Lock()
		r.latest = latest
		r.ended = time.Now()
		r.mutex.Unlock()
		close(done)
		forget = time.After(forgetAfter)
	}
}

// samples are the metrics of one moment.
type samples []prometheus.Metric

// Describe implements prometheus.Collector. Which metrics there are varies.
func (samples) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s samples) Collect(metrics chan<- prometheus.Metric) {
	for _, m := range s {
		metrics <- m
	}
}

func (s *samples) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	*s = append(*s, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...))
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("hmz_"+name, help, labels, nil)
}
