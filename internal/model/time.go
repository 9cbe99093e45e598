package model

import "time"

// Time is a moment in Unix nanoseconds. Zero is a moment that is not known, or has not come.
// Unlike time.Time it is ordered by < and stored as a number.
type Time int64

// TimeOf converts a moment. The zero time.Time is zero.
func TimeOf(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixNano())
}

// UTC converts t to a time.Time, which is the zero one if t is zero.
func (t Time) UTC() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(t)).UTC()
}

// Add is the moment d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub is the time from u to t.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// Truncate rounds t down to a multiple of d since 1970.
func (t Time) Truncate(d time.Duration) Time { return t - t%Time(d) }

// InRange reports whether t is between 1970 and 2200, where no sum of lengths overflows.
func (t Time) InRange() bool { return t >= 0 && t <= Time(230*365*24*time.Hour) }
