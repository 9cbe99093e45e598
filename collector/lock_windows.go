package collector

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// isLockedElsewhere takes the lock on a file, until that is closed, unless another holds it.
func isLockedElsewhere(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}
