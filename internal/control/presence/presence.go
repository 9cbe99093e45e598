// Package presence knows which process each of this machine's sessions runs in, and in which tmux pane.
// A hook notes that in the session's mailbox. A Watcher then reports what no hook can: that the process
// has died, or has begun the command that it was asking about.
package presence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/process"
)

const entryFile = "process"

// An Entry says where a session runs.
type Entry struct {
	Session string     `json:"session"`
	CLI     string     `json:"cli"` // Whose hooks report on it.
	Launch  string     `json:"launch,omitempty"`
	Process process.ID `json:"process"`
	// Supervisor is the hmz run that reports the end of Process by itself, for as long as it runs.
	Supervisor     process.ID `json:"supervisor,omitzero"`
	Pane           Pane       `json:"pane,omitzero"`
	Listens        bool       `json:"listens,omitempty"`         // It takes messages while it is idle too.
	TellsSubagents bool       `json:"tells_subagents,omitempty"` // Its hooks say which subagent calls them.
	Prompted       time.Time  `json:"prompted"`
	Exited         time.Time  `json:"exited,omitzero"` // When the CLI said that the session was over.

	Mailbox *mailbox.Mailbox `json:"-"`
}

// In reads the entry of a mailbox.
func In(box *mailbox.Mailbox) (e Entry, found bool) {
	e.Mailbox = box
	return e, box.Get(entryFile, &e)
}

// Save writes the entry to its mailbox, which must be open.
func (e *Entry) Save() error { return e.Mailbox.Put(entryFile, e) }

// HasEnded reports whether the session is known to be over.
func (e *Entry) HasEnded() bool {
	return !e.Exited.IsZero() || e.Process.HasEnded() && (e.Supervisor.PID == 0 || e.Supervisor.HasEnded())
}

// Live lists the sessions that have not ended, the one last prompted first.
func Live(home string) (entries []Entry) {
	boxes, _ := mailbox.All(home) // What cannot be listed is out of reach.
	for _, box := range boxes {
		if e, found := In(box); found && !e.HasEnded() {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return b.Prompted.Compare(a.Prompted) })
	return entries
}

// Above finds the session of the nearest CLI among a process and its ancestors.
func Above(home string, pid int) (Entry, bool) {
	entries := slices.DeleteFunc(Live(home), func(e Entry) bool { return e.Supervisor.PID != 0 })
	if len(entries) == 0 {
		return Entry{}, false
	}
	for p := range process.Lineage(pid) {
		if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Process == p.ID }); i >= 0 {
			return entries[i], true
		}
	}
	return Entry{}, false
}

// goBetweens are the programs through which a CLI may call a hook.
var goBetweens = []string{"sh", "ash", "dash", "bash", "zsh", "ksh", "fish", "nu", "cmd", "powershell", "pwsh", "env", "timeout"}

// Caller is the CLI that has called this process as its hook. It is zero if that cannot be told.
func Caller() process.Process {
	for p := range process.Lineage(os.Getppid()) {
		name := strings.ToLower(strings.TrimSuffix(p.Name, filepath.Ext(p.Name)))
		if !slices.Contains(goBetweens, name) {
			return p
		}
	}
	return process.Process{}
}
