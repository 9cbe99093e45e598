//go:build !linux && !darwin && !windows

package sqlite

import "math"

// roomIn is not known here, and so is plenty.
func roomIn(string) int64 { return math.MaxInt64 }
