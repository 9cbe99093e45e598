package text

import (
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// A Grain is how finely outcomes are told apart.
type Grain bool

// The grains.
const (
	Buckets Grain = false
	Details Grain = true
)

// Stats prints how side requests ended.
func Stats(w io.Writer, stats *report.Stats, grain Grain) error {
	s := ScreenOf(w)
	return s.Print(w, s.StatsPanel(&stats.Outcomes, grain))
}

// StatsPanel has a row for each purpose, under the total.
func (s Screen) StatsPanel(all *report.Outcomes, grain Grain) []Line {
	if len(all.Purposes) == 0 {
		return nil
	}
	title := Join(" · ", Bold.Of("Stats"), Plain.Of(format.Count(all.Total, "side request")))
	if all.Failing > 0 {
		title = Join(" · ", title, Urgent.Of(humanize.Comma(all.Failing)+" failing"))
	}

	labels := Grid{Texts: 1}
	for i := range all.Purposes {
		p := &all.Purposes[i]
		name := Plain.Of("  " + p.Purpose)
		if p.Failing {
			name = Urgent.Of("! " + p.Purpose)
		}
		cost := format.Dollars(p.Cost, p.IsFloor)
		if p.Requests == 0 {
			cost = "no usage" // Which is not to say that it was free.
		}
		labels.Add(name, Plain.Of(cost))
	}

	lines := []Line{title}
	for i, label := range labels.Lines(s.Width / 2) {
		p := &all.Purposes[i]
		indent := label.Width() + gap
		for _, line := range (Screen{Width: s.less(indent)}).Flow(buckets(p)...) {
			lines = append(lines, slices.Concat(label, Spaces(gap), line))
			label = Spaces(label.Width())
		}
		if grain == Details {
			for _, outcome := range slices.Sorted(maps.Keys(p.Details)) {
				count := Faint.Of(outcome + ": " + humanize.Comma(p.Details[outcome]))
				lines = append(lines, slices.Concat(Spaces(indent+gap), count))
			}
		}
	}
	return lines
}

func buckets(p *report.Purpose) []Line {
	parts := Plain.Cells(humanize.Comma(p.Accepted)+" accepted", humanize.Comma(p.Kept)+" kept")
	add := func(n int64, name string, style Style) {
		if n > 0 {
			parts = append(parts, style.Of(humanize.Comma(n)+" "+name))
		}
	}
	add(p.Refused, "refused", Yellow)
	add(p.Skipped, "skipped", Plain)
	add(p.Failed, "failed", Red)
	add(p.Total-p.Accepted-p.Kept-p.Refused-p.Skipped-p.Failed, "other", Plain)
	return parts
}
