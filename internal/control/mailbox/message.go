package mailbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"
)

// An Action is what a message asks for.
type Action string

// The actions.
const (
	Send Action = "send"
	Stop Action = "stop"
	Warn Action = "warn" // A stop is due at the time in Text, unless the owner takes this message first.
)

// A Message asks one thing of an agent.
type Message struct {
	ID      string    `json:"ID"`
	Action  Action    `json:"Verb"`
	Text    string    `json:"Text"` // The message, or the reason for stopping.
	Expires time.Time `json:"Expires"`
	Part    string    `json:"Part,omitempty"`    // The one subagent or background shell that it is about.
	By      string    `json:"By,omitempty"`      // The agent that asked for it, if not the owner.
	Session string    `json:"Session,omitempty"` // Of a warning: the session that is to be stopped, or whose shell is.
}

// Post leaves a message that expires after ttl, and returns it with its id.
func (b *Mailbox) Post(message Message, ttl time.Duration) (Message, error) {
	now := time.Now()
	message.ID = fmt.Sprintf("%020d-%s", now.UnixNano(), rand.Text()[:8]) // So that names sort by age.
	message.Expires = now.Add(ttl)
	return message, b.Put(message.ID+messageSuffix, message)
}

// Withdraw takes a message back, unless the agent has taken it.
func (b *Mailbox) Withdraw(message Message) bool { return b.Remove(message.ID + messageSuffix) }

// Peek lists the messages with an action that are waiting, oldest first.
func (b *Mailbox) Peek(action Action) (messages []Message) {
	for _, name := range b.Names(messageSuffix) {
		var message Message
		if !b.Get(name, &message) {
			continue
		}
		if time.Now().After(message.Expires) {
			b.Remove(name)
		} else if message.Action == action {
			messages = append(messages, message)
		}
	}
	return messages
}

// Take claims the messages with an action that are about the whole agent. The caller replies to each.
func (b *Mailbox) Take(action Action) []Message { return b.TakeFor(action, "") }

// TakeFor is Take for those about one part of the agent.
func (b *Mailbox) TakeFor(action Action, part string) (taken []Message) {
	for _, message := range b.Peek(action) {
		removed := message.Part == part && b.Withdraw(message)
		if removed {
			taken = append(taken, message)
		}
	}
	return taken
}

// Reply tells a message's sender that it has been carried out, or why not.
func (b *Mailbox) Reply(message Message, failure error) {
	reason := ""
	if failure != nil {
		reason = failure.Error()
	}
	_ = b.Put(message.ID+replySuffix, reason) // The sender then reports that no answer came.
}

// ErrClosed says that the agent left without replying.
var ErrClosed = errors.New("it has left")

// Await waits for the reply to a message. It returns the agent's failure, ErrClosed,
// or the context's error.
func (b *Mailbox) Await(ctx context.Context, message Message) error {
	tick := time.Tick(Poll / 4)
	for {
		var reason string
		closed := b.Closed() // An agent replies before it closes its mailbox.
		if b.Get(message.ID+replySuffix, &reason) {
			b.Remove(message.ID + replySuffix)
			_ = os.Remove(b.folder) // It is empty only if the agent has closed it.
			if reason != "" {
				return errors.New(reason)
			}
			return nil
		}
		if closed {
			b.Withdraw(message)
			_ = os.Remove(b.folder)
			return ErrClosed
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick:
		}
	}
}

// Serve handles the messages of an open mailbox until ctx ends, then closes it.
func (b *Mailbox) Serve(ctx context.Context, handle func(Message) error) {
	defer b.Close()
	poll := time.Tick(2 * Poll)
	renew := time.Tick(renewInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-renew:
			_ = b.Open() // An agent that cannot renew its registration is reported as out of reach.
		case <-poll:
			for _, message := range append(b.Take(Send), b.Take(Stop)...) {
				b.Reply(message, handle(message))
			}
		}
	}
}
