package text

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/progress"
)

// ProgressMeter keeps one line of a terminal up to date, once a command has lasted for a moment.
func ProgressMeter(terminal io.Writer, now func() time.Time) progress.Meter {
	const eraseLine = "\r\x1b[K"
	var mutex sync.Mutex
	next := now().Add(300 * time.Millisecond)
	shown := false
	return func(step string, done, total int64) {
		mutex.Lock()
		defer mutex.Unlock()
		switch at := now(); {
		case total == 0 && shown:
			shown = false
			fmt.Fprint(terminal, eraseLine)
		case total > 0 && at.After(next):
			next = at.Add(100 * time.Millisecond)
			shown = true
			percent := 100 * float64(done) / float64(total)
			fmt.Fprintf(terminal, "%s%s %s %.0f%%", eraseLine, step, Bar(percent), percent)
		}
	}
}
