package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hmz/hmz/internal/api/report"

	tea "charm.land/bubbletea/v2"

	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/ui/text"
)

// A verb is what a user can do to agents.
type verb string

const (
	send verb = "Send"
	stop verb = "Stop"
	keep verb = "Keep"
	jump verb = "Jump"
)

// A targetsMsg carries the targets that were found for a dialog.
type targetsMsg struct {
	dialog  *dialog
	targets []control.Target
	err     error
}

// A result is an action under way, or how it ended.
type result struct {
	verb     verb
	progress string
	report   *control.Report
	err      error
}

// beginAction opens the dialog of an action on the selected agents. A keep needs none, and runs at once.
func (m *model) beginAction(v verb) tea.Cmd {
	rows := m.tree.selected()
	shown := m.status.Selection
	if len(rows) == 0 {
		return nil
	}

	if !m.status.At.IsZero() {
		m.result = &result{verb: v, err: errors.New("this is a past moment; watch without --at to act")}
		return nil
	}
	find := func(ctx context.Context) ([]control.Target, error) {
		selection := m.Selection
		selection.Agents = nil
		roster, err := m.Service.Members(ctx, selection)
		if err != nil {
			return nil, err
		}
		if roster.Selection != shown {
			return nil, fmt.Errorf("the newest work is now %s; look again", roster.Selection)
		}
		members := slices.DeleteFunc(roster.Members, func(member control.Member) bool {
			return !slices.ContainsFunc(rows, func(row text.Node) bool { return covers(&row, &member) })
		})
		return m.Fleet.Choose(members, partAt(&rows[0], v))
	}

	if v == keep {
		return m.act(v, "", func(ctx context.Context) (*control.Report, error) {
			targets, err := find(ctx)
			report := m.Fleet.Keep(targets)
			if err != nil || len(report.Results) > 0 {
				return report, err
			}
			return nil, control.ErrNoneDue
		})
	}

	d := &dialog{verb: v, options: control.StopOptions{MaxFailures: control.DefaultMaxFailures}}
	m.dialog = d
	m.result = nil
	return m.launch(func(ctx context.Context) tea.Msg {
		targets, err := find(ctx)
		if v == stop {
			targets = control.Running(targets)
		}
		if err == nil && len(targets) == 0 {
			err = errors.New("no selected agent is running")
		}
		return targetsMsg{dialog: d, targets: targets, err: err}
	})
}

// covers reports whether a row stands for a member. Outside a run, several rows may have one agent's name.
func covers(row *text.Node, member *control.Member) bool {
	a := row.Agent
	switch {
	case member.Agent != a.Name || member.Run != a.Run:
		return false
	case row.Root != nil && len(a.Sessions) > 1:
		return member.Session == row.Root.ID
	case a.Run != "" || a.Checkout == "":
		return true
	}
	return slices.ContainsFunc(a.Sessions, func(s report.Session) bool { return s.ID == member.Session })
}

// partAt is the shell or the subagent that a row is of, if any. A message always goes to the main conversation.
func partAt(row *text.Node, v verb) (choice control.Choice) {
	switch {
	case v == send:
	case row.Shell != "":
		choice.Shells = []string{row.Shell}
	case row.Subagent != "":
		choice.Subagents = []string{row.Subagent}
	}
	return choice
}

func (m *model) takeTargets(msg targetsMsg) {
	if msg.dialog != m.dialog {
		return
	}
	m.dialog.targets = msg.targets
	if msg.err != nil {
		m.dialog = nil
		m.result = &result{verb: msg.dialog.verb, err: msg.err}
	}
}

func (m *model) act(v verb, progress string, do func(context.Context) (*control.Report, error)) tea.Cmd {
	m.dialog = nil
	m.result = &result{verb: v, progress: progress}
	return m.launch(func(ctx context.Context) tea.Msg {
		report, err := do(ctx)
		return &result{verb: v, report: report, err: err}
	})
}

var outcomeStyles = map[control.Outcome]text.Style{
	control.Succeeded: text.Green,
	control.Failed:    text.Red,
	control.Queued:    text.Yellow,
}

// lines tells a result for each agent, those that went wrong first.
func (r *result) lines(s text.Screen) []text.Line {
	title := text.Bold.Of(string(r.verb) + ": ")
	if r.err != nil {
		return s.Wrap(title, text.Red, r.err.Error())
	}
	if r.report == nil {
		return s.Wrap(title, text.Plain, r.progress)
	}

	var others, succeeded []control.Result
	for _, each := range r.report.Results {
		if each.Outcome == control.Succeeded {
			succeeded = append(succeeded, each)
		} else {
			others = append(others, each)
		}
	}

	results := append(others, succeeded...)
	g := text.Grid{Texts: 2}
	width := 0
	for _, each := range results {
		g.Add(text.Plain.Of("  "+each.Name()), outcomeStyles[each.Outcome].Of(string(each.Outcome)))
	}

	labels := g.Lines(s.Width / 2)
	for _, label := range labels {
		width = max(width, label.Width())
	}
	lines := s.Wrap(title, text.Plain, r.report.Summary)
	for i, label := range labels {
		prefix := slices.Concat(label, text.Spaces(width-label.Width()+2))
		lines = append(lines, s.Wrap(prefix, text.Plain, results[i].Detail)...)
	}
	for _, warning := range r.report.Warnings {
		lines = append(lines, s.Wrap(nil, text.Yellow, warning)...)
	}
	return lines
}
