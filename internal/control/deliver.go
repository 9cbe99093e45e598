package control

import (
	"context"
	"errors"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
)

const (
	// pickupTimeout is how long an agent has to take a message, and replyTimeout to act on it then.
	pickupTimeout = 15 * time.Second
	replyTimeout  = time.Minute
	// queueTTL is how long a message waits for a hook, and hookTimeout how long its sender does.
	queueTTL    = time.Hour
	hookTimeout = 5 * time.Second
)

const deliveredByHook = "handed over by its hook"

// deliver posts a message, waits for the agent to act on it, and says how that ended.
func deliver(ctx context.Context, box *mailbox.Mailbox, message mailbox.Message) (Outcome, string) {
	action := message.Action
	message, err := post(box, message)
	if err != nil {
		return outcomeOf(box, action, err)
	}
	await := func(timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return box.Await(ctx, message)
	}

	if box.Channel == mailbox.Hooks {
		err = await(hookTimeout)
		if isUnanswered(err) {
			return Queued, "it gets this when its current tool call or answer ends"
		}
		return outcomeOf(box, action, err)
	}

	err = await(pickupTimeout)
	if isUnanswered(err) {
		withdrawn := box.Withdraw(message)
		if !withdrawn { // The agent has taken it, and is acting on it.
			err = await(replyTimeout)
		}
	}
	return outcomeOf(box, action, err)
}

// enqueue posts a message for an agent that will not look at its mailbox soon.
func enqueue(box *mailbox.Mailbox, message mailbox.Message) (Outcome, string) {
	if _, err := post(box, message); err != nil {
		return outcomeOf(box, mailbox.Send, err)
	}
	return Queued, "it is idle, and gets this with its next prompt, if that comes within an hour"
}

func post(box *mailbox.Mailbox, message mailbox.Message) (mailbox.Message, error) {
	if box.Channel == mailbox.Hooks {
		return box.Post(message, queueTTL)
	}
	// Should this process die, the agent must not act on the message much later.
	return box.Post(message, 2*pickupTimeout)
}

func isUnanswered(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}

// outcomeOf words the end of a delivery.
func outcomeOf(box *mailbox.Mailbox, action mailbox.Action, err error) (Outcome, string) {
	switch {
	case err == nil && box.Channel == mailbox.Hooks:
		return Succeeded, deliveredByHook
	case err == nil && action == mailbox.Send:
		return Succeeded, "put on its channel"
	case err == nil && box.Channel == mailbox.SDK:
		return Succeeded, "its context was cancelled"
	case err == nil:
		return Succeeded, "its command has ended"
	case box.Closed() && action == mailbox.Stop:
		return Succeeded, "it had already ended"
	case box.Closed():
		return Failed, "it ended before the message reached it"
	case isUnanswered(err):
		return Failed, "it did not answer"
	}
	return Failed, err.Error()
}
