package query

import (
	"slices"
	"strings"
	"time"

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

// namedTag is the start of the day tags of the groups whose short names have a prefix.
func namedTag(prefix string) string { return "d:" + prefix }

// maxTaggedDays is the longest time that has a tag for each of its days.
const maxTaggedDays = 31

// dayTags name a group's short name with each day of some time, in UTC. A longer time than
// maxTaggedDays has one tag that stands for any day.
func dayTags(name string, first, last model.Time) []string {
	const day = 24 * time.Hour
	if last.Sub(first) > maxTaggedDays*day {
		return []string{anyDayTag(name)}
	}
	var tags []string
	for at := first.Truncate(day); at <= last; at = at.Add(day) {
		tags = append(tags, namedTag(name)+max(at, 1).UTC().Format("@20060102\n"))
	}
	return tags
}

func anyDayTag(name string) string { return namedTag(name) + "@any\n" }

// tagsMeeting find every session of the groups with a short name that meets a bounded range of time.
func tagsMeeting(name string, within model.TimeRange) []string {
	tags := dayTags(name, within.From, within.To)
	if slices.Contains(tags, anyDayTag(name)) {
		return []string{namedTag(name) + "@"}
	}
	return append(tags, anyDayTag(name))
}

// placeOf is the group that a session would have without its run.
func placeOf(s *model.SessionSummary) model.Group {
	labels := s.Labels
	labels.Run = ""
	return model.GroupOf(&labels)
}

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
		tags = append(tags, dayTags(placeOf(s).ShortName(), s.First, s.Last)...)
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
