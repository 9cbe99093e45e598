//go:build unix

package launch

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var forwardedSignals = []os.Signal{
	syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2,
}

// A child is a command, and the processes that belong to it.
type child struct {
	*exec.Cmd
	keepsOrphans bool
	inherited    map[int]bool // What descended from this process before the command: a shell's jobs, after exec.
	known        map[int]int  // The process group of each that was seen to be the command's.
}

// newChild gives a command a process group of its own, so that signals reach all that
// it starts. At a terminal it has to stay in hmz's, which the shell's job control knows.
func newChild(command *exec.Cmd) *child {
	_, atTerminal := foreground()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: !atTerminal}
	p := &child{Cmd: command, inherited: map[int]bool{}, known: map[int]int{}}
	p.keepsOrphans = keepOrphans()
	if p.keepsOrphans {
		isChild := func(row processRow) bool { return row.parent == os.Getpid() }
		for _, job := range descendants(listProcesses(), isChild) {
			p.inherited[job.id] = true
		}
	}
	return p
}

// foreground is the process group that the keys of the terminal go to, if there is one.
func foreground() (group int, atTerminal bool) {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return 0, false
	}
	defer terminal.Close()
	group, _ = unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP) // Zero is no group.
	return group, true
}

// forward sends a signal to the command, unless the terminal has sent it to both.
func (p *child) forward(s os.Signal) {
	own, _ := unix.Getpgid(0) // It cannot fail for the caller.
	group, _ := foreground()
	fromKeyboard := group == own && (s == syscall.SIGINT || s == syscall.SIGQUIT)
	if !fromKeyboard {
		p.signal(s.(syscall.Signal))
	}
}

// A processRow is one of the system's processes.
type processRow struct {
	id, parent, group int
	ended             bool // It is a zombie.
}

// descendants lists the processes that a test picks, and all below them.
func descendants(table []processRow, isRoot func(processRow) bool) (found []processRow) {
	children := map[int][]processRow{}
	for _, row := range table {
		if isRoot(row) {
			found = append(found, row)
		} else {
			children[row.parent] = append(children[row.parent], row)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].id]...)
		delete(children, found[i].id)
	}
	return found
}

// members lists the command and what it started, as far as they run. One whose parent has ended
// is known by its process group, by having been seen before, or on Linux by having passed to hmz.
func (p *child) members() []processRow {
	found := descendants(listProcesses(), func(row processRow) bool {
		group, seen := p.known[row.id]
		isChild := row.parent == os.Getpid() && (row.id == p.Process.Pid || p.keepsOrphans && !p.inherited[row.id])
		wasMember := seen && group == row.group
		inOwnGroup := p.SysProcAttr.Setpgid && row.group == p.Process.Pid
		return isChild || wasMember || inOwnGroup
	})
	clear(p.known)
	for _, row := range found {
		p.known[row.id] = row.group
	}
	return slices.DeleteFunc(found, func(row processRow) bool { return row.ended })
}

func (p *child) hasSurvivors() bool { return len(p.members()) > 0 }

// signalAll signals each member once. One that has ended needs nothing more.
func (p *child) signalAll(s syscall.Signal) {
	members := p.members()
	if len(members) == 0 { // The system may not list its processes.
		p.signal(s)
	}
	for _, row := range members {
		_ = syscall.Kill(row.id, s)
	}
}

// reapOrphans waits for the processes that have passed to hmz as they end, until stop is called.
func (p *child) reapOrphans() (stop func()) {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range ended {
			reapChildrenExcept(p.Process.Pid)
		}
	}()
	return func() {
		signal.Stop(ended)
		close(ended)
		<-done
	}
}

// signal signals the command, or its group. One that has ended needs nothing more.
func (p *child) signal(s syscall.Signal) {
	if p.SysProcAttr.Setpgid {
		_ = syscall.Kill(-p.Process.Pid, s)
	} else {
		_ = p.Process.Signal(s)
	}
}

// Mirror ends this process by the signal that ended the command, if a user sends
// that one: a shell leaves its loop on Ctrl-C only for a command that died of it.
func (e Exit) Mirror() {
	if e.Signal == syscall.SIGINT || e.Signal == syscall.SIGTERM || e.Signal == syscall.SIGHUP {
		signal.Reset(e.Signal)
		_ = syscall.Kill(os.Getpid(), e.Signal.(syscall.Signal)) // The caller then exits with the code.
		time.Sleep(time.Second)
	}
}
