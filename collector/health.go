package collector

import (
	"sync"
	"time"
)

// Health is what a collector has done since it was made.
type Health struct {
	Accepted int64 // Spans, log records and metric points that were acknowledged.
	Rejected int64 // Those left out of an acknowledged request as absurd.
	Refused  int64 // Requests that were undecodable or too large.
	Deferred int64 // Requests that were told to come again: overload, or a failing store.

	Lines      int64 // Records read from files.
	Skipped    int64 // Records of files that could not be read.
	Unreadable int64 // Folders and files that cannot be read now.

	Queue, QueueLimit int64 // Bytes of the requests now being decoded or committed.

	Commits, FailedCommits int64
	CommitTime             time.Duration // Of all commits.
}

// health is a Health that is safe for concurrent use.
type health struct {
	mutex  sync.Mutex
	counts Health
}

func (h *health) change(change func(*Health)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change(&h.counts)
}

// Health counts what the collector has done since it was made.
func (c *Collector) Health() (now Health) {
	c.health.change(func(h *Health) { now = *h })
	now.QueueLimit = maxQueue
	now.Unreadable = int64(len(c.Unreadable()))
	return now
}

// count notes how a request was answered.
func (h *health) count(stored exportResult, failure *requestError) {
	h.change(func(h *Health) {
		switch {
		case failure == nil:
			h.Accepted += stored.records - stored.rejected
			h.Rejected += stored.rejected
		case failure.isTemporary():
			h.Deferred++
		default:
			h.Refused++
		}
	})
}
