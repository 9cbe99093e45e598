package statusline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/outfile"
)

// A Cache holds the latest Figures of one selection, in a file of the data folder.
// Beside it, a claim says that a process is taking new ones.
type Cache struct {
	Settings *config.Settings
	Query    url.Values
	Input    Input
}

type entry struct {
	Figures
	Due time.Time // When it is worth taking them again.
}

const (
	// claimLife bounds a refresh. A first import that needs longer carries on in the next.
	claimLife = 2 * time.Minute
	entryLife = 7 * 24 * time.Hour
)

func (c Cache) folder() string { return filepath.Join(c.Settings.Home, "statusline") }

func (c Cache) path(extension string) string {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.Settings.Store, c.Settings.Server, c.Query.Encode()))
	return filepath.Join(c.folder(), fmt.Sprintf("%x.%s", key[:12], extension))
}

// Read returns what is there at once. If that is due and no refresh is under way,
// it starts refresh, which is to call Refresh, with the Input on its stdin.
func (c Cache) Read(now time.Time, refresh *exec.Cmd) Figures {
	var e entry
	if text, err := os.ReadFile(c.path("json")); err != nil || json.Unmarshal(text, &e) != nil || e.Taken.Sub(now) > time.Minute {
		e = entry{} // It is only a cache.
	}
	if now.Before(e.Due) {
		return e.Figures
	}
	if err := c.start(now, refresh); err != nil && !errors.Is(err, os.ErrExist) {
		e.Failure = err.Error()
	}
	return e.Figures
}

func (c Cache) start(now time.Time, refresh *exec.Cmd) error {
	if info, err := os.Stat(c.path("claim")); err == nil && now.Sub(info.ModTime()).Abs() > claimLife {
		_ = os.Remove(c.path("claim")) // Its process was killed. Another may remove it first.
	}
	if err := os.MkdirAll(c.folder(), 0o700); err != nil {
		return err
	}
	claim, err := os.OpenFile(c.path("claim"), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer claim.Close()
	if _, err = claim.WriteAt(c.Input, 0); err != nil {
		return err
	}
	refresh.Stdin, refresh.SysProcAttr = claim, detached()
	return refresh.Start()
}

// Refresh takes the figures and keeps them. Whatever goes wrong is their Failure.
func (c Cache) Refresh(ctx context.Context) Figures {
	ctx, cancel := context.WithTimeout(ctx, claimLife)
	defer cancel()
	defer os.Remove(c.path("claim"))
	began := time.Now()
	var e entry
	a, err := app.Connect(ctx, c.Settings)
	if err == nil {
		e.Figures, err = take(ctx, a, c.Query, c.Input)
		err = errors.Join(err, a.Close())
	}
	if e.Taken = time.Now(); err != nil {
		e.Failure = err.Error()
	}
	// However often the line is asked for, a large session takes a fifth of a core at most.
	e.Due = e.Taken.Add(min(max(4*e.Taken.Sub(began), time.Second/2), outdated/2))
	if err := c.write(&e); err != nil {
		e.Failure = err.Error()
	}
	return e.Figures
}

func (c Cache) write(e *entry) error {
	text, err := json.Marshal(e)
	if err = errors.Join(err, os.MkdirAll(c.folder(), 0o700)); err != nil {
		return err
	}
	others, _ := os.ReadDir(c.folder()) // What is not cleared away now will be later.
	for _, other := range others {
		if info, err := other.Info(); err == nil && e.Taken.Sub(info.ModTime()) > entryLife {
			_ = os.Remove(filepath.Join(c.folder(), other.Name()))
		}
	}
	return outfile.Replace(c.path("json"), text)
}
