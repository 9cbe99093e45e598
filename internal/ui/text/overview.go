package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// An Overview is the first thing that a new user sees.
type Overview struct {
	Period   string
	Rows     int          // How many projects are listed.
	Cost     *report.Cost // By project.
	Sessions *report.Sessions
	Active   *report.Status
	Next     []Step
}

// A Step is a command to try.
type Step struct{ Command, Purpose string }

// PrintOverview fits it on one screen.
func PrintOverview(w io.Writer, o *Overview) error {
	s := ScreenOf(w)
	next := Grid{Texts: 2}
	for _, step := range o.Next {
		next.Add(Cyan.Of(step.Command), Plain.Of(step.Purpose))
	}
	if o.Sessions.Total == 0 && len(o.Cost.Rows) == 0 {
		return s.Print(w, Paragraphs(Plain.Cells("No agent's work is recorded yet."), s.under(Bold.Of("Next"), &next)))
	}

	totals := o.Cost.Totals
	headline := s.Flow(
		Bold.Of(o.Period+": "+format.Dollars(totals.Cost, totals.IsFloor)+" at list prices"),
		Plain.Of(format.Count(o.Sessions.Total, "session")),
		Plain.Of(format.Compact(totals.Tokens.Total())+" tokens"),
	)
	return s.Print(w, Paragraphs(
		headline,
		s.under(Bold.Of("Now"), liveAgents(o.Active, o.Rows)),
		s.Limits(o.Active),
		s.under(Bold.Of("Projects"), s.dearestProjects(o.Cost.Rows, o.Rows)),
		s.under(Bold.Of("Latest sessions"), s.latestSessions(o.Sessions.Sessions)),
		s.under(Bold.Of("Next"), &next),
	))
}

func liveAgents(status *report.Status, most int) *Grid {
	g := &Grid{Texts: 3}
	live := slices.DeleteFunc(slices.Clone(status.Agents), func(a report.Agent) bool { return !a.State.IsLive() })
	for _, a := range live[:min(len(live), most)] {
		where := Join(" in ", Plain.Of(shortName(a.Name, a.CLI)), Plain.Of(report.PlaceName(a.Checkout, a.Branch)))
		g.Add(StyleOf(a.State).Of(string(a.State)), where, Plain.Of(cmp.Or(a.WaitingFor, a.Title)))
	}
	if more := len(live) - most; more > 0 {
		g.Add(nil, Faint.Of(fmt.Sprint("and ", more, " more")), nil)
	}
	return g
}

// shortName is the name that an agent was given. One that is only called after its CLI and model goes by the CLI.
func shortName(agent, cli string) string {
	if agent == "" || strings.HasPrefix(agent, cli+" · ") {
		return cli
	}
	return agent
}

func (s Screen) dearestProjects(rows []report.Row, most int) *Grid {
	dollars := func(row report.Row) model.Money { return *cmp.Or(row.Cost, new(model.Money)) }
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b report.Row) int { return cmp.Compare(dollars(b), dollars(a)) })
	g := &Grid{Texts: 1}
	for _, row := range rows[:min(len(rows), most)] {
		g.Add(Plain.Cells(cmp.Or(s.Tilde(row.Keys["project"]), "(no project)"), format.Dollars(row.Cost, row.IsFloor))...)
	}
	if more := len(rows) - most; more > 0 {
		g.Add(Faint.Of(fmt.Sprint("and ", more, " more")), nil)
	}
	return g
}

func (s Screen) latestSessions(sessions []report.ListedSession) *Grid {
	g := &Grid{Texts: 3}
	for _, each := range sessions {
		g.Add(
			Faint.Of(format.Age(s.Now.Sub(each.LastSeen))+" ago"),
			Plain.Of(shortName(each.Agent, each.CLI)),
			Plain.Of(cmp.Or(each.Title, "-")),
			Plain.Of(format.Dollars(each.Cost, each.IsFloor)),
		)
	}
	return g
}
