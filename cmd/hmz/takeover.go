package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hmz/hmz/internal/agent/autostart"
	"github.com/hmz/hmz/internal/server"
)

// takePorts listens in the place of any server that a session has started. With --auto it also takes that one's lease.
func takePorts(
	ctx context.Context, b *backend, log *slog.Logger, o serveOptions,
) (s *server.Server, lease *autostart.Lease, err error) {
	home := b.settings.Current().Home
	var mustWait bool
	if o.auto {
		lease, mustWait, err = autostart.Take(home, o.maxIdle == 0)
		if err != nil {
			return nil, nil, err
		}
	} else {
		mustWait = autostart.Revoke(home)
	}

	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		s, err = listen(ctx, b, log)
		if !errors.Is(err, server.ErrInUse) || !mustWait || ctx.Err() != nil || time.Since(began) > autostart.Handover {
			return s, lease, err
		}
	}
}

// idleClock returns a function that tells for how long a server has had no request, and its store no change.
func idleClock(ctx context.Context, s *server.Server, b *backend) func() time.Duration {
	var seen [2]int64
	since := time.Now()
	return func() time.Duration {
		revision, _ := b.store.Head(ctx) // A store that fails does not change.
		if now := [2]int64{revision, s.Requests()}; now != seen {
			seen = now
			since = time.Now()
		}
		return time.Since(since)
	}
}
