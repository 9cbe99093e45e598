package launch

import (
	"os"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// keepOrphans has processes whose parent ends pass to hmz, not to init, so that a stop still finds them.
func keepOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

func listProcesses() (table []processRow) {
	all, _ := procfs.AllProcs() // Without /proc, only the command's group is signalled.
	for _, p := range all {
		if stat, err := p.Stat(); err == nil {
			table = append(table, processRow{id: stat.PID, parent: stat.PPID, group: stat.PGRP, ended: stat.State == "Z"})
		}
	}
	return table
}

func reapChildrenExcept(command int) {
	for _, row := range listProcesses() {
		if row.parent == os.Getpid() && row.ended && row.id != command {
			_, _ = unix.Wait4(row.id, nil, unix.WNOHANG, nil) // Nobody wants its status.
		}
	}
}
