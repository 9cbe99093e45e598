package app

import (
	"net/url"

	"github.com/hmz/hmz/internal/api/report"
)

// sumsFor is the query.Selection's Sums for a reading.
func sumsFor(name string, q url.Values) []string {
	if name == "runs" {
		return []string{name}
	}
	by, err := report.ParseDimensions(q["by"]...)
	if name != "cost" || err != nil || q.Has("requests") {
		return nil
	}
	return by.Names()
}
