//go:build !linux

package process

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

func realm() string { return "" }

func isGone(err error) bool { return errors.Is(err, process.ErrorProcessNotRunning) }

// Find looks at a process.
func Find(pid int) (Process, error) {
	proc, err := process.NewProcess(int32(pid))
	if err != nil {
		return Process{}, err
	}
	started, startErr := proc.CreateTime()
	parent, parentErr := proc.Ppid()
	p := Process{ID: ID{PID: pid, Started: started}, Parent: int(parent), Start: time.UnixMilli(started), HasTerminal: true}

	// Another account's process does not tell the rest.
	p.Name, _ = proc.Name()
	if times, err := proc.Times(); err == nil {
		p.CPU = time.Duration((times.User + times.System) * float64(time.Second))
	}
	if memory, err := proc.MemoryInfo(); err == nil {
		p.Memory = int64(memory.RSS)
	}
	return p, errors.Join(startErr, parentErr)
}

func pids() (all []int) {
	numbers, _ := process.Pids() // If they cannot be listed, there are none to see.
	for _, pid := range numbers {
		all = append(all, int(pid))
	}
	return all
}

// Command is the process's arguments, or empty if they cannot be read.
func (id ID) Command() string {
	command, _ := (&process.Process{Pid: int32(id.PID)}).Cmdline()
	return command
}

// Output is the path that the process's standard output goes to, or empty if that cannot be told.
func (id ID) Output() string {
	fields, _ := exec.Command("lsof", "-a", "-p", strconv.Itoa(id.PID), "-d", "1", "-Fn").Output()
	_, path, _ := strings.Cut(string(fields), "\nn")
	return strings.TrimSpace(path)
}
