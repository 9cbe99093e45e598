//go:build unix && !linux

package launch

import (
	"fmt"
	"os/exec"
	"strings"
)

// keepOrphans reports that they pass to init on this system.
func keepOrphans() bool { return false }

func reapChildrenExcept(int) {}

// listProcesses is empty without ps.
func listProcesses() (table []processRow) {
	ps := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "state=")
	text, _ := ps.Output()
	for line := range strings.Lines(string(text)) {
		var row processRow
		var state string
		if _, err := fmt.Sscan(line, &row.id, &row.parent, &row.group, &state); err == nil && row.id != ps.Process.Pid {
			row.ended = strings.HasPrefix(state, "Z")
			table = append(table, row)
		}
	}
	return table
}
