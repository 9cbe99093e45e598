// Package process looks at this machine's processes.
package process

import (
	"iter"
	"time"
)

// An ID names one process, even after its number has been given to another.
type ID struct {
	PID     int   `json:"pid"`
	Started int64 `json:"started"` // In the system's own unit.
	// Realm is where the number holds, since a container that shares a folder has numbers of its own.
	Realm string `json:"realm,omitempty"`
}

// A Process is one that was running when it was looked at.
type Process struct {
	ID
	Parent      int
	Name        string
	Start       time.Time
	HasTerminal bool // True where the system does not tell.
	CPU         time.Duration
	Memory      int64 // Resident bytes.
}

// IsVisible reports whether this process could see the one named, were it running.
func (id ID) IsVisible() bool { return id.PID != 0 && id.Realm == realm() }

// HasEnded reports whether the process is known to run no more.
func (id ID) HasEnded() bool {
	if !id.IsVisible() {
		return false
	}
	p, err := Find(id.PID)
	return isGone(err) || err == nil && p.ID != id
}

// maxAncestors ends a walk that reused numbers have turned into a loop.
const maxAncestors = 64

// Lineage yields a process and then each one above it.
func Lineage(pid int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		for range maxAncestors {
			p, err := Find(pid)
			if err != nil || !yield(p) {
				return
			}
			pid = p.Parent
		}
	}
}
