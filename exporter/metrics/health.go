package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/hmz/hmz/collector"
)

// healthOf describes one process, whose counters start from zero with it.
func healthOf(h collector.Health, storeIsUp bool) (s samples) {
	for _, c := range []struct {
		name, help string
		value      int64
	}{
		{"ingest_accepted_records_total", "Spans, log records and metric points that were acknowledged.", h.Accepted},
		{"ingest_rejected_records_total", "Records that were left out of an acknowledged request as absurd.", h.Rejected},
		{"ingest_refused_requests_total", "Requests that were undecodable or too large.", h.Refused},
		{"ingest_deferred_requests_total", "Requests that were told to come again, for overload or a failing store.", h.Deferred},
		{"ingest_read_lines_total", "Records that were read from transcripts.", h.Lines},
		{"ingest_skipped_lines_total", "Records of transcripts that could not be read.", h.Skipped},
		{"commit_failures_total", "Writes to the store that failed.", h.FailedCommits},
	} {
		s = append(s, prometheus.MustNewConstMetric(describe(c.name, c.help), prometheus.CounterValue, float64(c.value)))
	}

	s = append(s, prometheus.MustNewConstSummary(
		describe("commit_duration_seconds", "The time of writes to the store."),
		uint64(h.Commits), h.CommitTime.Seconds(), nil))
	s.gauge(describe("ingest_queue_bytes",
		"The size of the requests that are being decoded or committed."), float64(h.Queue))
	s.gauge(describe("ingest_queue_limit_bytes",
		"The size of the queue at which requests are deferred."), float64(h.QueueLimit))
	s.gauge(describe("ingest_unreadable_paths",
		"Folders and files of transcripts that cannot be read, so that the totals are lower bounds."), float64(h.Unreadable))

	up := 0.0
	if storeIsUp {
		up = 1
	}
	s.gauge(describe("store_up", "1 if the store answers and can be written, else 0."), up)
	return s
}
