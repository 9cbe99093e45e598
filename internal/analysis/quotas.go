package analysis

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A QuotaWindow is the latest window of a quota, as far as it has been read.
type QuotaWindow struct {
	model.Quota
	Resets model.Time // Zero if it is not known.
	Levels []Level    // Rising. There is at least one.
}

// A Level is how much of a window was used, from the first reading that said so to the last.
type Level struct {
	BasisPoints int64
	First, Last model.Time
}

// QuotaWindows finds the latest window of each quota, in order of CLI and length. It reorders readings.
func QuotaWindows(readings []model.QuotaReading) []QuotaWindow {
	slices.SortFunc(readings, func(a, b model.QuotaReading) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.BasisPoints, b.BasisPoints), cmp.Compare(a.Resets, b.Resets))
	})
	byQuota := map[model.Quota][]*model.QuotaReading{}
	for i := range readings {
		r := &readings[i]
		isOver := r.Resets != 0 && r.At >= r.Resets // A session may repeat what is over.
		if !isOver && r.IsPlausible() {             // Another machine may have sent anything.
			byQuota[r.Quota] = append(byQuota[r.Quota], r)
		}
	}

	var windows []QuotaWindow
	for _, own := range byQuota {
		windows = append(windows, latestWindow(own))
	}
	slices.SortFunc(windows, func(a, b QuotaWindow) int {
		return cmp.Or(strings.Compare(a.CLI, b.CLI), strings.Compare(a.Account, b.Account), strings.Compare(a.Model, b.Model),
			strings.Compare(a.Limit, b.Limit), cmp.Compare(a.Minutes, b.Minutes))
	})
	return windows
}

// latestWindow passes over a reading that is lower than one before it, since use does not fall within a window.
func latestWindow(readings []*model.QuotaReading) QuotaWindow {
	latest := readings[len(readings)-1]
	w := QuotaWindow{Quota: latest.Quota, Resets: latest.Resets}
	for i, r := range readings {
		top := len(w.Levels) - 1
		switch {
		case w.Resets == 0 && i > 0 && !r.SharesWindow(readings[i-1]): // Only a fall tells of a new one.
			w.Levels = []Level{{r.BasisPoints, r.At, r.At}}
		case w.Resets != 0 && !r.SharesWindow(latest):
		case top < 0 || r.BasisPoints > w.Levels[top].BasisPoints:
			w.Levels = append(w.Levels, Level{r.BasisPoints, r.At, r.At})
		case r.BasisPoints == w.Levels[top].BasisPoints:
			w.Levels[top].Last = r.At
		}
	}
	return w
}

// Top is the latest level.
func (w *QuotaWindow) Top() Level { return w.Levels[len(w.Levels)-1] }

// Began is when the window did or, if that is not known, its first reading.
func (w *QuotaWindow) Began() model.Time {
	if w.Resets == 0 {
		return w.Levels[0].First
	}
	return min(w.Resets.Add(-w.Length()), w.Levels[0].First)
}

// Ends is when it resets, at the latest.
func (w *QuotaWindow) Ends() model.Time { return cmp.Or(w.Resets, w.Levels[0].First.Add(w.Length())) }

const (
	onePercent = 100
	allOfIt    = 100 * onePercent
)

// FullAt is when the window will be used up at its recent pace, or was. It is zero if that would
// be after its reset, if it should have been by now, or if too little is known.
//
// The pace is that of the last fifth of a window's length, such as an hour of five. Vendors report whole
// percents, so that needs a rise of two. Otherwise it is the mean since the window began.
func (w *QuotaWindow) FullAt(now model.Time) model.Time {
	top := w.Top()
	if top.BasisPoints >= allOfIt {
		return top.First
	}

	from := Level{First: w.Began()}
	recent := w.Levels[slices.IndexFunc(w.Levels, func(l Level) bool { return l.Last >= top.Last.Add(-w.Length()/5) })]
	recent.First = max(recent.First, top.Last.Add(-w.Length()/5))
	shortest := w.Length() * 3 / 100
	if top.BasisPoints-recent.BasisPoints >= 2*onePercent && top.Last.Sub(recent.First) >= shortest || w.Resets == 0 {
		from = recent
	}
	took := top.Last.Sub(from.First)
	if took < shortest || top.BasisPoints == from.BasisPoints {
		return 0
	}

	left := float64(took) * float64(allOfIt-top.BasisPoints) / float64(top.BasisPoints-from.BasisPoints)
	if left >= float64(w.Ends().Sub(top.Last)) || left < float64(now.Sub(top.Last)) {
		return 0
	}
	return top.Last.Add(time.Duration(left))
}
