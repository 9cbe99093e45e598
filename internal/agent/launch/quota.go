package launch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// quotaCheckInterval is how soon a window that ends early, or a laptop that has slept, is noticed.
const quotaCheckInterval = time.Minute

// AwaitQuota returns once no window of the command's plan has reached a percentage. A command that is
// not a CLI may call any, so it waits for all. A limit on one model holds nothing up.
func (l *Launch) AwaitQuota(ctx context.Context, service api.Service, percent float64) error {
	holds := func(q report.Quota) bool {
		return q.Percent >= percent && q.Model == "" && (q.CLI == l.Name() || !collector.IsCLI(l.Name()))
	}
	said := ""
	for {
		all, err := service.Quota(ctx, api.QuotaRequest{Brief: true})
		if err != nil {
			return fmt.Errorf("cannot tell how much of the plan is used: %w", err)
		}
		i := slices.IndexFunc(all.Quotas, holds)
		if i < 0 {
			return nil
		}

		q := &all.Quotas[i]
		pause := quotaCheckInterval
		reset := "it resets"
		if q.ResetsAt != nil {
			pause = max(min(pause, time.Until(*q.ResetsAt)), time.Second)
			reset += " in " + format.Length(time.Until(*q.ResetsAt))
		}
		if window := q.Owner() + q.Window(); window != said {
			said = window
			l.Warn(fmt.Errorf("%s has used %.4g%% of its %s window: waiting until %s", q.Owner(), q.Percent, q.Window(), reset))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
