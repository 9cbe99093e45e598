package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/model"
)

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
	reason := cmp.Or(o.Reason, "asked by "+cmp.Or(f.By, "the owner"))
	warnings := f.warn(ctx, r, o.Grace, reason)

	batchSize := max(cmp.Or(o.Batch, len(r.Results)), 1)
	done := 0
	for batch := range slices.Chunk(r.Results, batchSize) {
		f.actOnAll(ctx, r, batch, reason, func(i int, t *Target) (Outcome, string) {
			warning := warnings[done+i]
			kept := false
			if warning.ID != "" {
				kept = !t.stop.Withdraw(warning) // Keep has taken it.
			}
			switch {
			case kept:
				return Kept, "kept by the owner"
			case r.Aborted:
				return Skipped, "too many of an earlier batch failed"
			case ctx.Err() != nil:
				return Skipped, "the stop was cancelled"
			case t.stop == nil && t.Subagent != "":
				return Failed, "it is out of reach: no hook of hmz's tells this subagent from its parent"
			case t.stop == nil:
				return Failed, outOfReach
			case t.Shell != "":
				return stopShell(t)
			}
			return deliver(ctx, t.stop, mailbox.Message{Action: mailbox.Stop, Text: reason, Part: t.part, By: f.By})
		})
		done += len(batch)
		tooManyFailed := 100*count(batch, Failed) > o.MaxFailures*len(batch)
		if tooManyFailed && done < len(r.Results) {
			r.Aborted = true
		}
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
	var actions []model.Action
	for i, t := range r.Results {
		if t.stop == nil {
			continue
		}
		// A mailbox that takes no warning will take no stop either, which is then reported.
		warning := mailbox.Message{
			Action:  mailbox.Warn,
			Text:    due.Format(time.RFC3339Nano),
			Part:    t.part,
			By:      f.By,
			Session: cmp.Or(t.Subagent, t.Session),
		}
		warning, err := t.stop.Post(warning, grace+queueTTL)
		if err != nil {
			continue
		}
		warnings[i] = warning
		actions = append(actions, f.action(&t.Target, "stop", "due in "+grace.String(), reason))
	}
	f.record(ctx, r, actions)
	warned := func(t Result) bool {
		return t.stop != nil && slices.ContainsFunc(dueIn(t.stop), func(due Due) bool { return due.Part == t.part })
	}
	for ctx.Err() == nil && time.Now().Before(due) && slices.ContainsFunc(r.Results, warned) {
		time.Sleep(min(mailbox.Poll, time.Until(due)))
	}
	return warnings
}

// ErrNoneDue is for a caller to whom a Keep with no results is a failure.
var ErrNoneDue = errors.New("no selected agent is in a grace period")

// Keep spares the targets that are in a grace period, and reports only those.
func (f *Fleet) Keep(targets []Target) *Report {
	r := newReport("keep", nil)
	for _, t := range targets {
		if t.stop == nil {
			continue
		}
		// The stop that was waiting records it.
		warnings := t.stop.TakeFor(mailbox.Warn, t.part)
		if len(warnings) > 0 {
			t.StopsAt = time.Time{}
			r.Results = append(r.Results, Result{Target: t, Outcome: Succeeded, Detail: "kept"})
		}
	}
	return r.summarise()
}

// A Due is a stop that is in its grace period.
type Due struct {
	ID      string
	Session string // The session or subagent that is to be stopped, or the top-level session of a shell.
	Part    string // The id of a shell, or the last part of a subagent's.
	By      string
	At      time.Time
}

// AllDue lists the stops that are in their grace periods on a data folder's machine.
func AllDue(home string) (all []Due) {
	boxes, _ := mailbox.All(home) // What cannot be listed is not being stopped.
	for _, box := range boxes {
		all = append(all, dueIn(box)...)
	}
	return all
}

func dueIn(box *mailbox.Mailbox) (all []Due) {
	for _, warning := range box.Peek(mailbox.Warn) {
		if at, err := time.Parse(time.RFC3339Nano, warning.Text); err == nil && time.Now().Before(at) {
			all = append(all, Due{ID: warning.ID, Session: warning.Session, Part: warning.Part, By: warning.By, At: at})
		}
	}
	return all
}
