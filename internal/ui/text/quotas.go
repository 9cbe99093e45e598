package text

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// shownShares is how many sessions are listed for each window.
const shownShares = 10

// Quotas prints each window, and below it who is estimated to have used it.
func Quotas(w io.Writer, all *report.Quotas) error {
	s := ScreenOf(w)
	var paragraphs [][]Line
	for i := range all.Quotas {
		q := &all.Quotas[i]
		level := s.level(&q.QuotaLevel, cmp.Or(all.At, s.Now))
		lines := s.Flow(slices.Concat([]Line{Join("  ", level[:3]...)}, level[3:])...)
		paragraphs = append(paragraphs, append(lines, s.under(Faint.Of("  Who used it, estimated from costs"), sharesOf(q))...))
	}
	return s.Print(w, Paragraphs(paragraphs...))
}

func sharesOf(q *report.Quota) *Grid {
	g := &Grid{Texts: 4}
	add := func(percent float64, cells ...Line) {
		g.Add(append([]Line{Plain.Of(fmt.Sprintf("%6.1f%%", percent))}, cells...)...)
	}
	var rest float64
	for i, share := range q.Sessions {
		if i >= shownShares {
			rest += share.Percent
			continue
		}
		place := report.PlaceName(share.Checkout, "")
		add(share.Percent, Plain.Of(cmp.Or(share.Title, "untitled")), Plain.Of(place), Faint.Of(ShortID(share.ID)))
	}
	if more := len(q.Sessions) - shownShares; more > 0 {
		add(rest, Faint.Of(format.Count(more, "more session")))
	}
	if q.Unselected > 0 {
		add(q.Unselected, Faint.Of("sessions that are not selected"))
	}
	add(q.Unexplained, Faint.Of("unexplained"))
	return g
}

// Limits is a line for each window of a plan.
func (s Screen) Limits(status *report.Status) []Line {
	g := Grid{Texts: 6}
	for i := range status.Quotas {
		g.Add(s.level(&status.Quotas[i], s.clock(status))...)
	}
	return s.under(Bold.Of("Plan limits"), &g)
}

// level has cells for a window's owner, length, use, reset, age and forecast.
func (s Screen) level(q *report.QuotaLevel, now time.Time) []Line {
	var resets, forecast Line
	if q.ResetsAt != nil {
		resets = Plain.Of("resets in " + format.Length(q.ResetsAt.Sub(now)))
	}
	if q.FullAt != nil && q.FullAt.After(now) {
		forecast = Yellow.Of("full in " + format.Length(q.FullAt.Sub(now)) + " at this pace")
	}
	used := StyleOfUse(q.Percent).Of(fmt.Sprintf("%s %3.0f%%", Bar(q.Percent), math.Floor(q.Percent)))
	seen := Faint.Of("seen " + format.Age(now.Sub(q.SeenAt)) + " ago")
	return []Line{Plain.Of(q.Owner()), Plain.Of(q.Window()), used, resets, seen, forecast}
}

// Bar has a cell for each eighth of a percentage.
func Bar(percent float64) string {
	cells := int(math.Round(max(min(percent, 100), 0) * 8 / 100))
	return strings.Repeat("▰", cells) + strings.Repeat("▱", 8-cells)
}

// StyleOfUse warns as a percentage of something is used up.
func StyleOfUse(percent float64) Style {
	switch {
	case percent >= 90:
		return Red
	case percent >= 70:
		return Yellow
	}
	return Plain
}
