package collector

import "sync"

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
func (h *health) count(stored receipt, refused *refusal) {
	h.change(func(h *Health) {
		switch {
		case refused == nil:
			h.Accepted += stored.records - stored.rejected
			h.Rejected += stored.rejected
		case refused.isTemporary():
			h.Deferred++
		default:
			h.Refused++
		}
	})
}
