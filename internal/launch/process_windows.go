package launch

import (
	"os"
	"os/exec"
	"syscall"
)

var passedOn = []os.Signal{os.Interrupt}

type process struct{ *exec.Cmd }

func adopt(command *exec.Cmd) process { return process{command} }

// pass does nothing: the console gives Ctrl-C to each of its processes.
func (process) pass(os.Signal) {}

// end kills the command, since Windows has no gentler way. One that has ended needs nothing more.
func (p process) end(syscall.Signal) { _ = p.Process.Kill() }

// Mirror does nothing: a command ends with a code on Windows.
func (Exit) Mirror() {}
