package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/fact"
)

// A Fleet is the agents that one data folder can reach.
type Fleet struct {
	Home string
	// Record puts actions on their sessions' timelines.
	Record func(context.Context, []Action) error
}

// An Action is one thing done to one session.
type Action struct {
	At                                   time.Time
	Session, Name, Result, Text, Failure string
}

// New makes a fleet that records its actions through a collector's Record.
func New(home string, record func(context.Context, ...fact.Fact) error) *Fleet {
	return &Fleet{home, func(ctx context.Context, actions []Action) error {
		facts := make([]fact.Fact, len(actions))
		for i, a := range actions {
			f := fact.Action(a.Name, a.Result, a.Text, a.Failure)
			f.Key = rand.Text()
			f.Session = a.Session
			f.Start = a.At.UnixNano()
			f.End = a.At.UnixNano()
			facts[i] = f
		}
		return record(ctx, facts...)
	}}
}

const (
	// MaxText is the bytes of a message. Claude Code takes no more from a hook.
	MaxText = 8000
	// pickup is how long an agent is given to take a letter, and finish to act on it.
	pickup, finish = 15 * time.Second, time.Minute
	// queueLife is how long a letter waits for a hook, and hookWait how long its sender does.
	queueLife, hookWait = time.Hour, 5 * time.Second
	// MaxGrace is the longest grace period of a stop.
	MaxGrace = 24 * time.Hour
)

// DefaultMaxFailures is the percentage of a batch that may fail unless told otherwise.
const DefaultMaxFailures = 50

// CheckText says what is wrong with a message.
func CheckText(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("the message is empty")
	case len(text) > MaxText:
		return fmt.Errorf("the message is longer than %d bytes", MaxText)
	case !utf8.ValidString(text):
		return errors.New("the message is not UTF-8 text")
	}
	return nil
}

// Send gives one message to every target. It fails only for a bad message.
func (f *Fleet) Send(ctx context.Context, targets []Target, text string) (*Report, error) {
	if err := CheckText(text); err != nil {
		return nil, err
	}
	r := newReport("send", targets)
	f.each(ctx, r, r.Results, text, func(_ int, t *Target) (Outcome, string) {
		switch {
		case t.send != nil:
			return deliver(ctx, t.send, mailbox.Send, text, t.listening)
		case t.stop != nil:
			return Failed, "its command takes no messages: that needs Claude Code with hmz's hooks, or a listening SDK"
		case t.Running:
			return Failed, outOfReach
		}
		return Failed, "it is not running"
	})
	return r.summarise(), nil
}

const outOfReach = "it is out of reach: it was not started by hmz run on this machine, and has neither hmz's hooks nor a listening SDK"

// StopOptions shape a stop. The zero value stops every target at once.
type StopOptions struct {
	Reason string        // Told to the agent, and shown on the timeline.
	Grace  time.Duration // Time in which Keep can spare a target.
	Batch  int           // How many to stop at a time.
	// MaxFailures is the percentage of a batch that may fail without ending the stop.
	MaxFailures int
}

// Check says what is wrong with the options.
func (o StopOptions) Check() error {
	switch {
	case o.Grace < 0 || o.Grace > MaxGrace:
		return errors.New("the grace period must be between 0 and 24h")
	case o.Batch < 0:
		return errors.New("the size of a batch cannot be negative")
	case o.MaxFailures < 0 || o.MaxFailures > 100:
		return errors.New("the failure rate must be a percentage, from 0 to 100")
	case len(o.Reason) > MaxText:
		return fmt.Errorf("the reason is longer than %d bytes", MaxText)
	}
	return nil
}

// Stop stops the targets that are running, and returns once each has answered. If
// ctx ends, the rest are skipped. It fails only for bad options.
func (f *Fleet) Stop(ctx context.Context, targets []Target, o StopOptions) (*Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	r := newReport("stop", Running(targets))
	reason := cmp.Or(o.Reason, "asked by the owner")
	warnings := f.warn(ctx, r, o.Grace, reason)
	done := 0
	for batch := range slices.Chunk(r.Results, max(cmp.Or(o.Batch, len(r.Results)), 1)) {
		f.each(ctx, r, batch, reason, func(i int, t *Target) (Outcome, string) {
			warning := warnings[done+i]
			switch {
			case warning.ID != "" && !t.stop.Withdraw(warning):
				return Kept, "kept by the owner"
			case r.Aborted:
				return Skipped, "too many of an earlier batch failed"
			case ctx.Err() != nil:
				return Skipped, "the stop was cancelled"
			case t.stop == nil:
				return Failed, outOfReach
			}
			return deliver(ctx, t.stop, mailbox.Stop, reason, true)
		})
		done += len(batch)
		r.Aborted = r.Aborted || done < len(r.Results) && 100*count(batch, Failed) > o.MaxFailures*len(batch)
	}
	return r.summarise(), nil
}

// warn lets a grace period pass, unless every target is kept sooner.
func (f *Fleet) warn(ctx context.Context, r *Report, grace time.Duration, reason string) []mailbox.Message {
	warnings := make([]mailbox.Message, len(r.Results))
	if grace == 0 {
		return warnings
	}
	due := time.Now().Add(grace)
	var actions []Action
	for i, t := range r.Results {
		if t.stop == nil {
			continue
		}
		// A box that takes no warning will take no stop either, which is then reported.
		if warning, err := t.stop.Post(mailbox.Warn, due.Format(time.RFC3339Nano), grace+queueLife); err == nil {
			warnings[i] = warning
			actions = append(actions, Action{time.Now(), t.Session, "stop", "due in " + grace.String(), reason, ""})
		}
	}
	f.record(ctx, r, actions)
	warned := func(t Result) bool { return t.stop != nil && len(t.stop.Peek(mailbox.Warn)) > 0 }
	for ctx.Err() == nil && time.Now().Before(due) && slices.ContainsFunc(r.Results, warned) {
		time.Sleep(min(mailbox.Poll, time.Until(due)))
	}
	return warnings
}

// Keep spares the targets that are in a grace period, and reports only those.
func (f *Fleet) Keep(targets []Target) *Report {
	r := newReport("keep", nil)
	for _, t := range targets {
		// The stop that was waiting records it.
		if t.stop != nil && len(t.stop.Take(mailbox.Warn)) > 0 {
			t.StopsAt = time.Time{}
			r.Results = append(r.Results, Result{t, Succeeded, "kept"})
		}
	}
	return r.summarise()
}

// each acts on some targets at once, and records how it went.
func (f *Fleet) each(ctx context.Context, r *Report, results []Result, text string, act func(int, *Target) (Outcome, string)) {
	began := time.Now()
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i].Outcome, results[i].Detail = act(i, &results[i].Target) })
	}
	group.Wait()
	var actions []Action
	for _, result := range results {
		a := Action{began, result.Session, r.Action, string(result.Outcome), text, ""}
		switch {
		case result.Outcome == Failed:
			a.Failure = result.Detail
		case result.Detail == byHook:
			continue // The hook records what it delivers, however late.
		}
		actions = append(actions, a)
	}
	f.record(ctx, r, actions)
}

func (f *Fleet) record(ctx context.Context, r *Report, actions []Action) {
	if len(actions) == 0 {
		return
	}
	if err := f.Record(context.WithoutCancel(ctx), actions); err != nil {
		r.Warnings = append(r.Warnings, "the action is not on the timeline: "+err.Error())
	}
}
