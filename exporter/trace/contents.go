package trace

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// contents tallies what a trace holds.
type contents struct {
	Summary
	selected                     string
	agents, backends, workspaces map[string]bool
	tracks                       int
	start, end                   model.Time
}

func newContents(work *model.Result) *contents {
	sessions := map[string]bool{}
	for _, s := range work.Sessions {
		if s.Counted {
			sessions[s.Session] = true
		}
	}
	return &contents{
		Summary:    Summary{Sessions: len(sessions)},
		selected:   work.Name,
		agents:     map[string]bool{},
		backends:   map[string]bool{},
		workspaces: map[string]bool{},
	}
}

func (c *contents) add(sheet *timeline.Sheet) {
	programs := map[*timeline.Process]bool{}
	for _, s := range sheet.Slices {
		c.start = min(cmp.Or(c.start, s.Start), s.Start)
		c.end = max(c.end, s.End)
		switch t := s.Turn; s.Category {
		case timeline.Session:
			c.agents[t.Agent] = true
			c.backends[cmp.Or(t.CLI, t.Service)] = true
			c.workspaces[t.Workspace] = true
		case timeline.Program:
			programs[s.Track.Process] = true
		default:
			c.Slices++
		}
	}
	for _, t := range sheet.Tracks {
		if !t.Counter {
			c.tracks++
		}
	}
	c.Programs += len(programs)
}

// otherData describes the trace under the keys that humanize's traces have.
func (c *contents) otherData() map[string]string {
	listed := func(set map[string]bool) string {
		delete(set, "")
		return strings.Join(slices.Sorted(maps.Keys(set)), ", ")
	}
	data := map[string]string{"selected": c.selected, "agents": listed(c.agents), "backends": listed(c.backends)}
	if workspace := listed(c.workspaces); len(c.workspaces) == 1 {
		data["workspace"] = workspace
	}
	if c.tracks > 0 {
		const layout = "2006-01-02T15:04:05.000000-07:00"
		data["sessions"] = strconv.Itoa(c.Sessions)
		data["slices"] = strconv.Itoa(c.Slices)
		data["tracks"] = strconv.Itoa(c.tracks)
		data["start"] = c.start.UTC().Format(layout)
		data["end"] = c.end.UTC().Format(layout)
	}
	if c.Programs > 0 {
		data["programs"] = strconv.Itoa(c.Programs)
	}
	maps.DeleteFunc(data, func(_, value string) bool { return value == "" })
	return data
}
