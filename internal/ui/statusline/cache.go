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

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/config"
)

// A Cache holds the latest Figures of one selection, in a file of the data folder.
// Beside it, a claim says that a process is taking new ones.
type Cache struct {
	Settings  *config.Settings
	Connect   api.Connector
	Selection api.Selection
	Input     Input
	// CPU is ProcessCPU. What the process has used before it reads is the
	// measure of cheap, on a fast machine or a slow one, idle or busy.
	CPU func() time.Duration
	// Patience bounds a reading on the spot that is kept waiting for a lock or a disk.
	Patience time.Duration
}

type entry struct {
	Figures
	Dear bool      `json:"Dear"` // They cost too much to be taken on the spot.
	Due  time.Time `json:"Due"`  // When it is worth taking dear ones again.
}

const (
	// allowance is how many times its cost so far a process may have cost once it has read.
	allowance = 2.3
	// claimLife bounds a refresh. A first import that needs longer carries on in the next.
	claimLife = 2 * time.Minute
	entryLife = 7 * 24 * time.Hour
)

func (c Cache) folder() string { return filepath.Join(c.Settings.Home, "statusline") }

func (c Cache) path(extension string) string {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %#v", c.Settings.Store, c.Settings.Server, c.Selection))
	return filepath.Join(c.folder(), fmt.Sprintf("%x.%s", key[:12], extension))
}

func (c Cache) isRemote() bool { return c.Settings.Store != "" || c.Settings.Server != "" }

// limit is the CPU at which a reading that begins now is no longer cheap.
func (c Cache) limit() time.Duration { return time.Duration(allowance * float64(c.CPU())) }

// Read returns fresh figures if they are cheap. Otherwise it returns the last ones
// and, if those are due and no refresh is under way, starts refresh, which is to
// call Refresh, with the Input on its stdin.
func (c Cache) Read(ctx context.Context, refresh *exec.Cmd) Figures {
	var e entry
	if text, err := os.ReadFile(c.path("json")); err != nil || json.Unmarshal(text, &e) != nil || time.Until(e.Taken) > time.Minute {
		e = entry{} // It is only a cache.
	}
	if c.isClaimed() || e.Dear && time.Now().Before(e.Due) {
		return e.Figures
	}
	if !e.Dear && !c.isRemote() {
		if fresh, ok := c.onTheSpot(ctx); ok {
			return c.keep(fresh)
		}
	}
	if err := c.start(refresh); err != nil && !errors.Is(err, os.ErrExist) {
		e.Failure = err.Error()
	}
	return e.Figures
}

// onTheSpot gives up at the limit. It does not wait for the reading to notice:
// the process is about to end, and the store's transactions allow for that.
func (c Cache) onTheSpot(ctx context.Context) (entry, bool) {
	ctx, cancel := context.WithTimeout(ctx, c.Patience)
	defer cancel()
	limit := c.limit()
	taken := make(chan entry, 1)
	go func() { taken <- c.take(ctx) }()
	for tick := time.Tick(time.Millisecond); ctx.Err() == nil && c.CPU() < limit; {
		select {
		case e := <-taken:
			e.Dear = false
			return e, ctx.Err() == nil
		case <-tick:
		}
	}
	return entry{}, false
}

func (c Cache) isClaimed() bool {
	info, err := os.Stat(c.path("claim"))
	if err == nil && time.Since(info.ModTime()).Abs() > claimLife {
		_ = os.Remove(c.path("claim")) // Its process was killed. Another may remove it first.
		return false
	}
	return err == nil
}

func (c Cache) start(refresh *exec.Cmd) error {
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
		refresh.SysProcAttr = detached()
		err = refresh.Start()
	}
	if err != nil {
		_ = os.Remove(claim.Name()) // Else it lapses.
	}
	return err
}

// Refresh takes the figures and keeps them. Whatever goes wrong is their Failure.
func (c Cache) Refresh(ctx context.Context) Figures {
	ctx, cancel := context.WithTimeout(ctx, claimLife)
	defer cancel()
	defer os.Remove(c.path("claim"))
	return c.keep(c.take(ctx))
}

func (c Cache) take(ctx context.Context) (e entry) {
	began := time.Now()
	limit := c.limit()
	service, release, err := c.Connect(ctx)
	if err == nil {
		e.Figures, err = figuresOf(ctx, service, c.Selection, c.Input)
		err = errors.Join(err, release())
	}
	e.Taken = time.Now()
	if err != nil {
		e.Failure = err.Error()
	}
	e.Dear = c.CPU() >= limit || c.isRemote()
	// However often the line is asked for, a large session takes a tenth of a core at most.
	e.Due = e.Taken.Add(min(max(9*e.Taken.Sub(began), time.Second/2), outdated/2))
	return e
}

func (c Cache) keep(e entry) Figures {
	if _, err := os.Stat(c.path("json")); err != nil {
		c.sweep()
	}
	text, err := json.Marshal(e)
	err = errors.Join(err, os.MkdirAll(c.folder(), 0o700))
	if err == nil {
		err = atomicfile.Replace(c.path("json"), text)
	}
	if err != nil && e.Failure == "" {
		e.Failure = err.Error()
	}
	return e.Figures
}

// sweep removes the entries of selections that are no longer asked for.
func (c Cache) sweep() {
	others, _ := os.ReadDir(c.folder()) // What is not cleared away now will be later.
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > entryLife {
			_ = os.Remove(filepath.Join(c.folder(), other.Name()))
		}
	}
}
