package launch

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

var forwardedSignals = []os.Signal{os.Interrupt}

type process struct{ *exec.Cmd }

func newProcess(command *exec.Cmd) *process { return &process{command} }

// forward does nothing: the console gives Ctrl-C to each of its processes.
func (*process) forward(os.Signal) {}

// signalAll kills the command and what it started, since Windows has no gentler way.
// One that has ended needs nothing more.
func (p *process) signalAll(syscall.Signal) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Process.Pid)).Run()
	_ = p.Process.Kill()
}

func (*process) hasSurvivors() bool { return false }

func (*process) reapOrphans() (stop func()) { return func() {} }

// Mirror does nothing: a command ends with a code on Windows.
func (Exit) Mirror() {}
