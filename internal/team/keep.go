package team

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/hmz/hmz/internal/format"
)

const (
	// interval is how soon new work is sent.
	interval = 3 * time.Second
	// heartbeat is how often a server hears from a machine that has nothing new.
	heartbeat = 5 * time.Minute
	// maxRetryDelay bounds the wait after a failure, which doubles.
	maxRetryDelay = time.Minute
)

// Keep sends what is new until the context ends. It tells of a failure once, and of the recovery.
func (s *Sender) Keep(ctx context.Context, log *slog.Logger) {
	delay := interval
	failure := ""
	for sleep(ctx, delay) {
		results, err := s.sync(ctx, heartbeat)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && err.Error() != failure:
			failure = err.Error()
			log.Warn("cannot send to the team's server; the work is kept, and sent later", "error", err)
		case err == nil && failure != "":
			failure = ""
			log.Info("the team's server has caught up")
		}

		delay = min(2*delay, maxRetryDelay)
		if err == nil {
			delay = interval
		}
		for _, result := range results {
			delay = max(delay, result.Interval)
		}
	}
}

// sleep waits for about some time, so that a team's machines do not all return at once. It is false if the context ends.
func sleep(ctx context.Context, about time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(about/2 + rand.N(about)):
		return true
	}
}

// busyAttempts is how often Flush asks a server that is busy.
const busyAttempts = 5

// Flush is Sync for a process that is about to end. It is patient with a busy server, and its error says what is left.
func (s *Sender) Flush(ctx context.Context) (results []*Result, err error) {
	for attempt := 1; ; attempt++ {
		results, err = s.Sync(ctx)
		if _, isBusy := errors.AsType[busyError](err); !isBusy || attempt == busyAttempts || !sleep(ctx, time.Second) {
			break
		}
	}
	if err == nil {
		return results, nil
	}
	left := 0
	for _, result := range results {
		left = max(left, result.Left.Sessions)
	}
	if left == 0 {
		return results, fmt.Errorf("could not send: %w", err)
	}
	return results, fmt.Errorf("could not send %s, kept in %s for hmz sync: %w", format.Count(left, "session"), s.Store.Folder(), err)
}
