// Package mailbox carries the owner's messages and stops to the agents of one
// machine, through files that only the owner can write. It needs no server.
//
// Each reachable agent has a folder with a registration in it. A message there is taken
// or withdrawn by removing its file, which only one side can do, so a message is
// acted on once or not at all, and its sender knows which.
package mailbox

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Channel is the way in which an agent is reached.
type Channel string

// The channels.
const (
	Process Channel = "process" // hmz run signals its command. It takes no messages.
	SDK     Channel = "sdk"
	Hooks   Channel = "hooks" // Messages wait until the CLI next calls a hook.
)

// A Registration says whose mailbox it is.
type Registration struct {
	Channel Channel `json:"Channel"`
	Run     string  `json:"Run,omitempty"`
	Agent   string  `json:"Agent,omitempty"`
	Launch  string  `json:"Launch,omitempty"`
	Session string  `json:"Session,omitempty"`
}

// A Mailbox is one agent's folder.
type Mailbox struct {
	Registration
	folder string
}

const (
	// Poll is how often each side looks for the other's files.
	Poll = 100 * time.Millisecond
	// A listener renews its registration; one that has not for a while has died.
	renewInterval = 5 * time.Second
	deadAfter     = 30 * time.Second
	// A session reached by hooks cannot renew its registration while it is idle.
	forgottenAfter = 7 * 24 * time.Hour

	// The names of files, which agents built with an older SDK use too.
	registrationFile = "card"
	messageSuffix    = ".letter"
	replySuffix      = ".reply"
)

// At is the mailbox of a registration, whether or not it exists.
func At(home string, registration Registration) *Mailbox {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", registration))
	return &Mailbox{Registration: registration, folder: filepath.Join(home, "control", fmt.Sprintf("%x", sum[:12]))}
}

// Path is that of a file in the mailbox, which goes when the mailbox is closed.
func (b *Mailbox) Path(name string) string { return filepath.Join(b.folder, name) }

// Open makes the mailbox, or shows that its agent is still there.
func (b *Mailbox) Open() error {
	if err := os.MkdirAll(b.folder, 0o700); err != nil {
		return err
	}
	return b.Put(registrationFile, b.Registration)
}

// Leave says that the agent takes no more messages.
func (b *Mailbox) Leave() { b.Remove(registrationFile) }

// Close removes the mailbox. A reply that is still to be read keeps its folder until that is forgotten.
func (b *Mailbox) Close() {
	entries, _ := os.ReadDir(b.folder) // What cannot be removed now expires.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != replySuffix && filepath.Ext(entry.Name()) != messageSuffix {
			_ = os.RemoveAll(b.Path(entry.Name()))
		}
	}
	_ = os.Remove(b.folder)
}

// All returns every mailbox, also those that are closed but still hold files. Their registrations are not read.
func All(home string) ([]*Mailbox, error) {
	entries, err := os.ReadDir(filepath.Join(home, "control"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	mailboxes := make([]*Mailbox, len(entries))
	for i, entry := range entries {
		mailboxes[i] = &Mailbox{folder: filepath.Join(home, "control", entry.Name())}
	}
	return mailboxes, nil
}

// List returns the mailboxes of the agents that have not said that they are leaving, nor fallen silent.
func List(home string) ([]*Mailbox, error) {
	all, err := All(home)
	return slices.DeleteFunc(all, func(b *Mailbox) bool { return !b.Get(registrationFile, &b.Registration) || !b.alive() }), err
}

// IsForgotten reports whether nothing has been written to the mailbox for a week.
func (b *Mailbox) IsForgotten() bool {
	info, err := os.Stat(b.folder)
	return err == nil && time.Since(info.ModTime()) > forgottenAfter
}

// Delete removes the mailbox and all that is in it.
func (b *Mailbox) Delete() error { return os.RemoveAll(b.folder) }

// Names lists the files that have an extension, oldest message first.
func (b *Mailbox) Names(extension string) (names []string) {
	entries, _ := os.ReadDir(b.folder) // No folder, no files.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == extension {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Closed reports whether the agent has said that it is leaving.
func (b *Mailbox) Closed() bool {
	_, err := os.Stat(b.Path(registrationFile))
	return errors.Is(err, fs.ErrNotExist)
}

func (b *Mailbox) alive() bool {
	info, err := os.Stat(b.Path(registrationFile))
	return err == nil && (b.Channel == Hooks || time.Since(info.ModTime()) < deadAfter)
}

// Put writes a file of the mailbox, whole or not at all.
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

// Get reads a file of the mailbox, and reports whether it could.
func (b *Mailbox) Get(name string, value any) bool {
	text, err := os.ReadFile(b.Path(name))
	return err == nil && json.Unmarshal(text, value) == nil
}

// Remove reports whether this call was the one that removed a file.
func (b *Mailbox) Remove(name string) bool { return os.Remove(b.Path(name)) == nil }
