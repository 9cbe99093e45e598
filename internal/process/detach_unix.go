//go:build unix

package process

import "syscall"

// Detached lets a process outlive the group and the terminal of the one that starts it.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
