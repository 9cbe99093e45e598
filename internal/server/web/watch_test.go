package web

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hmz/hmz/internal/api"
)

type polledService struct {
	api.Service
	revision, polls atomic.Int64
}

func (s *polledService) Revision(context.Context) (int64, error) {
	s.polls.Add(1)
	return s.revision.Load(), nil
}

// pollsInASecond lets a second pass.
func (s *polledService) pollsInASecond() int64 {
	s.polls.Store(0)
	time.Sleep(time.Second)
	synctest.Wait()
	return s.polls.Load()
}

func TestOpenPagesShareOneWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service := new(polledService)
		shared := newWatch(service)
		for range 2 { // It starts again after the last page has closed.
			_, leaveFirst := shared.join()
			alone := service.pollsInASecond()
			_, leaveStuck := shared.join() // It never takes a signal.
			page, leave := shared.join()
			leaveFirst()
			for range 3 {
				if len(page) != 0 {
					t.Fatal("a signal with no change")
				}
				service.revision.Add(1)
				if polls := service.pollsInASecond(); polls != alone || len(page) != 1 {
					t.Fatalf("%d polls against %d for one page, and %d signals", polls, alone, len(page))
				}
				<-page
			}
			leaveStuck()
			leave()
			if polls := service.pollsInASecond(); polls != 0 {
				t.Fatalf("%d polls with no page open", polls)
			}
		}
	})
}
