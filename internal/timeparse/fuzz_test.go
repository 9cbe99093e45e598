package timeparse_test

import (
	"testing"
	"time"

	"github.com/hmz/hmz/internal/timeparse"
)

// Whatever is accepted can be counted in nanoseconds, and does not end before it begins.
func FuzzTimesAndLengths(f *testing.F) {
	for _, seed := range []string{
		"2026-12-24T18:00:00.5+05:30", "2026-12", "3 days ago", "yesterday 18:00", "1h30m", "199.99 years", "1796126400",
	} {
		f.Add(seed)
	}
	now := time.Date(2026, 12, 24, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if length, err := timeparse.Length(text); err == nil && length < 0 {
			t.Errorf("%q lasts %v", text, length)
		}
		if first, last, err := timeparse.Parse(text, now); err == nil && (last.Before(first) || !time.Unix(0, last.UnixNano()).Equal(last)) {
			t.Errorf("%q is from %v to %v", text, first, last)
		}
	})
}
