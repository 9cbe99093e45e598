package indexer

import (
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A stored summary is found by the tags of its groups, workspaces and sessions. Those
// that are only ever matched whole end in a line break.

// DamagedTag is that of a tree with blocks that are lost.
const DamagedTag = "!"

// GroupTag finds the trees with work of a group.
func GroupTag(g model.Group) string { return g.Kind[:1] + ":" + g.Name + "\n" }

// PullRequestTag is that of a tree with a pull request.
const PullRequestTag = "#"

// The tags of trees with a session whose process runs, with one that waits for a person, and with readings of quotas.
const (
	AliveTag   = "*"
	WaitingTag = "?"
	QuotaTag   = "%"
)

// FolderTags find the trees with work that model.Labels.IsIn a folder.
func FolderTags(folder string) []string {
	key := model.PathKey(folder)
	below := strings.TrimSuffix(folderTag(strings.TrimSuffix(key, "/")+"/"), "\n")
	return []string{folderTag(key), below}
}

// folderTag is mostly that of the work's group as well, so that a tree needs no more tags for it.
func folderTag(key string) string {
	return GroupTag(model.Group{Kind: model.GroupWorkspace, Name: key})
}

// RunTag finds the trees of the runs whose ids have a prefix.
func RunTag(prefix string) string { return "r:" + prefix }

// SessionTag finds the trees of the sessions whose names have a prefix.
func SessionTag(prefix string) string { return "i:" + prefix }

// NamedTag is the start of the day tags of the groups whose short names have a prefix.
func NamedTag(prefix string) string { return "d:" + prefix }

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
		tags = append(tags, NamedTag(name)+max(at, 1).UTC().Format("@20060102\n"))
	}
	return tags
}

func anyDayTag(name string) string { return NamedTag(name) + "@any\n" }

// TagsMeeting find every session of the groups with a short name that meets a bounded range of time.
func TagsMeeting(name string, within model.TimeRange) []string {
	tags := dayTags(name, within.From, within.To)
	if slices.Contains(tags, anyDayTag(name)) {
		return []string{NamedTag(name) + "@"}
	}
	return append(tags, anyDayTag(name))
}

// PlaceOf is the group that a session would have without its run.
func PlaceOf(s *model.SessionSummary) model.Group {
	labels := s.Labels
	labels.Run = ""
	return model.GroupOf(&labels)
}

// NamesOf lists what a session can be called: its id, and a subagent's own part of that.
func NamesOf(session string) []string {
	if slash := strings.LastIndexByte(session, '/'); slash >= 0 {
		return []string{session, session[slash+1:]}
	}
	return []string{session}
}

func tagsOf(d *model.Summary) (tags []string) {
	for _, s := range d.Sessions {
		if len(s.Quotas) > 0 {
			return []string{QuotaTag}
		}
		if s.IsAlive(model.Forever) {
			tags = append(tags, AliveTag)
		}
		if s.Wait != nil {
			tags = append(tags, WaitingTag)
		}
		tags = append(tags, GroupTag(model.GroupOf(&s.Labels)))
		tags = append(tags, dayTags(PlaceOf(s).ShortName(), s.First, s.Last)...)
		for i, folder := range s.Folders() {
			// What finds a folder above the workspace finds the workspace too.
			if folder != "" && (i == 0 || !model.IsWithin(s.Workspace, folder)) {
				tags = append(tags, folderTag(model.PathKey(folder)))
			}
		}
		if s.LastPullRequest() != nil {
			tags = append(tags, PullRequestTag)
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
func IsRare(tag string) bool {
	return slices.Contains([]string{DamagedTag, PullRequestTag, AliveTag, WaitingTag, QuotaTag}, tag) ||
		strings.HasPrefix(tag, SessionTag("")) || strings.HasPrefix(tag, NamedTag(""))
}
