package report

import (
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/model"
)

// A Diff compares two pieces of work.
type Diff struct {
	About
	Before   *Side       `json:"before"`
	After    *Side       `json:"after"`
	Change   model.Money `json:"change_usd"`
	Percent  *float64    `json:"change_percent"` // Nil if Before cost nothing.
	Causes   []Cause     `json:"causes"`         // They add up to Change. The largest first.
	Baseline *Baseline   `json:"baseline,omitempty"`
	Gate     *Gate       `json:"gate,omitempty"`
}

// A Cause is a part of a change in cost.
type Cause struct {
	Cause string      `json:"cause"` // One of the causes of package analysis.
	Cost  model.Money `json:"cost_usd"`
}

// A Baseline is the earlier runs whose median is the Before of a Diff.
type Baseline struct {
	Prefix string       `json:"prefix"`
	Runs   []EarlierRun `json:"runs"` // The earliest first.
}

// An EarlierRun is one of them.
type EarlierRun struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	Wall    Seconds   `json:"wall_seconds"`
	Price
}

// DiffOf compares two sides.
func DiffOf(before, after *Side) *Diff {
	d := &Diff{
		About:  About{Selection: before.Name + " → " + after.Name, Notes: []string{}, Warnings: []string{}},
		Before: before,
		After:  after,
		Change: after.Cost - before.Cost,
	}
	if before.Kind == SideMedian { // Its remarks name their runs.
		d.Notes = append(d.Notes, before.about.Notes...)
		d.Warnings = append(d.Warnings, before.about.Warnings...)
	} else {
		d.addRemarks(&before.about, before.Name)
	}
	d.addRemarks(&after.about, after.Name)
	if before.Cost > 0 {
		d.Percent = new(100 * float64(d.Change) / float64(before.Cost))
	}
	for _, cause := range analysis.Causes(before.profile, after.profile, d.Change) {
		d.Causes = append(d.Causes, Cause{Cause: cause.Name, Cost: cause.Cost})
	}
	return d
}

// DiffFromMedian compares a run with the median of one or more earlier runs, given earliest first.
func DiffFromMedian(prefix string, earlier []*Side, after *Side) *Diff {
	d := DiffOf(MedianOf(earlier), after)
	d.Baseline = &Baseline{Prefix: prefix}
	for _, run := range earlier {
		d.Baseline.Runs = append(d.Baseline.Runs, EarlierRun{
			ID:      run.Name,
			Started: run.Started,
			Wall:    run.Wall,
			Price:   run.Price,
		})
	}
	return d
}

// addRemarks adds the notes and the warnings of a part of the work, each after its name.
func (a *About) addRemarks(part *About, name string) {
	for _, note := range part.Notes {
		a.Notes = append(a.Notes, name+": "+note)
	}
	for _, warning := range part.Warnings {
		a.Warnings = append(a.Warnings, name+": "+warning)
	}
}
