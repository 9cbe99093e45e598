package statusline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hmz/hmz/internal/process"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/config"
)

// A Cache holds the latest Figures of one selection, in a file of the data folder.
// A claim file beside it says that a background process is refreshing them.
type Cache struct {
	Settings  *config.Settings
	Connect   api.Connector
	Selection api.Selection
	Input     Input
	// CPU is ProcessCPU. A query is cheap if it uses little beside what the process used to
	// start, which holds on a fast machine or a slow one, idle or busy.
	CPU func() time.Duration
	// Timeout bounds a query in the foreground that is kept waiting for a lock or a disk.
	Timeout time.Duration
}

type entry struct {
	Figures
	Expensive bool      `json:"Dear"` // They cost too much to query in the foreground.
	Due       time.Time `json:"Due"`  // When expensive ones are worth refreshing.
}

const (
	// cpuFactor is how far a cheap query may multiply the CPU time that the process has used.
	cpuFactor = 2.3
	// claimTTL bounds a refresh. A first import that needs longer carries on in the next.
	claimTTL = 2 * time.Minute
	entryTTL = 7 * 24 * time.Hour
)

func (c Cache) folder() string { return filepath.Join(c.Settings.Home, "statusline") }

func (c Cache) path(extension string) string {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %#v", c.Settings.Store, c.Settings.Server, c.Selection))
	return filepath.Join(c.folder(), fmt.Sprintf("%x.%s", key[:12], extension))
}

func (c Cache) isRemote() bool { return c.Settings.Store != "" || c.Settings.Server != "" }

// cpuLimit is the process's CPU time at which a query that begins at once is no longer cheap.
func (c Cache) cpuLimit() time.Duration { return time.Duration(cpuFactor * float64(c.CPU())) }

// Read returns fresh figures if they are cheap. Otherwise it returns the last ones
// and, if those are due and no refresh is under way, starts refresh, which is to
// call Refresh, with the Input on its stdin.
func (c Cache) Read(ctx context.Context, refresh *exec.Cmd) Figures {
	e := c.load()
	if c.isClaimed() || e.Expensive && time.Now().Before(e.Due) {
		return e.Figures
	}
	if !e.Expensive && !c.isRemote() {
		if fresh, ok := c.queryInForeground(ctx); ok {
			return c.save(fresh)
		}
	}
	if err := c.startRefresh(refresh); err != nil && !errors.Is(err, os.ErrExist) {
		e.Failure = err.Error()
	}
	return e.Figures
}

// load returns the cached entry. One that is missing, damaged or dated in the future is empty.
func (c Cache) load() entry {
	text, err := os.ReadFile(c.path("json"))
	if err != nil {
		return entry{}
	}
	var e entry
	if err := json.Unmarshal(text, &e); err != nil || time.Until(e.Taken) > time.Minute {
		return entry{}
	}
	return e
}

// queryInForeground gives up at the CPU limit. It does not wait for the query to notice:
// the process is about to end, and the store's transactions allow for that.
func (c Cache) queryInForeground(ctx context.Context) (entry, bool) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	limit := c.cpuLimit()
	taken := make(chan entry, 1)
	go func() { taken <- c.query(ctx) }()
	tick := time.Tick(time.Millisecond)
	for ctx.Err() == nil && c.CPU() < limit {
		select {
		case e := <-taken:
			e.Expensive = false
			return e, ctx.Err() == nil
		case <-tick:
		}
	}
	return entry{}, false
}

func (c Cache) isClaimed() bool {
	info, err := os.Stat(c.path("claim"))
	if err == nil && time.Since(info.ModTime()).Abs() > claimTTL {
		_ = os.Remove(c.path("claim")) // Its process was killed. Another may remove it first.
		return false
	}
	return err == nil
}

func (c Cache) startRefresh(refresh *exec.Cmd) error {
	if err := os.MkdirAll(c.folder(), 0o700); err != nil {
		return err
	}
	claim, err := os.OpenFile(c.path("claim"), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer claim.Close()
	_, err = claim.WriteAt(c.Input, 0)
	if err == nil {
		refresh.Stdin = claim
		refresh.SysProcAttr = process.Detached()
		err = refresh.Start()
	}
	if err != nil {
		_ = os.Remove(claim.Name()) // Else it lapses.
	}
	return err
}

// Refresh queries the figures and saves them. Whatever goes wrong is their Failure.
func (c Cache) Refresh(ctx context.Context) Figures {
	ctx, cancel := context.WithTimeout(ctx, claimTTL)
	defer cancel()
	defer os.Remove(c.path("claim"))
	return c.save(c.query(ctx))
}

func (c Cache) query(ctx context.Context) (e entry) {
	began := time.Now()
	limit := c.cpuLimit()
	service, release, err := c.Connect(ctx)
	if err == nil {
		e.Figures, err = figuresOf(ctx, service, c.Selection, c.Input)
		err = errors.Join(err, release())
	}
	e.Taken = time.Now()
	if err != nil {
		e.Failure = err.Error()
	}
	e.Expensive = c.CPU() >= limit || c.isRemote()
	// However often the line is asked for, a large session takes a tenth of a core at most.
	e.Due = e.Taken.Add(min(max(9*e.Taken.Sub(began), time.Second/2), maxAge/2))
	return e
}

func (c Cache) save(e entry) Figures {
	if _, err := os.Stat(c.path("json")); err != nil {
		c.removeExpired()
	}
	text, err := json.Marshal(e)
	err = errors.Join(err, os.MkdirAll(c.folder(), 0o700))
	if err == nil {
		err = atomicfile.ReplaceUnsynced(c.path("json"), text)
	}
	if err != nil && e.Failure == "" {
		e.Failure = err.Error()
	}
	return e.Figures
}

// removeExpired removes the entries of selections that are no longer asked for.
func (c Cache) removeExpired() {
	others, _ := os.ReadDir(c.folder()) // What is not cleared away now will be later.
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > entryTTL {
			_ = os.Remove(filepath.Join(c.folder(), other.Name()))
		}
	}
}
