//go:build unix

package launch

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var passedOn = []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2}

type process struct{ *exec.Cmd }

// adopt gives a command a process group of its own, so that signals reach all that
// it starts. At a terminal it has to stay in hmz's, which the shell's job control knows.
func adopt(command *exec.Cmd) process {
	_, atTerminal := foreground()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: !atTerminal}
	return process{command}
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

// pass hands on a signal, unless the terminal has sent it to both.
func (p process) pass(s os.Signal) {
	own, _ := unix.Getpgid(0) // It cannot fail for the caller.
	if group, _ := foreground(); group != own || s != syscall.SIGINT && s != syscall.SIGQUIT {
		p.signal(s.(syscall.Signal))
	}
}

// end signals the command and what it has started, at a terminal too.
func (p process) end(s syscall.Signal) {
	var started []int
	if !p.SysProcAttr.Setpgid {
		started = descendants(p.Process.Pid)
	}
	p.signal(s)
	for _, pid := range started {
		_ = syscall.Kill(pid, s) // One that has ended needs nothing more.
	}
}

// descendants lists what a process has started, leaving out any that have made a
// process group of their own, as a signal to a group would. Without ps it is empty.
func descendants(root int) []int {
	table, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=").Output()
	own, _ := unix.Getpgid(0) // It cannot fail for the caller.
	children := map[int][]int{}
	for row := range strings.Lines(string(table)) {
		var pid, parent, group int
		if _, err := fmt.Sscan(row, &pid, &parent, &group); err == nil && group == own {
			children[parent] = append(children[parent], pid)
		}
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	return found[1:]
}

// signal signals the command, or its group. One that has ended needs nothing more.
func (p process) signal(s syscall.Signal) {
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
