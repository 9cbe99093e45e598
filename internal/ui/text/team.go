package text

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/team"
)

// Team prints a row for each person, with their laptops, and then one for each project.
func Team(w io.Writer, team *report.Team) error {
	s := ScreenOf(w)
	if len(team.Users) == 0 {
		return nil
	}
	users := Grid{Texts: 3}
	users.Add(Faint.Cells("USER", "ROLE", "LAPTOPS", "WORKING", "WAITING", "TODAY", "BUDGET")...)
	for _, u := range team.Users {
		var roles []string
		for _, role := range u.Roles {
			roles = append(roles, string(role))
		}
		var laptops []Line
		for _, laptop := range u.Laptops {
			laptops = append(laptops, s.laptop(laptop))
		}
		users.Add(slices.Concat([]Line{
			Bold.Of(cmp.Or(u.Name, "(no user)")),
			Plain.Of(cmp.Or(strings.Join(roles, ", "), "-")),
			Join(", ", laptops...),
			Plain.Of(strconv.Itoa(u.Working)),
			Plain.Of(strconv.Itoa(u.Waiting)),
		}, spentToday(u.Spender))...)
	}

	projects := Grid{Texts: 1}
	projects.Add(Faint.Cells("PROJECT", "TODAY", "BUDGET")...)
	for _, p := range team.Projects {
		projects.Add(append([]Line{Plain.Of(cmp.Or(p.Name, "(no project)"))}, spentToday(p)...)...)
	}
	projects.Add(Bold.Of("total"), Bold.Of(format.Dollars(team.Today.Cost, team.Today.IsFloor)), nil)
	return s.Print(w, slices.Concat(users.Lines(s.Width), []Line{nil}, projects.Lines(s.Width)))
}

func (s Screen) laptop(l report.Laptop) Line {
	said := l.Host + " " + format.Length(max(s.Now.Sub(l.LastContact), 0)) + " ago"
	if l.State == report.LaptopCurrent {
		return Plain.Of(said)
	}
	return Yellow.Of(said + " (" + l.State + ")")
}

func spentToday(spender report.Spender) []Line {
	cost := format.Dollars(spender.Today.Cost, spender.Today.IsFloor)
	if spender.Budget == nil {
		return Plain.Cells(cost, "-")
	}
	style := StyleOfUse(100 * spender.Today.Cost.Dollars() / spender.Budget.Dollars())
	return []Line{style.Of(cost), Plain.Of(format.Dollars(spender.Budget, false))}
}

// Tokens prints a row for each.
func Tokens(w io.Writer, tokens []roster.Token) error {
	s := ScreenOf(w)
	g := Grid{Texts: 4}
	g.Add(Faint.Cells("USER", "ROLE", "CREATED", "REVOKED")...)
	for _, token := range tokens {
		revoked := "-"
		if !token.Revoked.IsZero() {
			revoked = token.Revoked.Local().Format(format.DateMinute)
		}
		g.Add(Plain.Cells(token.User, string(token.Role), token.Created.Local().Format(format.DateMinute), revoked)...)
	}
	return s.Print(w, g.Lines(s.Width))
}

// SharedProjects prints what a destination would get. It only counts the other projects.
func SharedProjects(w io.Writer, to *team.Destination, projects []team.Project) error {
	s := ScreenOf(w)
	g := Grid{Texts: 1}
	g.Add(Faint.Cells("PROJECT", "SESSIONS", "COST")...)
	var sent, others, mixed int
	for _, p := range projects {
		switch {
		case p.Goes:
			sent++
			cost := format.Dollars(&p.Sum.Cost, p.Sum.Unpriced > 0)
			g.Add(Plain.Cells(cmp.Or(s.Tilde(p.Name), "(no project)"), strconv.Itoa(p.Sessions), cost)...)
		case p.IsMixed:
			mixed += p.Sessions
		default:
			others += p.Sessions
		}
	}

	lines := Bold.Cells("No work so far fits those projects. hmz cost --by project lists them.")
	if sent > 0 {
		lines = append(Bold.Cells(to.Name()+" would get:"), g.Lines(s.Width)...)
	}
	lines = append(lines, Plain.Cells(
		"Sent: times, tokens and cost; the names of models, tools, spans, agents, projects,",
		"folders, branches and hosts; commit hashes, pull requests' addresses, and your labels.")...)
	if to.SharesText() {
		lines = append(lines, Yellow.Cells("Also sent: prompts, answers, titles, commands and file content. You and admins read them.")...)
	} else {
		lines = append(lines, Plain.Of("Not sent: any prompt, answer, title, command or file content."))
	}
	if others > 0 {
		lines = append(lines, Plain.Of("Not sent: "+format.Count(others, "other session")+"."))
	}
	if mixed > 0 {
		lines = append(lines, Plain.Of("Not sent: "+format.Count(mixed, "session")+" that also worked in another project."))
	}
	return s.unbounded().Print(w, lines)
}
