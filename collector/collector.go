// Package collector turns what agents emit and write into stored facts: it
// receives OTLP, and imports and tails transcripts.
package collector

import (
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/store"
)

// A Collector writes to one store. It is safe for concurrent use.
type Collector struct {
	store   store.Store
	commits *committer
	intake  *intake
	home    transcript.Home
	host    string
}

// Machine is where the agents' files are.
type Machine struct {
	Name      string
	Home      string // Empty if no homes are to be read.
	Workspace string
	Getenv    func(string) string
}

// New makes a collector.
func New(s store.Store, machine Machine) *Collector {
	return &Collector{
		store: s, commits: newCommitter(s), intake: newIntake(), host: machine.Name,
		home: transcript.Home{Folder: machine.Home, Workspace: machine.Workspace, Getenv: machine.Getenv},
	}
}
