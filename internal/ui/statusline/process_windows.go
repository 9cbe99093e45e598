package statusline

import (
	"time"

	"golang.org/x/sys/windows"
)

// ProcessCPU is the processor time that this process has used.
func ProcessCPU() time.Duration {
	var created, exited, kernel, user windows.Filetime
	// A process may always ask about itself.
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user)
	ticks := (int64(kernel.HighDateTime)+int64(user.HighDateTime))<<32 +
		int64(kernel.LowDateTime) + int64(user.LowDateTime)
	return time.Duration(100 * ticks)
}
