package api

import (
	"context"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/query"
)

// quotaHistory is how far back readings are looked for: a little more than the longest window that is known.
const quotaHistory = 8 * 24 * time.Hour

// A QuotaRequest asks for the plans' limits. Its selection picks the sessions that are listed.
type QuotaRequest struct {
	Selection
	Brief bool // Leave all of each level unexplained, which is much less work.
}

// Quota implements Service.
func (l *Local) Quota(ctx context.Context, request QuotaRequest) (*report.Quotas, error) {
	// Selecting imports the readings that are new.
	if _, err := l.selectTotals(ctx, Selection{Everywhere: true, Start: MomentOf(l.now())}); err != nil {
		return nil, err
	}
	selection := request.orHistory()
	resolved, err := selection.resolve(l.now())
	if err != nil {
		return nil, err
	}
	all := query.Selection{Everywhere: true, At: resolved.At}
	if end := resolved.End; all.At.IsZero() && !end.IsZero() && end.Before(l.now()) {
		all.At = end
	}
	now := model.TimeOf(l.now())
	if !all.At.IsZero() {
		now = model.TimeOf(all.At)
	}

	readings, err := l.readings(ctx, now)
	if err != nil {
		return nil, err
	}
	from := now
	for _, w := range analysis.QuotaWindows(readings) {
		if now < w.Ends() && !request.Brief {
			from = min(from, w.Began())
			all.CLIs = append(all.CLIs, w.CLI)
		}
	}
	all.Start = from.UTC()
	work, err := l.reader.Select(ctx, all, l.now())
	if err != nil {
		return nil, err
	}
	work.Gaps = append(work.Gaps, l.gaps(work, all)...)

	resolved.TotalsOnly = true
	resolved.Start = slices.MaxFunc([]time.Time{resolved.Start, all.Start}, time.Time.Compare)
	if !resolved.End.IsZero() && resolved.End.Before(resolved.Start) {
		resolved.End = resolved.Start
	}
	selected, err := l.reader.Select(ctx, resolved, l.now())
	if err != nil {
		return nil, err
	}
	work.Name = selected.Name
	isSelected := map[string]bool{}
	for _, s := range selected.Sessions {
		isSelected[s.Root()] = true
	}
	return report.QuotasOf(readings, work, func(session string) bool { return isSelected[session] })
}

func (l *Local) readings(ctx context.Context, now model.Time) ([]model.QuotaReading, error) {
	return l.reader.Quotas(ctx, now.Add(-quotaHistory), now)
}

// quotaLevels are those of a moment, from what is stored.
func (l *Local) quotaLevels(ctx context.Context, now model.Time) ([]report.QuotaLevel, error) {
	readings, err := l.readings(ctx, now)
	return report.LevelsOf(analysis.QuotaWindows(readings), now), err
}
