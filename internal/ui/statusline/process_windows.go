package statusline

import (
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// detached lets a process outlive the console of the one that starts it.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// ProcessCPU is the processor time that this process has used.
func ProcessCPU() time.Duration {
	var created, exited, kernel, user windows.Filetime
	// A process may always ask about itself.
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user)
	ticks := (int64(kernel.HighDateTime)+int64(user.HighDateTime))<<32 +
		int64(kernel.LowDateTime) + int64(user.LowDateTime)
	return time.Duration(100 * ticks)
}
