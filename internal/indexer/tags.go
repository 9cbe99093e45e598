package indexer

import (
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// A stored summary is found by the tags of its groups, workspaces and sessions. Those
// that are only ever matched whole end in a line break.

// DamagedTag is that of a tree with blocks that are lost.
const DamagedTag = "!"

// GroupTag finds the trees with work of a group.
func GroupTag(g model.Group) string { return g.Kind[:1] + ":" + g.Name + "\n" }

// WorkspaceTag finds the trees with work in a folder.
func WorkspaceTag(folder string) string {
	return GroupTag(model.Group{Kind: model.GroupWorkspace, Name: folder})
}

// RunTag finds the trees of the runs whose ids have a prefix.
func RunTag(prefix string) string { return "r:" + prefix }

// SessionTag finds the trees of the sessions whose names have a prefix.
func SessionTag(prefix string) string { return "i:" + prefix }

// NamesOf lists what a session can be called: its id, and a subagent's own part of that.
func NamesOf(session string) []string {
	if slash := strings.LastIndexByte(session, '/'); slash >= 0 {
		return []string{session, session[slash+1:]}
	}
	return []string{session}
}

func tagsOf(d *model.Summary) (tags []string) {
	for _, s := range d.Sessions {
		tags = append(tags, GroupTag(model.GroupOf(&s.Labels)))
		if s.Workspace != "" {
			tags = append(tags, WorkspaceTag(s.Workspace))
		}
		for _, session := range append([]string{s.Session}, s.Lineage...) {
			for _, name := range NamesOf(session) {
				tags = append(tags, SessionTag(name))
			}
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// IsRare reports whether a tag is one that few trees have, however many there are.
func IsRare(tag string) bool { return tag == DamagedTag || strings.HasPrefix(tag, SessionTag("")) }
