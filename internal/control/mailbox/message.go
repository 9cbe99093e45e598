package mailbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
}

// Post leaves a message that expires after ttl.
func (b *Mailbox) Post(action Action, text string, ttl time.Duration) (Message, error) {
	now := time.Now()
	message := Message{
		ID:      fmt.Sprintf("%020d-%s", now.UnixNano(), rand.Text()[:8]), // So that names sort by age.
		Action:  action,
		Text:    text,
		Expires: now.Add(ttl),
	}
	return message, b.Put(message.ID+messageSuffix, message)
}

// Withdraw takes a message back, unless the agent has taken it.
func (b *Mailbox) Withdraw(message Message) bool { return b.Remove(message.ID + messageSuffix) }

// Peek lists the messages with an action that are waiting, oldest first.
func (b *Mailbox) Peek(action Action) (messages []Message) {
	entries, _ := os.ReadDir(b.folder) // No folder, no messages.
	for _, entry := range entries {
		var message Message
		if filepath.Ext(entry.Name()) != messageSuffix || !b.Get(entry.Name(), &message) {
			continue
		}
		if time.Now().After(message.Expires) {
			b.Remove(entry.Name())
		} else if message.Action == action {
			messages = append(messages, message)
		}
	}
	return messages
}

// Take claims the messages with an action. The caller replies to each.
func (b *Mailbox) Take(action Action) (taken []Message) {
	for _, message := range b.Peek(action) {
		removed := b.Withdraw(message)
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
