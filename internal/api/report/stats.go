package report

import (
	"cmp"

	"github.com/hmz/hmz/internal/model"
)

// Stats says how side requests ended.
type Stats struct {
	About
	Outcomes
}

// Outcomes count side requests by purpose.
type Outcomes struct {
	Total    int64     `json:"total"`
	Failing  int64     `json:"failing"` // Purposes.
	Purposes []Purpose `json:"purposes"`
}

// A Purpose counts the requests that were made for one. An outcome that hmz
// does not know is only in Total and Details.
type Purpose struct {
	Purpose  string           `json:"purpose"`
	Total    int64            `json:"total"`
	Accepted int64            `json:"accepted"`
	Kept     int64            `json:"kept"`
	Refused  int64            `json:"refused"`
	Skipped  int64            `json:"skipped"`
	Failed   int64            `json:"failed"`
	Failing  bool             `json:"failing"`
	Details  map[string]int64 `json:"details"` // By the finer outcome.
	Spending
}

// StatsOf counts the side requests of some work.
func StatsOf(work *model.Result) *Stats { return &Stats{Describe(work), outcomesOf(work)} }

func outcomesOf(work *model.Result) Outcomes {
	purposes := map[string]*Purpose{}
	sums := map[string]*model.Sum{}
	for _, s := range work.Sessions {
		for _, o := range s.Outcomes {
			entry(purposes, o.Purpose).add(o)
		}
		for i := range s.Usage {
			if u := &s.Usage[i]; u.Purpose != "" {
				entry(sums, u.Purpose).Add(&u.Sum)
			}
		}
	}

	all := Outcomes{Purposes: make([]Purpose, 0, len(purposes))}
	for _, name := range sortedKeys(purposes) {
		p := purposes[name]
		p.Purpose = name
		p.Spending = spendingOf(entry(sums, name))
		p.Failing = p.Refused+p.Failed > p.Accepted+p.Kept
		if p.Failing {
			all.Failing++
		}
		all.Total += p.Total
		all.Purposes = append(all.Purposes, *p)
	}
	return all
}

func (p *Purpose) add(o model.OutcomeTally) {
	if p.Details == nil {
		p.Details = map[string]int64{}
	}
	p.Total += o.Count
	p.Details[cmp.Or(o.Detail, o.Outcome)] += o.Count
	switch o.Outcome {
	case "accepted":
		p.Accepted += o.Count
	case "kept":
		p.Kept += o.Count
	case "refused":
		p.Refused += o.Count
	case "skipped":
		p.Skipped += o.Count
	case "failed":
		p.Failed += o.Count
	}
}
