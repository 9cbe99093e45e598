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

	"github.com/hmz/hmz/internal/server"
)

const (
	// patience is how long a scrape may take if it does not say.
	patience = 10 * time.Second
	// standIn is how long a reading is served in place of the next, if that is slow.
	standIn = time.Minute
	// forgetAfter is how long after the last scrape its caches are dropped.
	forgetAfter = 10 * time.Minute
)

// Offer adds /metrics to a server: its own health, and the work of its whole store.
func Offer(s *server.Server) {
	r := &rounds{server: s, wanted: make(chan struct{}, 1), next: make(chan struct{})}
	s.Go(r.run)
	offer(s, r.await)
}

// OfferHealth adds a /metrics that has only the server's own health.
func OfferHealth(s *server.Server) { offer(s, func(context.Context) samples { return nil }) }

func offer(s *server.Server, work func(context.Context) samples) {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	options := promhttp.HandlerOpts{ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn), ErrorHandling: promhttp.ContinueOnError}
	s.Mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		// Health matters most when the store hangs, so the answer comes before the scraper gives up.
		ctx, cancel := context.WithTimeout(r.Context(), patienceOf(r)*4/5)
		defer cancel()
		answers := s.App.Store.Ping(ctx) == nil
		scrape := prometheus.NewRegistry()
		// What is read while catching up would be followed by a leap.
		if answers && !s.CatchingUp() {
			scrape.MustRegister(work(ctx))
		}
		scrape.MustRegister(healthOf(s.App.Collector.Health(), answers))
		promhttp.HandlerFor(prometheus.Gatherers{process, scrape}, options).ServeHTTP(w, r)
	})
}

func patienceOf(r *http.Request) time.Duration {
	seconds, err := strconv.ParseFloat(r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds"), 64)
	if err != nil || !(seconds > 0) {
		return patience
	}
	return time.Duration(min(seconds, 600) * float64(time.Second))
}

// rounds reads the work for the scrapes that wait, one reading at a time. A
// reading outlives its scrapes, so that a long one is done only once.
type rounds struct {
	server *server.Server
	wanted chan struct{}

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
	case <-r.server.Stopping():
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if time.Since(r.ended) > standIn {
		return nil
	}
	return r.latest
}

func (r *rounds) run(ctx context.Context) error {
	var work *reader
	var forget <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-forget:
			work.families = nil
			continue
		case <-r.wanted:
		}
		if work == nil {
			work = newReader(r.server.App)
		}
		r.mutex.Lock()
		done := r.next
		r.next = make(chan struct{})
		r.mutex.Unlock()
		latest, err := work.read(ctx)
		if err != nil && ctx.Err() == nil {
			r.server.Log.Warn("cannot read the work for /metrics", "error", err)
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
