package control

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
	"github.com/hmz/hmz/internal/control/presence"
	"github.com/hmz/hmz/internal/process"
)

const (
	// killShellAfter is how long a background shell has to end by itself.
	killShellAfter = 5 * time.Second
	// maxShellLead is how long a command may have run when its CLI leaves it in the background.
	maxShellLead = time.Minute
)

// stopShell ends a background shell and all that it started.
func stopShell(t *Target) (Outcome, string) {
	shell, err := findShell(t)
	if err != nil {
		return Failed, err.Error()
	}
	running := append(process.Descendants(shell.PID), shell)
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Kill} {
		for _, p := range running {
			send(p, signal)
		}
		for began := time.Now(); time.Since(began) < killShellAfter; time.Sleep(mailbox.Poll / 2) {
			running = slices.DeleteFunc(running, func(p process.Process) bool { return p.HasEnded() })
			if len(running) == 0 {
				return Succeeded, "its processes have ended"
			}
		}
	}
	return Failed, "its processes did not end, even when killed"
}

// send leaves it to the caller to see whether the process ends.
func send(p process.Process, signal os.Signal) {
	if found, err := os.FindProcess(p.PID); err == nil {
		_ = found.Signal(signal)
		_ = found.Release()
	}
}

// findShell picks, of a CLI's descendants, the one that writes to a file named after the shell,
// or else the one that began with it and runs its command. It never guesses between two.
func findShell(t *Target) (process.Process, error) {
	if !t.host.Process.IsVisible() {
		return process.Process{}, errors.New("its CLI runs where hmz cannot see it")
	}
	mark := presence.MarkOf(t.Title)
	writesItsFile := func(p process.Process) bool { return strings.HasPrefix(filepath.Base(p.Output()), t.Shell+".") }
	runsItsCommand := func(p process.Process) bool {
		lead := t.started.Sub(p.Start)
		return -time.Second < lead && lead < maxShellLead && mark.IsIn(p.Command())
	}

	programs := process.Descendants(t.host.Process.PID)
	for _, fits := range []func(process.Process) bool{writesItsFile, runsItsCommand} {
		var topmost []process.Process
		within := map[int]bool{}
		for _, p := range programs {
			if !within[p.Parent] && fits(p) {
				topmost = append(topmost, p)
				within[p.PID] = true
			}
			within[p.PID] = within[p.PID] || within[p.Parent]
		}
		if len(topmost) == 1 {
			return topmost[0], nil
		}
		if len(topmost) > 1 {
			return process.Process{}, errors.New("several processes run its command, and hmz cannot tell which is its own")
		}
	}
	return process.Process{}, errors.New("none of its CLI's processes is known to be that shell")
}
