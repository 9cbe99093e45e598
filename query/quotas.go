package query

import (
	"context"

	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/model"
)

// A QuotaReading is what a vendor told a session of a plan's allowance.
type QuotaReading = model.QuotaReading

func (t *treeSummary) isQuotas() bool { return len(t.Sessions) > 0 && len(t.Sessions[0].Quotas) > 0 }

// Quotas lists, in any order, the readings that were taken from one moment to another.
func (r *Reader) Quotas(ctx context.Context, from, to Time) ([]QuotaReading, error) {
	e, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	var readings []QuotaReading
	for tree, err := range e.decodeRows([]string{indexer.QuotaTag}, from, indexer.TotalsOnly) {
		if err != nil {
			return nil, err
		}
		for _, s := range tree.Sessions {
			for _, reading := range s.Quotas {
				if from <= reading.At && reading.At <= to {
					readings = append(readings, reading)
				}
			}
		}
	}
	return readings, nil
}
