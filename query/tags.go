package query

import (
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// A stored summary is found by the tags of its groups, workspaces and sessions. Those
// that are only ever matched whole end in a line break.

func groupTag(g model.Group) string { return g.Kind[:1] + ":" + g.Name + "\n" }

func workspaceTag(folder string) string {
	return groupTag(model.Group{Kind: model.GroupWorkspace, Name: folder})
}

func runTag(prefix string) string { return "r:" + prefix }

func sessionTag(prefix string) string { return "i:" + prefix }

// namesOf lists what a session can be called: its id, and a subagent's own part of that.
func namesOf(session string) []string {
	if slash := strings.LastIndexByte(session, '/'); slash >= 0 {
		return []string{session, session[slash+1:]}
	}
	return []string{session}
}

func tagsOf(d *model.Summary) (tags []string) {
	for _, s := range d.Sessions {
		tags = append(tags, groupTag(model.GroupOf(&s.Labels)))
		if s.Workspace != "" {
			tags = append(tags, workspaceTag(s.Workspace))
		}
		for _, session := range append([]string{s.Session}, s.Lineage...) {
			for _, name := range namesOf(session) {
				tags = append(tags, sessionTag(name))
			}
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}
