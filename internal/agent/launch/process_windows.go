package launch

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

var forwardedSignals = []os.Signal{os.Interrupt}

type child struct{ *exec.Cmd }

func newChild(command *exec.Cmd) *child { return &child{command} }

// forward does nothing: the console gives Ctrl-C to each of its processes.
func (*child) forward(os.Signal) {}

// signalAll kills the command and what it started, since Windows has no gentler way.
// One that has ended needs nothing more.
func (p *child) signalAll(syscall.Signal) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Process.Pid)).Run()
	_ = p.Process.Kill()
}

func (*child) hasSurvivors() bool { return false }

func (*child) reapOrphans() (stop func()) { return func() {} }

// Mirror does nothing: a command ends with a code on Windows.
func (Exit) Mirror() {}
