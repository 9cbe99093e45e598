package storage

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// ShowUpgrade says that a store is being upgraded, after a second and then every five, until stop is called.
func ShowUpgrade(progress io.Writer, format int) (stop func()) {
	done := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		began := time.Now()
		for wait := time.Second; ; wait = 5 * time.Second {
			select {
			case <-done:
				return
			case <-time.After(wait):
				_, _ = fmt.Fprintf(progress, "hmz: upgrading the store to format %d (%v so far); it is safe to interrupt\n",
					format, time.Since(began).Round(time.Second))
			}
		}
	})
	return func() {
		close(done)
		showing.Wait()
	}
}
