package doctor

import (
	"fmt"
	"strings"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/storage"
)

// maxDamageListed is how many damaged sessions are named.
const maxDamageListed = 10

func (r *Report) checkStore(s *config.Settings, found Inspection, inspectErr error) {
	faults := found.Checked.Faults
	switch {
	case len(faults) > 0:
		r.add("store", problem, "the database in %s is damaged: %s", s.Home, strings.Join(faults, "; "))
		r.add("store", note, "stop hmz, move hmz.db and any hmz.db-wal and hmz.db-shm away, and copy a backup there as hmz.db")
		r.add("store", note, "with no backup, hmz then reads the transcripts that still exist into a new store")
	case inspectErr != nil:
		r.add("store", problem, "%v", inspectErr)
	case found.Unwritable != nil:
		r.add("store", problem, "it cannot be written: %v", found.Unwritable)
	case s.Store != "":
		r.add("store", ok, "ClickHouse answers")
	default:
		r.add("store", ok, "%s", s.Home)
	}
	r.checkBlocks(found)
	for _, f := range found.Unreadable {
		r.add("transcripts", problem, "%s, so the totals leave out what is there", f.Unreadable())
	}
}

func (r *Report) checkBlocks(found Inspection) {
	if found.Repaired > 0 {
		r.add("store", note, "replaced %s by reading the transcripts again", format.Count(found.Repaired, "damaged block"))
	}
	checked := found.Checked
	if len(checked.Damaged) == 0 {
		if checked.Blocks > 0 && len(checked.Faults) == 0 {
			r.add("store", ok, "read %s, and found no damage", format.Count(checked.Blocks, "block"))
		}
		return
	}

	listed := checked.Damaged[:min(len(checked.Damaged), maxDamageListed)]
	for _, damage := range listed {
		r.add("store", problem, "%s", describe(damage))
	}
	if more := len(checked.Damaged) - len(listed); more > 0 {
		r.add("store", problem, "and damage in %s", format.Count(more, "more session"))
	}
	r.add("store", note, "reports leave out what they cannot read, with a warning")
	r.add("store", note, "to mend it, put the transcript back and run hmz doctor on its machine, or restore a backup; "+
		"hmz prune removes it with the rest of its session")
}

func describe(damage storage.Damage) string {
	subject := "session " + damage.Session
	if damage.Session == "" {
		subject = fmt.Sprintf("a session whose id cannot be read (stream %d)", damage.Stream)
	}
	text := subject + " has " + format.Count(damage.Blocks, "damaged block")
	if len(damage.Files) > 0 {
		text += ", from " + strings.Join(damage.Files, ", ")
	}
	return text
}
