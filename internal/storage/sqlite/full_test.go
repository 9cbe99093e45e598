//go:build unix

package sqlite

import (
	"syscall"
	"testing"

	"github.com/hmz/hmz/internal/storage/storagetest"
)

// The limit on the size of files stands for the disk. It is the whole process's,
// so this test is not parallel.
func TestAFullDiskRefusesWritesAndRecovers(t *testing.T) {
	h := openIn(t, t.TempDir())
	h.Append(storagetest.Call("a", 1))
	h.truncateWAL()
	func() {
		var roomy syscall.Rlimit
		h.Must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
		h.Must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 128 << 10, Max: roomy.Max}))
		defer func() { h.Must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy)) }()
		h.refusesWrite("disk")
	}()
	h.recovers()
}
