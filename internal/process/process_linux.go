package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// tick is the unit of the times in /proc, on every architecture.
const tick = 10 * time.Millisecond

var realm = sync.OnceValue(func() string {
	machine, _ := os.ReadFile("/etc/machine-id") // Many containers have none.
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(machine)) + namespace
})

func isGone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) }

// Find looks at a process. One that has ended is not found, even if its parent has yet to notice.
func Find(pid int) (Process, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return Process{}, err
	}
	stat, err := proc.Stat()
	if err != nil {
		return Process{}, err
	}
	if stat.State == "Z" {
		return Process{}, unix.ESRCH
	}

	var sinceBoot unix.Timespec
	err = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot)
	age := time.Duration(sinceBoot.Nano()) - time.Duration(stat.Starttime)*tick
	return Process{
		ID:          ID{PID: pid, Started: int64(stat.Starttime), Realm: realm()},
		Parent:      stat.PPID,
		Name:        stat.Comm,
		Start:       time.Now().Add(-age),
		HasTerminal: stat.TTY != 0,
		CPU:         time.Duration(stat.UTime+stat.STime) * tick,
		Memory:      int64(stat.ResidentMemory()),
	}, err
}

func pids() (all []int) {
	procs, _ := procfs.AllProcs() // Without /proc there are none to see.
	for _, proc := range procs {
		all = append(all, proc.PID)
	}
	return all
}

// Command is the process's arguments, or empty if they cannot be read.
func (id ID) Command() string {
	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id.PID))
	return strings.TrimSpace(strings.ReplaceAll(string(arguments), "\x00", " "))
}

// Output is the path that the process's standard output goes to, or empty if that cannot be told.
func (id ID) Output() string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/1", id.PID))
	return path
}
