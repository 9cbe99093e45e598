package doctor

import (
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// checkPrices reports what has no price, and where hmz's cost is far from a producer's own.
func (r *Report) checkPrices(prices *report.Prices) {
	if prices == nil {
		return
	}
	before := len(r.Checks)
	for _, fault := range prices.Faults {
		r.add("prices", problem, "%s", fault)
	}
	for _, gap := range prices.Gaps {
		r.add("prices", note, "%s", gap)
	}
	for _, m := range prices.Models {
		if m.Disagrees() {
			r.add("prices", note, "%s: hmz's cost differs by %+.0f%% from its producer's, %s against %s, by the row %s; "+
				"one of them has a wrong or an old price",
				m.Model, 100*(m.Cost.Dollars()/m.ProducerCost.Dollars()-1),
				format.Dollars(&m.Cost, false), format.Dollars(&m.ProducerCost, false), m.Row)
		}
	}
	if len(r.Checks) == before && len(prices.Models) > 0 {
		r.add("prices", ok, "every request of the last 30 days has one")
	}
}
