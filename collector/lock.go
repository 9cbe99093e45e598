package collector

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"time"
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
	file *os.File // Nil if it is not held.
	beat time.Time
}

// lockImport waits for the lock in a data folder. It fails only if the context ends.
func lockImport(ctx context.Context, folder string) (*importLock, error) {
	lock := new(importLock)
	if folder == "" {
		return lock, nil
	}
	file, err := os.OpenFile(filepath.Join(folder, "import.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return lock, nil
	}
	began := time.Now()
	for isLockedElsewhere(file) {
		isStuck := time.Since(began) > 2*lockHeartbeat && sinceModified(file) > lockTimeout
		if isStuck || ctx.Err() != nil {
			_ = file.Close() // Nothing was written.
			return lock, ctx.Err()
		}
		time.Sleep(lockPoll)
	}
	lock.file = file
	lock.showProgress()
	return lock, nil
}

func sinceModified(file *os.File) time.Duration {
	info, err := file.Stat()
	if err != nil {
		return math.MaxInt64
	}
	return time.Since(info.ModTime()).Abs()
}

// showProgress tells those who wait that the holder is at work. It is not safe for concurrent use.
func (l *importLock) showProgress() {
	if l.file != nil && time.Since(l.beat) > lockHeartbeat {
		l.beat = time.Now()
		_ = os.Chtimes(l.file.Name(), l.beat, l.beat) // At worst they stop waiting.
	}
}

func (l *importLock) release() {
	if l.file != nil {
		_ = l.file.Close() // Nothing was written.
	}
}
