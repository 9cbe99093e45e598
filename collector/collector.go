// Package collector turns what agents emit and write into stored facts: it
// receives OTLP, and imports and tails transcripts.
package collector

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
)

// A Store keeps what a collector writes. OpenStore makes one.
type Store = storage.Store

// Retention says how long text, and all of the work, are kept. Zero is for ever.
type Retention = storage.Retention

// A Pruning says what Prune is to remove.
type Pruning = storage.Pruning

// Pruned is what Prune has removed.
type Pruned = storage.Pruned

// An Action is something that the owner did to a session.
type Action = model.Action

// OpenStore opens the embedded store in a folder, and creates it if there is none. The hmz
// command reads it when HMZ_HOME names that folder. The caller closes it.
func OpenStore(ctx context.Context, folder string) (Store, error) {
	store, err := sqlite.Open(ctx, folder)
	if err != nil {
		return nil, err
	}
	return store, nil
}

// A Collector writes to one store. It is safe for concurrent use.
type Collector struct {
	store      Store
	commits    *committer
	limiter    *limiter
	home       producer.Home
	host       string
	folder     string // The data folder, or empty.
	embedded   bool   // The store is the one in it, so all its cursors are this machine's.
	machineID  func() string
	health     *health
	noContent  func() bool
	retention  func() Retention
	server     func() string
	unreadable unreadable
	behind     atomic.Pointer[error]  // Why Tail could not store what it last read.
	tailer     atomic.Pointer[tailer] // Set while Tail follows the homes.

	formerGroups formerGroups
}

// Machine is where the agents' files are.
type Machine struct {
	Name string
	// DataFolder holds the machine's id, and the lock by which its processes take turns to read files.
	// By default it is the embedded store's. With neither, Name serves as the id.
	DataFolder string
	Home       string // Empty if no homes are to be read.
	Workspace  string
	Getenv     func(string) string // For the variables that move an agent's home. Nil if none is set.
	// NoContent, if set, is asked for each request and file whether to leave out prompts,
	// answers and the text of tool calls.
	NoContent func() bool
	// Retention, if set, is applied to each file as it is read.
	Retention func() Retention
	// Server, if set, gives the URL of the server that this machine's agents report to, or nothing.
	Server func() string
}

// New makes a collector.
func New(s Store, machine Machine) *Collector {
	home := producer.Home{Folder: machine.Home, Workspace: machine.Workspace, Getenv: machine.Getenv}
	if home.Getenv == nil {
		home.Getenv = func(string) string { return "" }
	}
	embedded, isEmbedded := s.(*sqlite.Store)
	if isEmbedded && machine.DataFolder == "" {
		machine.DataFolder = embedded.Folder()
	}
	h := new(health)
	return &Collector{
		store:     s,
		commits:   &committer{store: s, health: h},
		limiter:   newLimiter(h),
		home:      home,
		host:      machine.Name,
		folder:    machine.DataFolder,
		embedded:  isEmbedded,
		machineID: sync.OnceValue(machine.id),
		health:    h,
		noContent: machine.NoContent,
		retention: machine.Retention,
		server:    machine.Server,
	}
}

// id is the one in the data folder. If that cannot be had, as on a full disk, work is still
// recorded: a file that is later read under another id adds nothing that is stored.
func (m Machine) id() string {
	if m.DataFolder == "" {
		return m.Name
	}
	id, err := datadir.MachineID(m.DataFolder)
	if err != nil {
		return m.Name
	}
	return id
}

// received packs the facts that a receiver has taken, as those of the user that they came from.
func (c *Collector) received(from origin, receiver, reader string, batch *emit.Batch) []storage.Block {
	if from.user != "" {
		for i := range batch.Facts {
			batch.Facts[i].User = from.user
		}
	}
	source := storage.Source{
		Person: from.user, Machine: c.machineID(), Receiver: receiver, For: from.server, Reader: reader, Version: batch.Version,
	}
	return storage.From(source, storage.Pack(batch.Facts))
}
