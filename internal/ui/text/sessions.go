package text

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// Sessions prints a row for each session, and below it what it made and how to resume it.
func Sessions(w io.Writer, list *report.Sessions) error {
	s := ScreenOf(w)
	return s.unbounded().Print(w, s.sessionList(list.Sessions, madeInBrief))
}

// SessionsInFull is Sessions with a line for each commit and each file.
func SessionsInFull(w io.Writer, list *report.Sessions) error {
	s := ScreenOf(w)
	return s.unbounded().Print(w, s.sessionList(list.Sessions, s.madeInFull))
}

// sessionList fits the rows to the screen. It cuts no command, which has to be copied whole.
func (s Screen) sessionList(list []report.ListedSession, made func(*report.ListedSession) []string) []Line {
	if len(list) == 0 {
		return nil
	}
	projects := s.shortProjects(list)
	g := Grid{Texts: 5}
	g.Add(Faint.Cells("LAST SEEN", "STATE", "CLI", "PROJECT", "BRANCH", "TURNS", "COST")...)
	for _, each := range list {
		g.Add(
			Plain.Of(each.LastSeen.In(s.Now.Location()).Format(format.DateMinute)),
			StyleOf(each.State).Of(string(each.State)),
			Join(" ", Magenta.Of(each.User), Plain.Of(cmp.Or(each.CLI, "-"))),
			Plain.Of(cmp.Or(projects[each.Project], "-")),
			Plain.Of(cmp.Or(each.Branch, "-")),
			Plain.Of(humanize.Comma(each.Turns)),
			Plain.Of(format.Dollars(each.Cost, each.IsFloor)),
		)
	}

	rows := g.Lines(s.Width)
	lines := []Line{rows[0]}
	below := func(line Line) { lines = append(lines, slices.Concat(Spaces(gap), line)) }
	for i := range list {
		each := &list[i]
		lines = append(lines, rows[i+1])
		if title := Bold.Of(each.Title); each.Title != "" {
			below(title.Cut(cmp.Or(s.less(gap), title.Width())))
		}
		if each.WaitingFor != "" {
			below(Join(" · ", StyleOf(each.State).Of("waiting for "+each.WaitingFor), placeOf(report.Place{Pane: each.Pane})))
		}
		for _, line := range made(each) {
			below(Plain.Of(line))
		}
		below(Faint.Of(cmp.Or(each.Resume, "session "+each.ID)))
	}
	return lines
}

// shortProjects names each project by as few of its last parts as tell it from the others.
func (s Screen) shortProjects(list []report.ListedSession) map[string]string {
	short := map[string]string{}
	for _, each := range list {
		short[each.Project] = ""
	}
	keysEnding := map[string]map[string]bool{}
	for project := range short {
		for _, end := range endsOf(project) {
			if keysEnding[end] == nil {
				keysEnding[end] = map[string]bool{}
			}
			keysEnding[end][model.ProjectKey(project)] = true
		}
	}
	for project := range short {
		ends := endsOf(project)
		short[project] = s.Tilde(project)
		if i := slices.IndexFunc(ends, func(end string) bool { return len(keysEnding[end]) == 1 }); i >= 0 {
			short[project] = ends[i]
		}
	}
	return short
}

// endsOf lists what follows each slash of a name, the shortest first.
func endsOf(name string) (ends []string) {
	for i := len(name) - 2; i >= 0; i-- {
		if name[i] == '/' || name[i] == '\\' {
			ends = append(ends, name[i+1:])
		}
	}
	return ends
}

func madeInBrief(session *report.ListedSession) []string {
	var parts []string
	if n := len(session.Files); n > 0 {
		parts = append(parts, format.Count(n, "file")+" written")
	}
	if n := len(session.Commits); n > 0 {
		parts = append(parts, format.Count(n, "commit"))
	}
	for _, request := range session.PullRequests {
		parts = append(parts, request.URL)
	}
	if parts == nil {
		return nil
	}
	return []string{strings.Join(parts, ", ")}
}

func (s Screen) madeInFull(session *report.ListedSession) (lines []string) {
	for _, file := range session.Files {
		lines = append(lines, "wrote "+s.Tilde(file))
	}
	for _, commit := range session.Commits {
		line := "commit " + commit.Hash
		if commit.Branch != "" {
			line += " on " + commit.Branch
		}
		lines = append(lines, line)
	}
	for _, request := range session.PullRequests {
		lines = append(lines, "pull request "+request.URL)
	}
	return lines
}
