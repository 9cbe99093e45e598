package analysis_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/model"
)

func minute(n int) model.Time { return model.Time(1_800_000_000e9).Add(time.Duration(n) * time.Minute) }

// readings are of five hours that end at some minute, given as pairs of a minute and a percentage.
func readings(resets int, pairs ...int) (all []model.QuotaReading) {
	for i := 0; i < len(pairs); i += 2 {
		r := model.QuotaReading{Quota: model.Quota{Minutes: 300}, At: minute(pairs[i]), BasisPoints: int64(100 * pairs[i+1])}
		if resets != 0 {
			r.Resets = minute(resets).Add(time.Duration(i%4) * time.Second)
		}
		all = append(all, r)
	}
	return all
}

func spend(session string, at int, dollars float64) analysis.QuotaSpend {
	return analysis.QuotaSpend{Session: session, At: minute(at), Cost: model.Money(dollars * 1e9), Tokens: 1000}
}

func TestARiseIsSharedByWhatWasSpentInIt(t *testing.T) {
	type spends = []analysis.QuotaSpend
	steady := spends{spend("a", 1, 1), spend("a", 2, 1), spend("a", 3, 1), spend("a", 4, 1), spend("a", 5, 1)}
	for name, c := range map[string]struct {
		readings []model.QuotaReading
		spends   spends
		want     string
	}{
		"a window that was under way":  {readings(300, 60, 10, 70, 16, 80, 25), spends{spend("a", 59, 9), spend("a", 65, 2), spend("b", 70, 1)}, "map[a:400 b:200]"},
		"a window seen from its start": {readings(300, 1, 3), spends{spend("a", -1, 5), spend("b", 1, 1)}, "map[b:300]"},
		"requests that moved nothing":  {readings(300, 60, 10, 65, 10, 70, 13), spends{spend("a", 64, 1), spend("b", 69, 1)}, "map[a:50 b:250]"},
		"an old figure repeated":       {readings(300, 60, 10, 70, 20, 75, 10, 80, 22), spends{spend("a", 78, 1)}, "map[a:200]"},
		"a window that ended early":    {append(readings(300, 10, 20, 20, 25), readings(400, 101, 1)...), spends{spend("a", 15, 1), spend("b", 100, 1)}, "map[b:100]"},
		"a fall, with no resets known": {readings(0, 10, 20, 20, 25, 30, 2, 40, 5), spends{spend("a", 15, 1), spend("b", 35, 1)}, "map[b:300]"},
		"a model with no price":        {readings(300, 60, 10, 70, 14), spends{spend("a", 65, 0), spend("b", 66, 7)}, "map[a:200 b:200]"},
		"a night on another machine":   {readings(300, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 200, 60), append(steady, spend("b", 200, 1)), "map[a:500 b:100]"},
	} {
		windows := analysis.QuotaWindows(c.readings)
		shares := windows[0].Shares(c.spends)
		for session := range shares {
			shares[session] = math.Round(shares[session])
		}
		if got := fmt.Sprint(shares); len(windows) != 1 || got != c.want {
			t.Errorf("%s: got %s of %d windows, want %s", name, got, len(windows), c.want)
		}
	}
}

func TestForecasts(t *testing.T) {
	for name, c := range map[string]struct {
		readings  []model.QuotaReading
		now, want int
	}{
		"at the recent pace":       {readings(300, 10, 5, 100, 50, 110, 60, 120, 70), 120, 150},
		"at the mean, of one":      {readings(300, 60, 50), 61, 120},
		"after the reset":          {readings(300, 100, 10, 160, 20), 160, 0},
		"too early to tell":        {readings(300, 2, 9), 2, 0},
		"long after work has gone": {readings(300, 60, 50), 200, 0},
		"used up":                  {readings(300, 60, 90, 70, 100, 80, 100), 90, 70},
	} {
		want := minute(c.want)
		if c.want == 0 {
			want = 0
		}
		if got := analysis.QuotaWindows(c.readings)[0].FullAt(minute(c.now)); got.Sub(want).Abs() > 10*time.Second {
			t.Errorf("%s: got %v, want %v", name, got.UTC(), want.UTC())
		}
	}
}

func TestSharesNeverPassTheLevel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pairs []int
		var spends []analysis.QuotaSpend
		for range rapid.IntRange(1, 20).Draw(t, "count") {
			pairs = append(pairs, rapid.IntRange(0, 299).Draw(t, "minute"), rapid.IntRange(0, 100).Draw(t, "percent"))
			spends = append(spends, spend(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "who"),
				rapid.IntRange(0, 299).Draw(t, "when"), float64(rapid.IntRange(0, 3).Draw(t, "dollars"))))
		}
		w := analysis.QuotaWindows(readings(rapid.SampledFrom([]int{0, 300}).Draw(t, "resets"), pairs...))[0]
		shares := w.Shares(spends)
		if sum := shares["a"] + shares["b"]; !(sum >= 0 && sum <= float64(w.Top().BasisPoints)+1e-6) {
			t.Fatalf("the shares %v are of %v", shares, w.Levels)
		}
		w.FullAt(minute(299))
	})
}

func TestAReadingOfNoPossibleLengthMakesNoWindow(t *testing.T) {
	for _, minutes := range []int64{-300, 0, 1e10, math.MaxInt64} {
		all := readings(300, 10, 5, 20, 9)
		all[0].Minutes, all[1].Minutes = minutes, minutes
		if got := analysis.QuotaWindows(all); len(got) > 0 {
			t.Errorf("%d minutes give %+v", minutes, got)
		}
	}
}
