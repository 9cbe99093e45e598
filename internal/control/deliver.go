package control

import (
	"context"
	"errors"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
)

const byHook = "handed to Claude Code by its hook"

// deliver posts a letter, and tells what became of it.
func deliver(ctx context.Context, box *mailbox.Mailbox, verb mailbox.Action, text string, listening bool) (Outcome, string) {
	wait := pickup
	life := 2 * pickup // Should this process die, the agent must not act on the letter much later.
	if box.Channel == mailbox.Hooks {
		wait = hookWait
		life = queueLife
	}
	letter, err := box.Post(verb, text, life)
	await := func(limit time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return box.Await(ctx, letter)
	}
	unanswered := func() bool { return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) }
	switch {
	case err != nil:
	case !listening:
		return Queued, "it is idle, and gets this with its next prompt, if that comes within an hour"
	default:
		err = await(wait)
		if unanswered() && box.Channel == mailbox.Hooks {
			return Queued, "it gets this when its current tool call or answer ends"
		}
		if unanswered() && !box.Withdraw(letter) {
			err = await(finish)
		}
	}
	switch {
	case err == nil && box.Channel == mailbox.Hooks:
		return Succeeded, byHook
	case err == nil && verb == mailbox.Send:
		return Succeeded, "put on its channel"
	case err == nil && box.Channel == mailbox.SDK:
		return Succeeded, "its context was cancelled"
	case err == nil:
		return Succeeded, "its command has ended"
	case box.Closed() && verb == mailbox.Stop:
		return Succeeded, "it had already ended"
	case box.Closed():
		return Failed, "it ended before the message reached it"
	case unanswered():
		return Failed, "it did not answer"
	}
	return Failed, err.Error()
}
