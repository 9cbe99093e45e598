package model

import "time"

// A Quota names a plan's allowance over a window of time. It belongs to an account.
type Quota struct {
	CLI     string
	Account string // The name of the CLI's home folder, if that is not the usual one.
	Limit   string // The vendor's name for it.
	Model   string // Set if it limits only that.
	Minutes int64
}

// Length is that of its window.
func (q Quota) Length() time.Duration { return time.Duration(q.Minutes) * time.Minute }

// A QuotaReading is what a vendor told a session of a quota.
type QuotaReading struct {
	Quota
	Session     string
	At          Time
	BasisPoints int64 // Those used: hundredths of a percent.
	Resets      Time  // Zero if it is not known.
}

// The bounds of a reading that is believed.
const (
	MaxQuotaPercent = 10_000
	maxQuotaMinutes = 366 * 24 * 60
)

// IsPlausible reports whether a vendor can have said it.
func (r *QuotaReading) IsPlausible() bool {
	return r.At > 0 && r.Resets.InRange() && 0 < r.Minutes && r.Minutes <= maxQuotaMinutes &&
		0 <= r.BasisPoints && r.BasisPoints <= 100*MaxQuotaPercent
}

// resetTolerance is how far the readings of one window may differ about its end.
const resetTolerance = 5 * time.Minute

// SharesWindow reports whether two readings of a quota are of the same window.
func (r *QuotaReading) SharesWindow(other *QuotaReading) bool {
	if r.Resets == 0 || other.Resets == 0 {
		rose := (r.At <= other.At) == (r.BasisPoints <= other.BasisPoints) || r.BasisPoints == other.BasisPoints
		return rose && r.At.Sub(other.At).Abs() < r.Length()
	}
	return r.Resets.Sub(other.Resets).Abs() <= resetTolerance
}
