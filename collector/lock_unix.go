//go:build unix

package collector

import (
	"errors"
	"os"
	"syscall"
)

// isLockedElsewhere takes the lock on a file, until that is closed, unless another holds it.
func isLockedElsewhere(file *os.File) bool {
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
