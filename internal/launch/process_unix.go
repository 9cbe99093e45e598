//go:build unix

package launch

import (
	"os"
	"os/exec"
	"os/signal"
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
		p.end(s.(syscall.Signal))
	}
}

// end signals the command. One that has ended needs nothing more.
func (p process) end(s syscall.Signal) {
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
