// Package collector turns what agents emit and write into stored facts: it
// receives OTLP, and imports and tails transcripts.
package collector

import (
	"sync/atomic"

	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/storage"
)

// A Collector writes to one store. It is safe for concurrent use.
type Collector struct {
	store      storage.Store
	commits    *committer
	intake     *intake
	home       transcript.Home
	host       string
	health     *health
	noContent  func() bool
	retention  func() storage.Retention
	unreadable unreadable
	behind     atomic.Pointer[error] // Why Tail could not store what it last read.
}

// Machine is where the agents' files are.
type Machine struct {
	Name      string
	Home      string // Empty if no homes are to be read.
	Workspace string
	Getenv    func(string) string
	// NoContent, if set, is asked for each request and file whether to leave out prompts,
	// answers and the text of tool calls.
	NoContent func() bool
	// Retention, if set, is applied to each file as it is read.
	Retention func() storage.Retention
}

// New makes a collector.
func New(s storage.Store, machine Machine) *Collector {
	h := new(health)
	return &Collector{
		store: s, commits: &committer{store: s, health: h}, intake: newIntake(h), health: h, host: machine.Name,
		noContent: machine.NoContent, retention: machine.Retention,
		home: transcript.Home{Folder: machine.Home, Workspace: machine.Workspace, Getenv: machine.Getenv},
	}
}
