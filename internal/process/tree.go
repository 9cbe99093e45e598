package process

import "slices"

// A Tree follows the descendants of a process. A scan reads only those and the processes that are new.
type Tree struct {
	root     int
	isMember map[int]bool // Of each process that the last scan saw.
}

// NewTree follows what is below a process.
func NewTree(root int) *Tree { return &Tree{root: root} }

// Descendants lists what is below a process now, each after its parent.
func Descendants(root int) []Process { return NewTree(root).Scan() }

// Scan lists the descendants, each after its parent. One that was seen before stays one when its parent ends.
func (t *Tree) Scan() (members []Process) {
	seen := map[int]bool{t.root: true}
	var fresh []Process
	for _, pid := range pids() {
		if pid == t.root {
			continue
		}
		wasMember, isKnown := t.isMember[pid]
		seen[pid] = wasMember
		if isKnown && !wasMember {
			continue
		}
		switch p, err := Find(pid); {
		case err != nil:
		case wasMember:
			members = append(members, p)
		default:
			fresh = append(fresh, p)
		}
	}

	for before := -1; before != len(members); {
		before = len(members)
		fresh = slices.DeleteFunc(fresh, func(p Process) bool {
			if seen[p.Parent] {
				seen[p.PID] = true
				members = append(members, p)
			}
			return seen[p.PID]
		})
	}
	t.isMember = seen
	return members
}
