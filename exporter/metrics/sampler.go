package metrics

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// forgetAfter is how long after the last scrape the tallies of trees are dropped.
const forgetAfter = 10 * time.Minute

// A sampler reads the work for the scrapes that wait, one read at a time. A
// read outlives its scrapes, so that a long one is done only once.
type sampler struct {
	wanted  chan struct{}
	stopped chan struct{} // Closed once the context of run has ended.

	mutex  sync.Mutex    // Guards the rest.
	next   chan struct{} // Closed once the read that has yet to begin is over.
	latest samples
}

// await returns the samples of a read that began after the call. There are none if it
// fails, or if the context ends first.
func (s *sampler) await(ctx context.Context) samples {
	s.mutex.Lock()
	next := s.next
	select {
	case s.wanted <- struct{}{}:
	default:
	}
	s.mutex.Unlock()
	select {
	case <-next:
	case <-ctx.Done():
		return nil
	case <-s.stopped:
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.latest
}

func (s *sampler) run(ctx context.Context, work *reader, log *slog.Logger) {
	context.AfterFunc(ctx, func() { close(s.stopped) })
	var forget <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-forget:
			work.trees = nil
			continue
		case <-s.wanted:
		}
		s.mutex.Lock()
		done := s.next
		s.next = make(chan struct{})
		s.mutex.Unlock()
		latest, err := work.read(ctx)
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot read the work for /metrics", "error", err)
		}
		s.mutex.Lock()
		s.latest = latest
		s.mutex.Unlock()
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

func (s *samples) flag(desc *prometheus.Desc, isSet bool) {
	value := 0.0
	if isSet {
		value = 1
	}
	s.gauge(desc, value)
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("hmz_"+name, help, labels, nil)
}
