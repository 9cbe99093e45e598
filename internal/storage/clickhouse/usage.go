package clickhouse

import (
	"math"
	"time"

	"github.com/hmz/hmz/internal/storage"

	"github.com/hmz/hmz/internal/model"
)

const usageColumns = "usage_time Array(UInt32), usage_labels Array(Array(String)), usage_counts Array(Array(Int64))"

// usageValues are those of usageColumns. The view usage, in schemas/clickhouse, names each position.
func usageValues(summary storage.Summary) []any {
	var sessions []*model.SessionSummary
	if summary.Usage != nil {
		sessions = summary.Usage()
	}

	var times []uint32
	var labels [][]string
	var counts [][]int64
	for _, s := range sessions {
		root := s.Session
		if len(s.Lineage) > 0 {
			root = s.Lineage[len(s.Lineage)-1]
		}
		var fromMetrics int64
		if s.Metered {
			fromMetrics = 1
		}

		for _, u := range s.Usage {
			times = append(times, uint32(min(u.Bucket.Sub(0)/time.Second, math.MaxUint32)))
			labels = append(labels, []string{
				s.Run, s.Agent, s.Role, s.Workspace, s.Project, s.Checkout, s.Branch, s.Account,
				s.Host, s.CLI, s.Service, s.Session, root, u.Model, u.Purpose, s.User,
			})
			t := u.Tokens
			counts = append(counts, []int64{
				u.Requests, u.Failed, t.Input, t.Output, t.CacheRead, t.CacheWrite, t.Reasoning,
				u.Unpriced, int64(u.Cost), fromMetrics,
			})
		}
	}
	return []any{times, labels, counts}
}
