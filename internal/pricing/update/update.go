// Package update downloads lists of prices, checks them, and keeps the user's copy.
package update

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// A Report says what an update did.
type Report struct {
	Sources       []pricelist.Source `json:"sources"` // Those in use now.
	Changes       []Difference       `json:"changes"`
	Disagreements []Difference       `json:"disagreements"` // Before is genai-prices' rates, and After pi-ai's.
	Skipped       []string           `json:"skipped"`       // Rows that this hmz cannot apply.
}

// Run reads prices from some places, or else from the PublicSources, into the user's copy in a
// file. If any place fails, the file stays as it was.
func Run(ctx context.Context, file string, places []string, now time.Time) (*Report, error) {
	if len(places) == 0 {
		places = PublicSources
	}
	report := &Report{Skipped: []string{}}
	var fetched pricelist.List
	for _, place := range places {
		edition, err := Fetch(ctx, place, now)
		if err != nil {
			return nil, fmt.Errorf("%w\nthe prices have not changed", err)
		}
		fetched = append(edition.List, fetched...)
		report.Skipped = append(report.Skipped, edition.Skipped...)
	}

	before, _ := pricing.ReadList(file) // A damaged copy is replaced.
	after, err := Merge(fetched, before)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	if err := atomicfile.Replace(file, []byte(after.String())); err != nil {
		return nil, err
	}

	inUse := pricelist.Join(after, pricing.Embedded())
	report.Sources = inUse.Sources()
	report.Changes = changes(fetched, before, after, now)
	report.Disagreements = Disagreements(inUse, now)
	return report, nil
}

// Merge combines two lists, and keeps only the latest of each row. A row that a source has dropped
// stays, with its date, since past requests to a retired model still need their price.
func Merge(fetched, kept pricelist.List) (pricelist.List, error) {
	type rowKey struct{ source, seller, id string }
	seen := map[rowKey]bool{}
	var merged pricelist.List
	for _, section := range pricelist.Join(fetched, kept) {
		seller := rowKey{source: section.Source.Name, seller: section.Seller().ID}
		var rows []*pricelist.Row
		for _, row := range section.Rows() {
			key := rowKey{seller.source, seller.seller, row.ID}
			if !seen[key] {
				rows = append(rows, row)
			}
			seen[key] = true
		}
		if len(rows) == 0 && seen[seller] {
			continue
		}
		seen[seller] = true
		remaining, err := pricelist.NewSection(section.Source, section.Seller(), rows)
		if err != nil {
			return nil, err
		}
		merged = append(merged, remaining)
	}
	return merged, nil
}
