package doctor

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// A CLI is one that hmz has found work of.
type CLI struct {
	Name     string        `json:"name"`
	Version  string        `json:"version"` // The last that was seen. Empty if none was.
	Files    int           `json:"files"`   // Those of this machine that have been read.
	LastSeen *time.Time    `json:"last_seen"`
	Skipped  []api.Skipped `json:"skipped"`
}

// maxSkippedListed is how many of a CLI's skipped things get a check of their own.
const maxSkippedListed = 10

// clisOf joins what the files and the store say of each CLI, by name.
func clisOf(found Inspection) []*CLI {
	byName := map[string]*CLI{}
	named := func(name string) *CLI {
		if byName[name] == nil {
			byName[name] = &CLI{Name: name, Skipped: []api.Skipped{}}
		}
		return byName[name]
	}

	for _, f := range found.Files {
		cli := named(f.Name)
		cli.Version = f.Version
		cli.Files = f.Files
		cli.LastSeen = new(f.Written.UTC())
	}
	for _, p := range found.Producers {
		named(p.Name).LastSeen = new(p.Last)
	}
	for _, s := range found.Skipped {
		cli := named(cmp.Or(s.CLI, "unknown"))
		cli.Version = cmp.Or(cli.Version, s.Version)
		cli.Skipped = append(cli.Skipped, s)
	}

	clis := make([]*CLI, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		clis = append(clis, byName[name])
	}
	return clis
}

// checkFound says what has been read of a CLI, and what was skipped.
func (r *Report) checkFound(name string) {
	i := slices.IndexFunc(r.CLIs, func(cli *CLI) bool { return cli.Name == name })
	if i < 0 {
		return
	}
	cli := r.CLIs[i]

	if cli.Files > 0 {
		text := "found " + format.Count(cli.Files, "file") + "; version last seen: " + cmp.Or(cli.Version, "not recorded")
		if len(cli.Skipped) == 0 {
			text += "; nothing skipped"
		}
		r.add(name, ok, "%s", text)
	}

	listed := cli.Skipped[:min(len(cli.Skipped), maxSkippedListed)]
	for _, s := range listed {
		r.add(name, levelOf(s.Kind), "%s", report.DescribeSkipped(model.Skipped(s)))
	}
	if more := len(cli.Skipped) - len(listed); more > 0 {
		r.add(name, note, "and %d more, which hmz doctor --json lists", more)
	}
}

// levelOf makes a problem of what a newer hmz may mend.
func levelOf(kind model.SkippedKind) string {
	if kind == model.SkippedRecord || kind == model.SkippedFile || kind == model.SkippedTable {
		return problem
	}
	return note
}
