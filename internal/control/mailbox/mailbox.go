// Package mailbox carries the owner's messages and stops to the agents of one
// machine, through files that only the owner can write. It needs no server.
//
// Each reachable agent has a folder with a card in it. A letter there is taken
// or withdrawn by removing its file, which only one side can do, so a letter is
// acted on once or not at all, and its sender knows which.
package mailbox

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A Channel is the way in which an agent is reached.
type Channel string

// The channels.
const (
	Process Channel = "process" // hmz run signals its command. It takes no messages.
	SDK     Channel = "sdk"
	Hooks   Channel = "hooks" // Letters wait until Claude Code next calls a hook.
)

// A Registration says whose box it is.
type Registration struct {
	Channel Channel `json:"Channel"`
	Run     string  `json:"Run,omitempty"`
	Agent   string  `json:"Agent,omitempty"`
	Launch  string  `json:"Launch,omitempty"`
	Session string  `json:"Session,omitempty"`
}

// An Action is what a letter asks for.
type Action string

// The verbs.
const (
	Send Action = "send"
	Stop Action = "stop"
	Warn Action = "warn" // A stop is due at the time in Text, unless the owner takes this letter first.
)

// A Message asks one thing of an agent.
type Message struct {
	ID      string    `json:"ID"`
	Action  Action    `json:"Verb"`
	Text    string    `json:"Text"` // The message, or the reason for stopping.
	Expires time.Time `json:"Expires"`
}

// A Mailbox is one agent's folder.
type Mailbox struct {
	Registration
	folder string
}

const (
	// Poll is how often each side looks for the other's files.
	Poll = 100 * time.Millisecond
	// A listener renews its card; one that has not for a while has died.
	renewal, deadAfter = 5 * time.Second, 30 * time.Second
	// A session reached by hooks cannot renew its card while it is idle.
	forgottenAfter = 7 * 24 * time.Hour

	cardFile = "card"
)

// At is the box of a card, whether or not it exists.
func At(home string, card Registration) *Mailbox {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", card))
	return &Mailbox{card, filepath.Join(home, "control", fmt.Sprintf("%x", sum[:12]))}
}

// Path is that of a file in the box, which goes when the box is closed.
func (b *Mailbox) Path(name string) string { return filepath.Join(b.folder, name) }

// Open makes the box, or shows that its agent is still there.
func (b *Mailbox) Open() error {
	if err := os.MkdirAll(b.folder, 0o700); err != nil {
		return err
	}
	return b.Put(cardFile, b.Registration)
}

// Close removes the box. A reply that is still to be read keeps its folder, for
// List to clear away later.
func (b *Mailbox) Close() {
	entries, _ := os.ReadDir(b.folder) // What cannot be removed now expires.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".reply" && filepath.Ext(entry.Name()) != ".letter" {
			b.Remove(entry.Name())
		}
	}
	_ = os.Remove(b.folder)
}

// List returns the boxes of the agents that are there, and clears away old ones.
func List(home string) ([]*Mailbox, error) {
	entries, err := os.ReadDir(filepath.Join(home, "control"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var boxes []*Mailbox
	for _, entry := range entries {
		b := &Mailbox{folder: filepath.Join(home, "control", entry.Name())}
		info, err := entry.Info()
		if err != nil {
			continue // Closed meanwhile.
		}
		// Writing the card by rename changes the folder's time too.
		if time.Since(info.ModTime()) > forgottenAfter {
			_ = os.RemoveAll(b.folder) // It is tried again next time.
		} else if b.Get(cardFile, &b.Registration) && b.alive() {
			boxes = append(boxes, b)
		}
	}
	return boxes, nil
}

// Closed reports whether the agent has said that it is leaving.
func (b *Mailbox) Closed() bool {
	_, err := os.Stat(b.Path(cardFile))
	return errors.Is(err, fs.ErrNotExist)
}

func (b *Mailbox) alive() bool {
	info, err := os.Stat(b.Path(cardFile))
	return err == nil && (b.Channel == Hooks || time.Since(info.ModTime()) < deadAfter)
}

// Put writes a file of the box, whole or not at all.
func (b *Mailbox) Put(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	draft := b.Path(rand.Text() + ".draft")
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, b.Path(name))
}

// Get reads a file of the box, and reports whether it could.
func (b *Mailbox) Get(name string, value any) bool {
	text, err := os.ReadFile(b.Path(name))
	return err == nil && json.Unmarshal(text, value) == nil
}

// Remove reports whether this call was the one that removed a file.
func (b *Mailbox) Remove(name string) bool { return os.Remove(b.Path(name)) == nil }

// Post leaves a letter that is good for some time.
func (b *Mailbox) Post(verb Action, text string, life time.Duration) (Message, error) {
	now := time.Now()
	l := Message{fmt.Sprintf("%020d-%s", now.UnixNano(), rand.Text()[:8]), verb, text, now.Add(life)}
	return l, b.Put(l.ID+".letter", l)
}

// Withdraw takes a letter back, unless the agent has taken it.
func (b *Mailbox) Withdraw(l Message) bool { return b.Remove(l.ID + ".letter") }

// Peek lists the letters with a verb that are waiting, oldest first.
func (b *Mailbox) Peek(verb Action) (letters []Message) {
	entries, _ := os.ReadDir(b.folder) // No folder, no letters.
	for _, entry := range entries {
		var l Message
		if filepath.Ext(entry.Name()) != ".letter" || !b.Get(entry.Name(), &l) {
			continue
		}
		if time.Now().After(l.Expires) {
			b.Remove(entry.Name())
		} else if l.Action == verb {
			letters = append(letters, l)
		}
	}
	return letters
}

// Take claims the letters with a verb. The caller replies to each.
func (b *Mailbox) Take(verb Action) (taken []Message) {
	for _, l := range b.Peek(verb) {
		if b.Withdraw(l) {
			taken = append(taken, l)
		}
	}
	return taken
}

// Reply tells a letter's sender that it has been carried out, or why not.
func (b *Mailbox) Reply(l Message, failure error) {
	reason := ""
	if failure != nil {
		reason = failure.Error()
	}
	_ = b.Put(l.ID+".reply", reason) // The sender then reports that no answer came.
}

// ErrClosed says that the agent left without replying.
var ErrClosed = errors.New("it has left")

// Await waits for the reply to a letter. It returns the agent's failure, ErrClosed,
// or the context's error.
func (b *Mailbox) Await(ctx context.Context, l Message) error {
	for tick := time.Tick(Poll / 4); ; {
		var reason string
		closed := b.Closed() // An agent replies before it closes its box.
		if b.Get(l.ID+".reply", &reason) {
			b.Remove(l.ID + ".reply")
			_ = os.Remove(b.folder) // It is empty only if the agent has closed it.
			if reason != "" {
				return errors.New(reason)
			}
			return nil
		}
		if closed {
			b.Withdraw(l)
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

// Serve handles the letters of an open box until ctx ends, then closes it.
func (b *Mailbox) Serve(ctx context.Context, handle func(Message) error) {
	defer b.Close()
	for poll, renew := time.Tick(2*Poll), time.Tick(renewal); ; {
		select {
		case <-ctx.Done():
			return
		case <-renew:
			_ = b.Open() // An agent that cannot renew its card is reported as out of reach.
		case <-poll:
			for _, l := range append(b.Take(Send), b.Take(Stop)...) {
				b.Reply(l, handle(l))
			}
		}
	}
}
