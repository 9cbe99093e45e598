// Package demo simulates a team of three agents, and some days of work before it. All report through the SDK.
//
// The script is a list of steps on a clock of its own, so that minutes of work
// with lifelike times and rates can be played in seconds, or at once.
package demo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hmz/hmz/sdk"
)

// RunID names the simulated run.
const RunID = "simulated-discount-codes"

// A Server is where the team reports.
type Server struct{ Endpoint, Token string }

// Options say where and how to play.
type Options struct {
	Server Server
	// Over is the real time that the script takes. With zero it takes none.
	Over time.Duration
	// End is when the simulated work ends, by default as the playing begins.
	End time.Time
	// Show, if set, is called about ten times a second while the script plays, with
	// the simulated time. All that has happened by then has been sent.
	Show func(at time.Time)
}

// Play runs the team's script, and returns once all of it has been sent.
func Play(ctx context.Context, o Options) error { return write().play(ctx, o) }

func (s *script) play(ctx context.Context, o Options) error {
	began := cmp.Or(o.End, time.Now()).Add(-s.length)
	var elapsed atomic.Int64
	now := func() time.Time { return began.Add(time.Duration(elapsed.Load())) }
	return s.perform(ctx, o.Server, now, func(run *sdk.Run, started time.Time, at time.Duration) {
		for o.Over > 0 && ctx.Err() == nil && time.Duration(elapsed.Load()) < at {
			reached := time.Duration(float64(time.Since(started)) / float64(o.Over) * float64(s.length))
			if reached >= at {
				break
			}
			elapsed.Store(max(int64(reached), elapsed.Load()))
			if o.Show != nil && run.Flush(ctx) == nil {
				o.Show(now())
			}
			time.Sleep(100 * time.Millisecond)
		}
		elapsed.Store(int64(at))
	})
}

// Continue plays the script in real time, again and again, until ctx ends.
func Continue(ctx context.Context, to Server) error {
	for ctx.Err() == nil {
		err := write().perform(ctx, to, time.Now, func(_ *sdk.Run, started time.Time, at time.Duration) {
			select {
			case <-ctx.Done():
			case <-time.After(time.Until(started.Add(at))):
			}
		})
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// A script is steps to take at given times.
type script struct {
	id     string // Of its run.
	place  place
	steps  []step
	length time.Duration
	run    *sdk.Run // Set while it is performed.
}

// A place is where work is done.
type place struct{ repository, folder, branch string }

type step struct {
	at time.Duration
	do func()
}

func (s *script) perform(
	ctx context.Context, to Server, now func() time.Time, reach func(*sdk.Run, time.Time, time.Duration),
) (err error) {
	s.run, err = sdk.Start(sdk.Config{
		ID:         s.id,
		Workspace:  s.place.folder,
		Repository: s.place.repository,
		Branch:     s.place.branch,
		Service:    "simulated",
		Endpoint:   to.Endpoint,
		Token:      to.Token,
		Now:        now,
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(s.steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	started := time.Now()
	for _, step := range s.steps {
		reach(s.run, started, step.at)
		if ctx.Err() != nil {
			break
		}
		step.do()
	}
	return errors.Join(ctx.Err(), s.run.Close())
}
