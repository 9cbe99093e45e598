// Package autostart starts a data folder's server when a session needs one, and ends it when none does.
//
// Such a server holds a lease, which is a file in the data folder, and runs only while that file is its own.
// So it ends when the folder is deleted, and gives way to whichever server takes the lease or revokes it.
package autostart

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/process"
)

// A Lease is one server's right to run.
type Lease struct {
	Token string    `json:"token"`
	Built time.Time `json:"built"` // When its program was written.
	Taken time.Time `json:"taken"`
	// Lasting says that it is to run though it is idle. A server that takes its place does too.
	Lasting bool `json:"lasting,omitempty"`

	home string
}

const (
	// Flag makes hmz serve such a server.
	Flag = "auto"
	// Handover is how long a server may take to give way, with the requests that it has under way.
	Handover = 15 * time.Second

	checkInterval = time.Second
	maxLogBytes   = 1 << 20
)

func leaseFile(home string) string { return filepath.Join(home, "server.lease") }

// LogFile is where such a server writes what it has to say.
func LogFile(home string) string { return filepath.Join(home, "serve.log") }

func readLease(home string) (lease Lease, found bool) {
	text, err := os.ReadFile(leaseFile(home))
	return lease, err == nil && json.Unmarshal(text, &lease) == nil
}

// built is when this program was written, or zero if that cannot be told.
func built() time.Time {
	self, _ := os.Executable()
	info, err := os.Stat(self)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// IsNeeded reports whether this program should start a server: none runs or is
// starting, or only an older one that holds a lease.
func IsNeeded(ctx context.Context, home string) bool {
	lease, isHeld := readLease(home)
	switch {
	case isHeld && built().After(lease.Built):
		return true
	case isHeld && time.Since(lease.Taken).Abs() < Handover:
		return false
	}
	return datadir.Running(ctx, home) == ""
}

// Start starts hmz serve with the flag and some more arguments, and does not wait for it.
func Start(s *config.Settings, arguments ...string) error {
	self, err := os.Executable()
	if err := errors.Join(err, os.MkdirAll(s.Home, 0o700)); err != nil {
		return err
	}
	mode := os.O_APPEND
	if info, err := os.Stat(LogFile(s.Home)); err == nil && info.Size() > maxLogBytes {
		mode |= os.O_TRUNC
	}
	log, err := os.OpenFile(LogFile(s.Home), os.O_CREATE|os.O_WRONLY|mode, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	server := exec.Command(self, append([]string{"serve", "--" + Flag}, arguments...)...)
	server.Env = append(os.Environ(), "HMZ_HOME="+s.Home)
	server.Dir = s.UserHome() // A worktree may be deleted.
	server.Stderr = log
	server.SysProcAttr = process.Detached()
	if err := server.Start(); err != nil {
		return err
	}
	return server.Process.Release()
}

// Take gives this process the lease, and reports whether another held it, whose ports are then not free yet.
func Take(home string, lasting bool) (lease *Lease, wasHeld bool, err error) {
	before, wasHeld := readLease(home)
	lease = &Lease{Token: rand.Text(), Built: built(), Taken: time.Now(), Lasting: lasting || before.Lasting, home: home}
	text, _ := json.Marshal(lease) // Texts and times of today always encode.
	return lease, wasHeld, atomicfile.Replace(leaseFile(home), text)
}

// Revoke has the server that holds the lease end, and reports whether there was one.
func Revoke(home string) bool { return os.Remove(leaseFile(home)) == nil }

// IsHeld reports whether the data folder's server is one that holds a lease.
func IsHeld(home string) bool {
	_, found := readLease(home)
	return found
}

func (l *Lease) isOwn() bool {
	current, _ := readLease(l.home)
	return current.Token == l.Token
}

// Hold returns once the server is to end, and says why. idleFor tells how long it has had nothing to do.
func (l *Lease) Hold(ctx context.Context, idleFor func() time.Duration, maxIdle time.Duration) string {
	for {
		select {
		case <-ctx.Done():
			return "it was told to"
		case <-time.After(checkInterval):
		}
		if !l.isOwn() {
			return "another server takes its place, or its data folder is gone"
		}
		if !l.Lasting && idleFor() >= maxIdle {
			return "it has been idle for " + maxIdle.String()
		}
	}
}

// Release gives the lease up, unless another has it by now.
func (l *Lease) Release() {
	if l.isOwn() {
		Revoke(l.home)
	}
}
