package collector

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPoll      = 10 * time.Millisecond
	lockHeartbeat = 500 * time.Millisecond
	// A holder that has shown no progress for lockTimeout is taken to be suspended, and is not waited for.
	lockTimeout = 10 * time.Second
)

// An importLock makes the processes of one machine take turns to read files, so that they do not each
// read and store the same ones. No total depends on it, so whoever cannot have it goes on without.
type importLock struct {
	file *flock.Flock // Nil if it is not held.
	beat time.Time
}

// lockImport waits for the lock in a data folder. It fails only if the context ends.
func lockImport(ctx context.Context, folder string) (*importLock, error) {
	lock := new(importLock)
	if folder == "" {
		return lock, nil
	}
	file := flock.New(filepath.Join(folder, "import.lock"))
	for began := time.Now(); ; time.Sleep(lockPoll) {
		if isHeld, err := file.TryLock(); err != nil {
			return lock, nil
		} else if isHeld {
			break
		}
		isStuck := time.Since(began) > 2*lockHeartbeat && sinceModified(file.Path()) > lockTimeout
		if isStuck || ctx.Err() != nil {
			return lock, ctx.Err()
		}
	}
	lock.file = file
	lock.showProgress()
	return lock, nil
}

func sinceModified(path string) time.Duration {
	info, err := os.Stat(path)
	if err != nil {
		return math.MaxInt64
	}
	return time.Since(info.ModTime()).Abs()
}

// showProgress tells those who wait that the holder is at work. It is not safe for concurrent use.
func (l *importLock) showProgress() {
	if l.file != nil && time.Since(l.beat) > lockHeartbeat {
		l.beat = time.Now()
		_ = os.Chtimes(l.file.Path(), l.beat, l.beat) // At worst they stop waiting.
	}
}

func (l *importLock) release() {
	if l.file != nil {
		_ = l.file.Unlock() // At worst it is held until the process ends.
	}
}
